#include "host/tensors/loops.h"

#include <array>
#include <bit>
#include <cstring>
#include <numbers>

#include "isa/simd/targets.h"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/tensors/loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aicsim::host::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kLanes = HWY_LANES(double);
static_assert(kLoopStep % kLanes == 0);
using RealTag = hn::ScalableTag<double>;
using WordTag = hn::RebindToUnsigned<RealTag>;
using FloatTag = hn::Rebind<float, RealTag>;
using Reals = hn::Vec<RealTag>;
using Words = hn::Vec<WordTag>;

HWY_INLINE Reals real(double value) { return hn::Set(RealTag(), value); }
HWY_INLINE Words word(uint64_t value) { return hn::Set(WordTag(), value); }
HWY_INLINE Reals load(const double* from) { return hn::LoadU(RealTag(), from); }

void widen_floats(const std::byte* from, std::span<double> to) {
  size_t i = 0;
  for (; i + kLanes <= to.size(); i += kLanes) {
    const auto floats = hn::LoadU(FloatTag(), reinterpret_cast<const float*>(from) + i);
    hn::StoreU(hn::PromoteTo(RealTag(), floats), RealTag(), &to[i]);
  }
  for (float value = 0; i < to.size(); to[i++] = value)
    std::memcpy(&value, from + i * sizeof value, sizeof value);
}

void narrow_to_floats(std::span<const double> from, std::byte* to) {
  size_t i = 0;
  // Highway's emulation saturates, where the processors give infinity.
  for (; AICSIM_TARGET_HAS_KERNELS && i + kLanes <= from.size(); i += kLanes) {
    hn::StoreU(hn::DemoteTo(FloatTag(), load(&from[i])), FloatTag(),
               reinterpret_cast<float*>(to) + i);
  }
  for (; i < from.size(); ++i) {
    const auto value = static_cast<float>(from[i]);
    std::memcpy(to + i * sizeof value, &value, sizeof value);
  }
}

// The states of every `stride`-th number from the first after `state`.
HWY_INLINE Words states_after(uint64_t state, uint64_t stride) {
  return word(state + kRandomStep) + hn::Iota(WordTag(), 0) * word(stride * kRandomStep);
}

// The top 53 bits of each state's number, as a fraction in [0, 1), times `span` and plus `least`.
// That is exact for the two ranges that it is used for.
HWY_INLINE Reals fractions_of(Words bits, double least = 0, double span = 1) {
  bits = (bits ^ hn::ShiftRight<30>(bits)) * word(kFirstRandomFactor);
  bits = (bits ^ hn::ShiftRight<27>(bits)) * word(kSecondRandomFactor);
  bits = bits ^ hn::ShiftRight<31>(bits);
  // 52 of them fit in a significand, and the last is added.
  const Words most = hn::ShiftRight<12>(bits) | hn::BitCast(WordTag(), real(span));
  const auto has_last = hn::RebindMask(RealTag(), hn::TestBit(bits, word(uint64_t{1} << 11)));
  return hn::BitCast(RealTag(), most) - real(span - least) +
         hn::IfThenElseZero(has_last, real(span * 0x1p-53));
}

void draw_uniform(uint64_t state, double low, double high, size_t count, double* to) {
  Words states = states_after(state, 1);
  for (size_t i = 0; i < count; i += kLanes, states += word(kLanes * kRandomStep)) {
    const Reals share = fractions_of(states);
    hn::StoreU(real(low) * (real(1) - share) + real(high) * share, RealTag(), to + i);
  }
}

// For Highway's Compress, g++ 12 copies such a table to the stack at every call.
constexpr auto kLanesOfMask = [] {
  std::array<std::array<int64_t, kLanes>, size_t{1} << kLanes> table{};
  for (size_t mask = 0; mask < table.size(); ++mask) {
    size_t kept = 0;
    for (size_t lane = 0; lane < kLanes; ++lane) {
      if ((mask >> lane & 1) != 0) table[mask][kept++] = static_cast<int64_t>(lane);
    }
  }
  return table;
}();

size_t draw_in_circle(uint64_t state, size_t count, double* x, double* y) {
  // Two short loops overlap their turns better than one long one.
  Words states = states_after(state, 2);
  for (size_t i = 0; i < count; i += kLanes, states += word(2 * kLanes * kRandomStep)) {
    hn::StoreU(fractions_of(states, -1, 2), RealTag(), x + i);
    hn::StoreU(fractions_of(states + word(kRandomStep), -1, 2), RealTag(), y + i);
  }
  size_t kept = 0;
  for (size_t i = 0; i < count; i += kLanes) {
    const Reals across = load(x + i);
    const Reals down = load(y + i);
    const Reals square = across * across + down * down;
    const auto is_inside = hn::And(hn::Lt(square, real(1)), hn::Gt(square, real(0)));
    std::array<uint8_t, 8> bits{};
    hn::StoreMaskBits(RealTag(), is_inside, bits.data());
    const auto lanes = hn::SetTableIndices(RealTag(), kLanesOfMask[bits[0]].data());
    hn::StoreU(hn::TableLookupLanes(across, lanes), RealTag(), x + kept);
    hn::StoreU(hn::TableLookupLanes(down, lanes), RealTag(), y + kept);
    kept += hn::CountTrue(RealTag(), is_inside);
  }
  return kept;
}

