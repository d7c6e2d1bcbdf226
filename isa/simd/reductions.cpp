// Sums and extremes across lanes.
#include "isa/simd/targets.h"

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/simd/reductions.cpp"
#include <hwy/foreach_target.h>

#include "isa/simd/chunks-inl.h"
#include "isa/vector/reduction.h"

HWY_BEFORE_NAMESPACE();
namespace aicsim::isa::simd::HWY_NAMESPACE {
namespace {
#if AICSIM_TARGET_HAS_KERNELS

// One repeat as f32 vectors, with the fold's identity in the disabled lanes.
template <class T, Fold kFold>
class RepeatVectors {
 public:
  using Shape = Chunking<T>;
  using D = hn::FixedTag<float, Shape::kLanes>;
  using V = hn::Vec<D>;

  HWY_INLINE explicit RepeatVectors(const ReducedRepeat& from) {
    const Cursor<T, Shape::kLanes> src(from.state, from.src, from.repeat);
    if (from.mask == first_lanes(Shape::kRepeatLanes)) {
      HWY_UNROLL(16)
      for (size_t c = 0; c < Shape::kCount; ++c) chunks_[c] = widen<T>(src.load(c, AllLanes{}));
      return;
    }
    for (size_t c = 0; c < Shape::kCount; ++c) {
      const SomeLanes lanes = lanes_of_chunk<Shape::kLanes>(from.mask, c);
      chunks_[c] = hn::Set(D(), identity_of(kFold));
      if (lanes.bits + 1 == 1U << Shape::kLanes) {
        chunks_[c] = widen<T>(src.load(c, AllLanes{}));
      } else if (lanes.bits != 0) {
        chunks_[c] = hn::IfThenElse(mask_of(D(), lanes), widen<T>(src.load(c, lanes)), chunks_[c]);
      }
    }
  }

  HWY_INLINE V& operator[](size_t c) { return chunks_[c]; }

