// Random expressions over random shapes and tilings. Every step is exact or correctly rounded, so
// the results must be equal, not just close.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/kernels/naive.h"

namespace aicsim::kernels::testing {
namespace {

class RandomExpression {
 public:
  RandomExpression(uint64_t seed, const configs::Chip& chip)
      : chip_(chip),
        dice_(seed),
        domain_(dice_.shape(dice_.between(1, 5), 6000)),
        usual_axes_(some_axes(domain_)),
        computation_(chip) {
    pool_.push_back(computation_.input(dice_.array(some_type(), domain_, -4, 4)));
    for (int64_t i = dice_.between(0, 3); i > 0; --i) {
      Shape shape(domain_.begin() + dice_.between(0, std::ssize(domain_)) / 2, domain_.end());
      for (int64_t& extent : shape) extent = dice_.one_in(2) ? 1 : extent;
      pool_.push_back(computation_.input(dice_.array(some_type(), shape, -4, 4)));
    }
    for (int64_t i = dice_.between(1, 9); i > 0; --i) pool_.push_back(grow());
  }

  void check() {
    std::vector<Twin> outputs{pool_.back()};
    for (int64_t i = dice_.between(0, 2); i > 0; --i) outputs.push_back(dice_.pick(pool_));
    computation_.check(outputs, dice_.tiling(chip_));
  }

 private:
  using In = const Elements&;

  DType some_type() { return dice_.float_type(chip_); }

  dsl::Axes some_axes(const Shape& shape) {
    dsl::Axes axes;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (dice_.one_in(2)) axes.push_back(axis);
    }
    return axes;
  }

  static Twin cast(const Twin& x, DType dtype) {
    return mapped(cast_to(x.tensor, dtype), {x}, [](In v) { return v[0]; });
  }

  // Keeps values finite, and sums exact in any order.
  static Twin bounded(const Twin& x) {
    return mapped(clip(x.tensor, 9, -9), {x}, [](In v) { return std::clamp(v[0], -9.0, 9.0); });
  }

  Twin partner_for(const Twin& x) {
    for (;;) {
      const Twin other = dice_.pick(pool_);
      const auto shape = broadcast_shapes(x.tensor.shape(), other.tensor.shape());
      if (shape && element_count(*shape) <= element_count(domain_))
        return cast(other, x.tensor.dtype());
    }
  }

  Twin reduce(const Twin& x) {
    const bool is_whole = x.tensor.shape() == domain_;
    const dsl::Axes axes = is_whole && !dice_.one_in(4) ? usual_axes_ : some_axes(x.tensor.shape());
    const bool keep = !dice_.one_in(4);
    if (dice_.one_in(3)) {
      return reduced(reduce_max(x.tensor, axes, keep), x, axes,
                     [](In v) { return *std::max_element(v.begin(), v.end()); });
    }
    const Twin small = bounded(x);
    const Twin whole =
        cast(mapped(dsl::floor(small.tensor), {small}, [](In v) { return std::floor(v[0]); }),
             dice_.one_in(4) ? DType::Int32 : DType::Float32);
    const Twin total = reduced(sum(whole.tensor, axes, keep), whole, axes,
                               [](In v) { return std::accumulate(v.begin(), v.end(), 0.0); });
    return cast(total, DType::Float32);
  }

  Twin grow() {
    Twin a = dice_.one_in(2) ? pool_.back() : dice_.pick(pool_);
    const Twin b = partner_for(a);
    switch (dice_.between(0, 10)) {
      case 0:
        return bounded(mapped(vadd(a.tensor, b.tensor), {a, b}, [](In v) { return v[0] + v[1]; }));
      case 1:
        return mapped(vmin(a.tensor, b.tensor), {a, b}, [](In v) { return std::min(v[0], v[1]); });
      case 2: {
        const Twin c = bounded(a);
        const Twin d = bounded(b);
        return mapped(vmul(c.tensor, d.tensor), {c, d}, [](In v) { return v[0] * v[1]; });
      }
      case 3: {
        // The whole input less something smaller, as a normalisation would have it.
        if (broadcast_shapes(a.tensor.shape(), domain_) != domain_) return a;
        const Twin x = pool_.front();
        const Twin centre = cast(bounded(a), x.tensor.dtype());
        return mapped(vsub(x.tensor, centre.tensor), {x, centre}, [](In v) { return v[0] - v[1]; });
      }
      case 4:
        return mapped(vcmpsel(a.tensor, b.tensor, "lt", b.tensor, 2.0), {a, b},
                      [](In v) { return v[0] < v[1] ? v[1] : 2; });
      case 5:
        return cast(bounded(a), some_type());
      case 6: {
        const Twin size = mapped(vabs(a.tensor), {a}, [](In v) { return std::abs(v[0]); });
        return mapped(vsqrt(size.tensor), {size}, [](In v) { return std::sqrt(v[0]); });
      }
      case 7:
        if (broadcast_shapes(a.tensor.shape(), domain_) != domain_) return a;
        return mapped(broadcast(a.tensor, domain_), {a}, [](In v) { return v[0]; });
      default:
        return reduce(a);
    }
  }

  const configs::Chip& chip_;
  Dice dice_;
  Shape domain_;
  dsl::Axes usual_axes_;
  Computation computation_;
  std::vector<Twin> pool_;
};

TEST(RandomExpressions, EqualNaiveLoops) {
  for (uint64_t seed = 0; seed < seeds_to_try(300) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomExpression(seed, default_chip()).check();
  }
}

TEST(RandomExpressions, EqualNaiveLoopsOnCoupledChips) {
  const std::vector<configs::Chip> chips{configs::load_chip("ascend910a"),
                                         configs::load_chip("ascend310p"),
                                         configs::load_chip("ascend310")};
  for (uint64_t seed = 0; seed < seeds_to_try(200) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomExpression(seed << 20, chips[seed % chips.size()]).check();
  }
}

TEST(RandomExpressions, EqualNaiveLoopsWhenEventIdsAreScarce) {
  configs::Chip chip = default_chip();
  for (uint64_t seed = 0; seed < seeds_to_try(100) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    for (configs::CoreKind& kind : chip.core_kinds) kind.event_ids = 1 + static_cast<int>(seed % 3);
    RandomExpression(~seed, chip).check();
  }
}

}  // namespace
}  // namespace aicsim::kernels::testing