// For a positive normal number, to about 1e-11: the series of 2 atanh((m - 1) / (m + 1)) for the
// significand m, scaled to lie around 1.
HWY_INLINE Reals natural_log(Reals value) {
  constexpr auto kLeastSignificand = std::bit_cast<uint64_t>(std::numbers::sqrt2 / 2);
  constexpr uint64_t kBias = 1024;
  const Words bits = hn::BitCast(WordTag(), value) + word(kBias << 52);
  const Words biased = hn::ShiftRight<52>(bits - word(kLeastSignificand));
  const Reals significand = hn::BitCast(RealTag(), bits - hn::ShiftLeft<52>(biased));
  const Reals exponent =
      hn::BitCast(RealTag(), biased | word(std::bit_cast<uint64_t>(0x1p52))) - real(0x1p52 + kBias);
  const Reals t = (significand - real(1)) / (significand + real(1));
  const Reals u = t * t;
  const Reals tail = real(1. / 5) + u * (real(1. / 7) + u * (real(1. / 9) + u / real(11)));
  const Reals series = real(1) + u * (real(1. / 3) + u * tail);
  return exponent * real(std::numbers::ln2) + real(2) * t * series;
}

void make_normal(const double* x, const double* y, size_t count, double mean, double deviation,
                 double* to) {
  // The logarithms wait in `to`, as a single loop would be one long chain of divisions.
  for (size_t i = 0; i < count; i += kLanes) {
    const Reals square = load(x + i) * load(x + i) + load(y + i) * load(y + i);
    hn::StoreU(natural_log(square), RealTag(), to + 2 * i);
  }
  for (size_t i = 0; i < count; i += kLanes) {
    const Reals across = load(x + i);
    const Reals down = load(y + i);
    const Reals square = across * across + down * down;
    const Reals scale = real(deviation) * hn::Sqrt(real(-2) * load(to + 2 * i) / square);
    hn::StoreInterleaved2(real(mean) + across * scale, real(mean) + down * scale, RealTag(),
                          to + 2 * i);
  }
}

Squares sum_squares(std::span<const double> values, double limit, double unit) {
  constexpr size_t kSums = 16;  // at every width, so that the order of addition is the same
  std::array<Reals, kSums / kLanes> sums;
  for (Reals& sum : sums) sum = real(0);
  Words counts = word(0);
  size_t at = 0;
  for (; at + kSums <= values.size(); at += kSums) {
    HWY_UNROLL(16)
    for (size_t i = 0; i < sums.size(); ++i) {
      const Reals value = load(&values[at + i * kLanes]);
      const auto is_counted = hn::Abs(value) < real(limit);
      const Reals scaled = hn::IfThenElseZero(is_counted, value * real(unit));
      sums[i] += scaled * scaled;
      counts -= hn::BitCast(WordTag(), hn::VecFromMask(RealTag(), is_counted));
    }
  }
  std::array<double, kSums> lanes{};
  for (size_t i = 0; i < sums.size(); ++i) hn::StoreU(sums[i], RealTag(), &lanes[i * kLanes]);
  Squares total{.count = static_cast<int64_t>(hn::GetLane(hn::SumOfLanes(WordTag(), counts)))};
  for (const double lane : lanes) total.sum += lane;
  for (const double value : values.subspan(at)) {
    if (!(value < limit && -value < limit)) continue;
    total.sum += (value * unit) * (value * unit);
    ++total.count;
  }
  return total;
}

size_t count_within(const double* got, std::span<const double> expected,
                    const ErrorBounds& bounds) {
  size_t at = 0;
  for (; at + kLanes <= expected.size(); at += kLanes) {
    const Reals wanted = load(&expected[at]);
    const Reals error = hn::Abs(load(got + at) - wanted);
    const Reals scaled = error / hn::Max(hn::Abs(wanted), real(bounds.floor));
    const auto is_near = hn::And(error <= real(bounds.absolute), scaled <= real(bounds.scaled));
    if (!hn::AllTrue(RealTag(), hn::And(is_near, hn::Abs(wanted) < real(bounds.limit)))) break;
  }
  return at;
}

TensorLoops all_loops() {
  return {widen_floats, narrow_to_floats, draw_uniform, draw_in_circle,
          make_normal,  sum_squares,      count_within};
}

}  // namespace
}  // namespace aicsim::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
const std::vector<aicsim::host::TensorLoops>& aicsim::host::supported_loops() {
  static const std::vector<TensorLoops> kLoops = [] {
    using isa::simd::version_for;
    std::vector<TensorLoops> loops;
    for (const int64_t target : isa::simd::supported_target_ids()) {
      if (const auto make = AICSIM_VERSION_FOR(all_loops, target)) loops.push_back(make());
    }
    loops.push_back(HWY_STATIC_DISPATCH(all_loops)());
    return loops;
  }();
  return kLoops;
}
#endif
