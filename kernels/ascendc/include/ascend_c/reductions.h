// Public header. Sums and extremes of pairs, blocks, repeats and whole tensors.
#pragma once

#include <ascend_c/elementwise.h>

namespace AscendC {

enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
enum class ReduceType : uint8_t { NONE, SUM, MAX, MIN };

#define AICSIM_PARTIAL_REDUCTION(Name, mnemonic, first, second)                              \
  template <class T, bool kSetMask = true>                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, first, second,             \
            int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride, AICSIM_SITE) { \
    lowering::issue_vector(site, {mnemonic, lowering::kType<T>}, mask.if_set(kSetMask),      \
                           {dst, src, repeat, dstRepStride, srcBlkStride, srcRepStride});    \
  }
AICSIM_PARTIAL_REDUCTION(WholeReduceSum, "vcadd", lowering::Mask mask, int32_t repeat)
AICSIM_PARTIAL_REDUCTION(BlockReduceSum, "vcgadd", int32_t repeat, lowering::Mask mask)
AICSIM_PARTIAL_REDUCTION(BlockReduceMax, "vcgmax", int32_t repeat, lowering::Mask mask)
AICSIM_PARTIAL_REDUCTION(BlockReduceMin, "vcgmin", int32_t repeat, lowering::Mask mask)
AICSIM_PARTIAL_REDUCTION(PairReduceSum, "vcpadd", int32_t repeat, lowering::Mask mask)
#undef AICSIM_PARTIAL_REDUCTION

template <class T, bool kSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeat,
                     lowering::Mask mask, int32_t /*dstBlkStride*/, int32_t srcBlkStride,
                     int32_t dstRepStride, int32_t srcRepStride, AICSIM_SITE) {
  WholeReduceSum<T, kSetMask>(dst, src, mask, repeat, dstRepStride, srcBlkStride, srcRepStride,
                              site);
}

#define AICSIM_EXTREMES(Whole, All, mnemonic, is_max)                                            \
  template <class T, bool kSetMask = true>                                                       \
  void Whole(const LocalTensor<T>& dst, const LocalTensor<T>& src, lowering::Mask mask,          \
             int32_t repeat, int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,   \
             ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, AICSIM_SITE) {                  \
    lowering::issue_vector(site, {mnemonic, lowering::kType<T>}, mask.if_set(kSetMask),          \
                           {dst, src, repeat, dstRepStride, srcBlkStride, srcRepStride, order}); \
  }                                                                                              \
  template <class T>                                                                             \
  void All(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,     \
           int32_t count, bool calIndex = false, AICSIM_SITE) {                                  \
    lowering::reduce_extreme(site,                                                               \
                             {lowering::kType<T>, dst.local(), src.local(), work.local(),        \
                              lowering::counted(count), 1, DEFAULT_REPEAT_STRIDE},               \
                             is_max, calIndex);                                                  \
  }                                                                                              \
  template <class T>                                                                             \
  void All(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,     \
           lowering::Mask mask, int32_t repeat, int32_t srcRepStride, bool calIndex = false,     \
           AICSIM_SITE) {                                                                        \
    lowering::reduce_extreme(site,                                                               \
                             {lowering::kType<T>, dst.local(), src.local(), work.local(),        \
                              mask.lanes, repeat, srcRepStride},                                 \
                             is_max, calIndex);                                                  \
  }
AICSIM_EXTREMES(WholeReduceMax, ReduceMax, "vcmax", true)
AICSIM_EXTREMES(WholeReduceMin, ReduceMin, "vcmin", false)
#undef AICSIM_EXTREMES

template <class T, bool kSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
               int32_t count, AICSIM_SITE) {
  lowering::reduce_sum(site, {lowering::kType<T>, dst.local(), src.local(), work.local(),
                              lowering::counted(count, kSetMask), 1, DEFAULT_REPEAT_STRIDE});
}
template <class T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
               lowering::Mask mask, int32_t repeat, int32_t srcRepStride, AICSIM_SITE) {
  lowering::reduce_sum(site, {lowering::kType<T>, dst.local(), src.local(), work.local(),
                              mask.lanes, repeat, srcRepStride});
}

// Without a type, the register's bits.
template <class T = int64_t>
T GetAccVal(AICSIM_SITE) {
  return lowering::from_bits<T>(lowering::ask_vector_unit(site, "get_acc_val"));
}
template <class T>
T GetReduceRepeatSumSpr(AICSIM_SITE) {
  return GetAccVal<T>(site);
}
// The index is the bits of an integer, in a T.
template <class T>
void GetReduceMaxMinCount(T& value, T& index, AICSIM_SITE) {
  const uint64_t both = lowering::ask_vector_unit(site, "get_max_min_cnt");
  value = lowering::from_bits<T>(both);
  index = lowering::from_bits<T>(both >> 32);
}
template <class T>
void GetReduceRepeatMaxMinSpr(T& value, T& index, AICSIM_SITE) {
  GetReduceMaxMinCount(value, index, site);
}

// The newest spellings.

template <ReduceType kKind, class T, class U, bool kSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, lowering::Mask mask,
                  int32_t repeat, int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, AICSIM_SITE) {
  constexpr bool kSums = kKind == ReduceType::SUM;
  lowering::issue_vector(site,
                         {kSums                      ? "vcadd"
                          : kKind == ReduceType::MAX ? "vcmax"
                                                     : "vcmin",
                          lowering::kType<U>},
                         mask.if_set(kSetMask),
                         {dst, src, repeat, dstRepStride, srcBlkStride, srcRepStride,
                          kSums ? 0 : static_cast<int>(order)});
}
template <ReduceType kKind, class T, class U, bool kSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, lowering::Mask mask,
                     int32_t repeat, int32_t dstRepStride, int32_t srcBlkStride,
                     int32_t srcRepStride, AICSIM_SITE) {
  constexpr const char* kMnemonic = kKind == ReduceType::SUM   ? "vcgadd"
                                    : kKind == ReduceType::MAX ? "vcgmax"
                                                               : "vcgmin";
  lowering::issue_vector(site, {kMnemonic, lowering::kType<U>}, mask.if_set(kSetMask),
                         {dst, src, repeat, dstRepStride, srcBlkStride, srcRepStride});
}
template <ReduceType kKind, class T, class U, bool kSetMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, lowering::Mask mask,
                    int32_t repeat, int32_t dstRepStride, int32_t srcBlkStride,
                    int32_t srcRepStride, AICSIM_SITE) {
  static_assert(kKind == ReduceType::SUM, "ReducePairElem only adds");
  PairReduceSum<T, kSetMask>(dst, src, repeat, mask, dstRepStride, srcBlkStride, srcRepStride,
                             site);
}

}  // namespace AscendC