 private:
  V chunks_[Shape::kCount];  // NOLINT(modernize-avoid-c-arrays): keeps vector alignment
};

// One level of the tree: the results of `low`'s pairs of lanes, and then those of `high`'s.
template <class T, Fold kFold, class V>
HWY_INLINE V fold_pairs(V low, V high, uint64_t ctrl) {
  const V even = hn::ConcatEven(hn::DFromV<V>(), high, low);
  const V odd = hn::ConcatOdd(hn::DFromV<V>(), high, low);
  if constexpr (kFold != Fold::Sum) {
    return extreme_of<kFold == Fold::Max>(even, odd);
  } else if constexpr (T::kType == DType::Float32) {
    return even + odd;
  } else {
    return widen<T>(narrow<T>(even + odd, ctrl));
  }
}

// Folds `kValues` values down to `kGroups`.
template <class T, Fold kFold, size_t kValues, size_t kGroups>
HWY_INLINE void fold_down(RepeatVectors<T, kFold>& values, uint64_t ctrl) {
  if constexpr (kValues > kGroups) {
    constexpr size_t kVectors = kValues / Chunking<T>::kLanes;
    if constexpr (kVectors < 2) values[0] = fold_pairs<T, kFold>(values[0], values[0], ctrl);
    HWY_UNROLL(8)
    for (size_t i = 0; 2 * i + 1 < kVectors; ++i) {
      values[i] = fold_pairs<T, kFold>(values[2 * i], values[2 * i + 1], ctrl);
    }
    fold_down<T, kFold, kValues / 2, kGroups>(values, ctrl);
  }
}

template <class T, Fold kFold, Group kGroup>
void fold_repeat(const ReducedRepeat& from, uint64_t ctrl, std::byte* results) {
  using Shape = Chunking<T>;
  constexpr size_t kGroups = groups_in_repeat(kGroup, Shape::kRepeatLanes);
  RepeatVectors<T, kFold> values(from);
  fold_down<T, kFold, Shape::kRepeatLanes, kGroups>(values, ctrl);
  for (size_t c = 0; c * Shape::kLanes < kGroups; ++c) {
    const auto raw = narrow<T>(values[c], ctrl);
    std::memcpy(results + c * sizeof raw, &raw, sizeof raw);
  }
}

// Works on integer keys, ordered so that the winner has the largest.
template <class T, Fold kWhich>
Extreme find_extreme(const ReducedRepeat& from) {
  using Shape = Chunking<T>;
  constexpr int32_t kFlip = kWhich == Fold::Max ? 0 : -1;
  const typename RepeatVectors<T, kWhich>::D d;
  const hn::RebindToSigned<decltype(d)> di;
  RepeatVectors<T, kWhich> values(from);
  auto best = hn::Set(di, INT32_MIN);
  auto where = hn::Zero(di);
  for (size_t c = 0; c < Shape::kCount; ++c) {
    const auto bits = hn::BitCast(di, values[c]);
    const auto ordered = hn::Xor(bits, hn::And(hn::ShiftRight<31>(bits), hn::Set(di, INT32_MAX)));
    const auto key = hn::IfThenElse(hn::RebindMask(di, hn::IsNaN(values[c])),
                                    hn::Set(di, INT32_MAX), hn::Xor(ordered, hn::Set(di, kFlip)));
    where = hn::IfThenElse(key > best, hn::Set(di, static_cast<int32_t>(c * Shape::kLanes)), where);
    best = hn::Max(best, key);
  }
  const auto top = hn::MaxOfLanes(di, best);
  const auto lanes = hn::IfThenElse(best == top, where + hn::Iota(di, 0), hn::Set(di, INT32_MAX));
  const int32_t ordered = hn::GetLane(top) ^ kFlip;
  const auto value = std::bit_cast<float>(ordered < 0 ? ordered ^ INT32_MAX : ordered);
  // Disabled lanes tie only when every lane holds the identity.
  if (value == identity_of(kWhich)) return {value, lanes_before_first(from.mask)};
  return {value, static_cast<unsigned>(hn::GetLane(hn::MinOfLanes(di, lanes)))};
}

template <class T, Fold kFold, Group kGroup>
constexpr ExecuteFunction kGroupKernel = reduce_groups<T, kGroup, fold_repeat<T, kFold, kGroup>>;

template <class T, Fold kWhich>
constexpr ExecuteFunction kExtremeKernel = reduce_to_extremes<T, kWhich, find_extreme<T, kWhich>>;

template <class T>
void add_reductions(KernelList& kernels) {
  add_kernel(kernels, "vcadd", T::kType, kGroupKernel<T, Fold::Sum, Group::Repeat>);
  add_kernel(kernels, "vcgadd", T::kType, kGroupKernel<T, Fold::Sum, Group::Block>);
  add_kernel(kernels, "vcgmax", T::kType, kGroupKernel<T, Fold::Max, Group::Block>);
  add_kernel(kernels, "vcgmin", T::kType, kGroupKernel<T, Fold::Min, Group::Block>);
  add_kernel(kernels, "vcpadd", T::kType, kGroupKernel<T, Fold::Sum, Group::Pair>);
  add_kernel(kernels, "vcmax", T::kType, kExtremeKernel<T, Fold::Max>);
  add_kernel(kernels, "vcmin", T::kType, kExtremeKernel<T, Fold::Min>);
}

void add_all(KernelList& kernels) {
  add_reductions<F16>(kernels);
  add_reductions<F32>(kernels);
}

#else
[[maybe_unused]] void add_all(KernelList& /*kernels*/) {}
#endif
}  // namespace
}  // namespace aicsim::isa::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void aicsim::isa::simd::add_reduction_kernels(int64_t target, KernelList& kernels) {
  AICSIM_ADD_KERNELS(add_all, target, kernels);
}
#endif
