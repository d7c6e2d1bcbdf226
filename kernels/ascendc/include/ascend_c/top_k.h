// Public header. TopK, which sorts each row and keeps the start of it.
#pragma once

#include <ascend_c/rows.h>
#include <kernel_tiling/kernel_tiling.h>

namespace AscendC {

struct TopKInfo {
  int32_t outter = 1;
  int32_t inner = 0;  // `n`, padded to a multiple of 32 with values that are never chosen
  int32_t n = 0;
};

namespace lowering {

template <class T>
class TopKCall {
 public:
  static_assert(SupportType<T, half, float>(), "TopK takes half or float");

  Site site;
  LocalTensor<T> values;
  LocalTensor<int32_t> indices;
  LocalTensor<T> src;
  const LocalTensor<int32_t>* src_indices;  // null for each element's column
  const LocalTensor<bool>* is_finished;     // null for no row
  int32_t k;
  TopKInfo shape;
  bool is_largest;
  bool is_small;  // a row is one group of the sort, and the results have no padding

  void run(const Local& tmp) const {
    const VectorCall call(site);
    if (!call) return;
    if (shape.inner % kGroup != 0 || shape.inner > (is_small ? kGroup : kLongestRow) || k < 1 ||
        k > shape.n || shape.n > shape.inner) {
      fail(site, "illegal",
           "TopK needs 1 <= k <= n <= inner, where inner is a multiple of 32 up to 4096, or 32 "
           "with TOPK_NSMALL");
    }
    // So many short rows at a time that the next results start on a block.
    constexpr int64_t kFewestRows = 16, kMostRows = 240;
    const int64_t row_bytes = kTopKBytesPerElement * shape.inner;
    Room room(site, tmp, row_bytes * (is_small ? smaller(shape.outter, kFewestRows) : 1));
    const int64_t fit = smaller(room.bytes() / row_bytes, kMostRows);
    const int64_t group = !is_small             ? 1
                          : shape.outter <= fit ? shape.outter
                                                : fit / kFewestRows * kFewestRows;
    const LocalTensor<T> records(room.take(group * shape.inner * kRecordBytes));
    const LocalTensor<T> spare(room.take(group * shape.inner * kRecordBytes));
    const LocalTensor<int32_t> columns(room.take(group * shape.inner * sizeof(int32_t)));
    if (src_indices == nullptr) {
      CreateVecIndex(columns, 0, shape.inner, site);
      if (group > 1) {
        repeat_into_rows({site, Type::S32, group - 1, kGroup, kGroup}, columns[kGroup].local(),
                         columns.local(), true);
      }
    }
    for (int64_t row = 0; row < shape.outter; row += group) {
      const int64_t rows = smaller(group, shape.outter - row);
      sort(row, rows, records, spare,
           src_indices == nullptr ? columns : (*src_indices)[is_small ? row * kGroup : 0]);
      keep_first(row, rows, records.local());
    }
  }

 private:
  static constexpr int32_t kGroup = 32;
  static constexpr int32_t kLongestRow = 4096;
  static constexpr int32_t kRecordBytes = 8;

  void sort(int64_t row, int64_t rows, const LocalTensor<T>& records, const LocalTensor<T>& spare,
            const LocalTensor<int32_t>& labels) const {
    LocalTensor<T> scores = src[row * shape.inner];
    if (!is_largest) {
      Steps(site, kType<T>, rows * shape.inner).mul(spare.local(), scores.local(), -1);
      scores = spare;
    }
    const LocalTensor<uint32_t> bits(labels.local());
    if (is_small) return Sort32(records, scores, bits, static_cast<int32_t>(rows), site);
    Sort<T, true>(records, scores, bits, spare, shape.inner / kGroup, site);
  }

  void keep_first(int64_t row, int64_t rows, const Local& records) const {
    constexpr int kFirstOfTwo = 1, kSecondOfTwo = 2, kFirstOfFour = 3;
    const Local kept = values[row * (is_small ? k : padded(k, kPerBlock<T>))].local();
    const Local labels = indices[row * (is_small ? k : padded(k, kPerBlock<int32_t>))].local();
    Steps(site, kType<T>, k * kRecordBytes / sizeof(T))
        .apply("vreducev2",
               {kept, records, 0, rows, 1, sizeof(T) == 2 ? kFirstOfFour : kFirstOfTwo});
    if (!is_largest) Steps(site, kType<T>, rows * k).mul(kept, kept, -1);
    if (is_finished != nullptr && is_finished->GetValue(row, site)) {
      return Steps(site, Type::S32, k).fill(labels, shape.n);
    }
    Steps(site, Type::S32, 2 * k).apply("vreducev2", {labels, records, 0, rows, 1, kSecondOfTwo});
  }
};

}  // namespace lowering

#define AICSIM_TOP_K(How)                                                                          \
  template <class T, bool kHasIndices = false, bool kHasFinish = false, bool = false,              \
            TopKMode kMode = TopKMode::TOPK_NORMAL>                                                \
  void TopK(const LocalTensor<T>& values, const LocalTensor<int32_t>& indices,                     \
            const LocalTensor<T>& src, const LocalTensor<int32_t>& srcIndices,                     \
            const LocalTensor<bool>& finish, AICSIM_##How##_PARAMETER int32_t k,                   \
            const TopkTiling&, const TopKInfo& shape, bool isLargest = true, AICSIM_SITE) {        \
    constexpr bool kIsSmall = kMode == TopKMode::TOPK_NSMALL;                                      \
    const LocalTensor<int32_t>* given = kHasIndices ? &srcIndices : nullptr;                       \
    const LocalTensor<bool>* ended = kHasFinish && !kIsSmall ? &finish : nullptr;                  \
    lowering::TopKCall<T>{site, values, indices, src, given, ended, k, shape, isLargest, kIsSmall} \
        .run(AICSIM_##How##_TMP);                                                                  \
  }
AICSIM_TOP_K(WITH)
AICSIM_TOP_K(WITHOUT)
#undef AICSIM_TOP_K

}  // namespace AscendC
