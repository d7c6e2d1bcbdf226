#include "host/tensors/fill.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "host/tensors/convert.h"
#include "host/tensors/loops.h"
#include "isa/support/arithmetic.h"
#include "isa/support/parallel.h"

namespace aicsim::host {
namespace {

// The number that follows `state`.
uint64_t next_random(uint64_t state) {
  uint64_t bits = state + kRandomStep;
  bits = (bits ^ bits >> 30) * kFirstRandomFactor;
  bits = (bits ^ bits >> 27) * kSecondRandomFactor;
  return bits ^ bits >> 31;
}

uint64_t first_state(uint64_t seed, std::string_view name) {
  for (const char letter : name) seed = next_random(seed) ^ static_cast<uint8_t>(letter);
  return next_random(seed);
}

int64_t nearest_integer(DType dtype, double value) {
  constexpr double kWithinInt64 = 0x1p63 - 0x1p10;
  const auto [least, greatest] = integer_range(dtype);
  if (std::isnan(value)) return 0;
  const double whole = std::clamp(std::floor(value + 0.5), -kWithinInt64, kWithinInt64);
  return std::clamp(static_cast<int64_t>(whole), least, greatest);
}

// The tensor being filled.
struct Destination {
  DType dtype;
  std::span<std::byte> bytes;

  size_t elements() const { return bytes.size() / bytes_of(dtype); }

  // Those of a piece's values that fall within it.
  template <typename Wide>
  void store(size_t first, std::span<const Wide> values) const {
    if (first >= elements()) return;
    narrow(dtype, values.first(std::min(values.size(), elements() - first)),
           &bytes[first * bytes_of(dtype)]);
  }

  void store_nearest(size_t first, std::span<const double> values) const {
    if (is_float(dtype)) return store(first, values);
    std::array<int64_t, kPieceElements> integers;
    std::ranges::transform(values, integers.begin(),
                           [this](double value) { return nearest_integer(dtype, value); });
    store<int64_t>(first, std::span(integers).first(values.size()));
  }
};

// For a fill that takes one number for each element: draw(state, piece).
template <typename Wide, typename Draw>
void fill_evenly(const Destination& to, uint64_t state, const Draw& draw) {
  constexpr size_t kPartElements = 64 * kPieceElements;
  for_each_in_parallel(ceil_div(to.elements(), kPartElements), [&](size_t part) {
    std::array<Wide, kPieceElements> values;
    const size_t end = std::min((part + 1) * kPartElements, to.elements());
    for (size_t at = part * kPartElements; at < end; at += kPieceElements) {
      const auto piece =
          std::span(values).first(std::min(kPieceElements, round_up(end - at, kLoopStep)));
      draw(state + at * kRandomStep, piece);
      to.store<Wide>(at, piece);
    }
  });
}

void fill_with(const UniformReals& fill, uint64_t start, const Destination& to) {
  fill_evenly<double>(to, start, [&](uint64_t state, std::span<double> values) {
    if (fill.low < fill.high) {
      tensor_loops().draw_uniform(state, fill.low, fill.high, values.size(), values.data());
    } else {
      std::ranges::fill(values, fill.low);
    }
  });
}

void fill_with(const UniformIntegers& fill, uint64_t start, const Destination& to) {
  const auto low = static_cast<uint64_t>(fill.low);
  const __uint128_t choices = __uint128_t{static_cast<uint64_t>(fill.high) - low} + 1;
  fill_evenly<int64_t>(to, start, [&](uint64_t state, std::span<int64_t> values) {
    for (int64_t& value : values) {
      value = static_cast<int64_t>(low + static_cast<uint64_t>(next_random(state) * choices >> 64));
      state += kRandomStep;
    }
  });
}

// Gives consecutive places to parts that are made at once, but whose sizes show only then.
class PlacesInTurn {
 public:
  // Waits until every earlier part has its place.
  size_t take(size_t part, size_t size) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return parts_ == part; });
    ++parts_;
    changed_.notify_all();
    return std::exchange(end_, end_ + size);
  }

  size_t parts() const { return parts_; }
  size_t end() const { return end_; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t parts_ = 0;
  size_t end_ = 0;
};

void fill_with(const Normal& fill, uint64_t start, const Destination& to) {
  constexpr size_t kMostPoints = 8192;
  const TensorLoops& loops = tensor_loops();
  const size_t points = std::min(kMostPoints, round_up(to.elements(), kLoopStep));  // of a part
  PlacesInTurn places;
  const auto make_part = [&](size_t part) {
    std::array<double, kMostPoints> x;
    std::array<double, kMostPoints> y;
    std::array<double, kPieceElements> values;
    const size_t kept =
        loops.draw_in_circle(start + 2 * part * points * kRandomStep, points, x.data(), y.data());
    const size_t first = places.take(part, 2 * kept);
    for (size_t at = 0; at < kept; at += values.size() / 2) {
      const size_t count = std::min(values.size() / 2, kept - at);
      loops.make_normal(&x[at], &y[at], count, fill.mean, fill.deviation, values.data());
      to.store_nearest(first + 2 * at, std::span(values).first(2 * count));
    }
  };
  while (places.end() < to.elements()) {
    // A point gives pi / 2 values on average, so a second round is rare.
    const size_t parts = ceil_div((to.elements() - places.end()) * 16 / 25 + 1, points);
    for_each_in_parallel(parts, [&, done = places.parts()](size_t i) { make_part(done + i); });
  }
}

}  // namespace

std::pair<int64_t, int64_t> integer_range(DType dtype) {
  if (dtype == DType::Bool) return {0, 1};
  const int value_bits = bits_of(dtype) - (is_signed_integer(dtype) ? 1 : 0);
  const int64_t greatest = value_bits >= 63 ? INT64_MAX : (int64_t{1} << value_bits) - 1;
  return {is_signed_integer(dtype) ? -greatest - 1 : 0, greatest};
}

Fill uniform_fill(DType dtype, double low, double high) {
  if (is_float(dtype)) return UniformReals{low, high};
  const int64_t first = nearest_integer(dtype, std::ceil(low));
  return UniformIntegers{first, std::max(first, nearest_integer(dtype, std::floor(high)))};
}

void fill_tensor(const Fill& fill, uint64_t seed, std::string_view name, DType dtype,
                 std::span<std::byte> bytes) {
  std::visit(
      [&](const auto& kind) {
        fill_with(kind, first_state(seed, name), {dtype, bytes});
      },
      fill);
}

}  // namespace aicsim::host
