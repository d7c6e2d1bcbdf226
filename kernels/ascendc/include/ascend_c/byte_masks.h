// Public header. The high-level call that chooses by a mask with a whole element for each.
#pragma once

#include <ascend_c/formulas.h>

namespace AscendC {

// A row of the mask may be longer than one of the values, and its end then counts for nothing.
struct SelectWithBytesMaskShapeInfo {
  uint32_t firstAxis = 0;
  uint32_t srcLastAxis = 0;
  uint32_t maskLastAxis = 0;
};

namespace lowering {

// An element is `src`'s where its mask compares so with 0, and elsewhere `other`.
template <class T, class U>
void select_by_bytes(Site site, const LocalTensor<T>& dst, const LocalTensor<T>& src, T other,
                     const LocalTensor<U>& mask, CMPMODE keeps, const Local& tmp,
                     const SelectWithBytesMaskShapeInfo& shape) {
  static_assert(sizeof(U) <= 4, "a mask has elements of 8, 16 or 32 bits");
  constexpr Type kStored = sizeof(U) == 1 ? Type::U8 : sizeof(U) == 2 ? Type::S16 : Type::S32;
  constexpr Type kCompared = sizeof(U) == 4 ? Type::F32 : Type::F16;
  constexpr int64_t kGranule = 256;  // whose bits fill a block
  constexpr int64_t kGranuleBytes = kGranule * bytes_of(kCompared) + ONE_BLK_SIZE;
  const VectorCall call(site);
  if (!call) return;
  if (shape.maskLastAxis < shape.srcLastAxis)
    fail(site, "illegal", "the rows of Select's mask are shorter than those of its values");
  const bool is_one_run = shape.srcLastAxis == shape.maskLastAxis;
  const int64_t rows = is_one_run ? 1 : shape.firstAxis;
  const int64_t columns = int64_t{shape.srcLastAxis} * (is_one_run ? shape.firstAxis : 1);
  Room room(site, tmp, kGranuleBytes);
  const int64_t length = room.bytes() / kGranuleBytes * kGranule;
  const Local test = room.take(length * bytes_of(kCompared));
  const Local bits = room.take(length / 8);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t done = 0; done < columns; done += length) {
      const Steps steps(site, kCompared, smaller(length, columns - done));
      const int64_t at = row * shape.srcLastAxis + done;
      steps.convert(test, kCompared, mask[row * shape.maskLastAxis + done].local(), kStored);
      compare_all(site, {kCompareToScalar[static_cast<int>(keeps)], kCompared}, bits, test, 0,
                  steps.count, ONE_REPEAT_BYTE_SIZE / bytes_of(kCompared));
      select(site, kSelected<T>, {Lanes::Form::Current}, dst[at].local(), bits, src[at].local(),
             bits_of(other), SELMODE::VSEL_TENSOR_SCALAR_MODE, 1, {});
    }
  }
}

}  // namespace lowering

// `src0` where the mask is 0, and `src1` elsewhere.
#define AICSIM_SELECT_BY_BYTES(Name)                                                         \
  template <class T, class U, bool = true>                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, lowering::Given<T> src1,  \
            const LocalTensor<U>& mask, const LocalTensor<uint8_t>& tmp,                     \
            const SelectWithBytesMaskShapeInfo& shape, AICSIM_SITE) {                        \
    lowering::select_by_bytes(site, dst, src0, src1, mask, CMPMODE::EQ, tmp.local(), shape); \
  }                                                                                          \
  template <class T, class U, bool = true>                                                   \
  void Name(const LocalTensor<T>& dst, lowering::Given<T> src0, const LocalTensor<T>& src1,  \
            const LocalTensor<U>& mask, const LocalTensor<uint8_t>& tmp,                     \
            const SelectWithBytesMaskShapeInfo& shape, AICSIM_SITE) {                        \
    lowering::select_by_bytes(site, dst, src1, src0, mask, CMPMODE::NE, tmp.local(), shape); \
  }
AICSIM_SELECT_BY_BYTES(SelectWithBytesMask)
AICSIM_SELECT_BY_BYTES(Select)
#undef AICSIM_SELECT_BY_BYTES

}  // namespace AscendC
