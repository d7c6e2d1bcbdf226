// Public header. Compare and Select.
#pragma once

#include <ascend_c/elementwise.h>

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

namespace lowering {

#define AICSIM_CONDITIONS(prefix) \
  { prefix "_lt", prefix "_gt", prefix "_eq", prefix "_le", prefix "_ge", prefix "_ne" }
inline constexpr const char* kCompareToRegister[] = AICSIM_CONDITIONS("vcmp");
inline constexpr const char* kCompareTensors[] = AICSIM_CONDITIONS("vcmpv");
inline constexpr const char* kCompareToScalar[] = AICSIM_CONDITIONS("vcmpvs");
#undef AICSIM_CONDITIONS

// A comparison ignores the mask, so a count becomes whole repeats. `second` is a tensor or bits.
inline void compare_all(Site site, Mnemonic mnemonic, const Local& dst, const Local& first,
                        Operand second, int64_t count, int lanes) {
  constexpr int64_t kMostRepeats = 252;  // whose bits end on a block
  const int64_t repeats = pieces(count, lanes);
  for (int64_t done = 0; done < repeats; done += kMostRepeats) {
    issue(site, mnemonic,
          {dst.from(done * lanes / 8), first.from(done * ONE_REPEAT_BYTE_SIZE), second,
           smaller(repeats - done, kMostRepeats)});
    if (second.memory != Memory::Number) second.value += kMostRepeats * ONE_REPEAT_BYTE_SIZE;
  }
}

inline void assign(const Local& dst, const TensorFormula& formula, uint32_t elements) {
  const auto& [site, mnemonic, a, b, lanes] = formula;
  if (lanes == 0) return issue_vector(site, mnemonic, counted(elements), {dst, a, b});
  compare_all(site, mnemonic, dst, a, b, int64_t{a.bytes} * lanes / ONE_REPEAT_BYTE_SIZE, lanes);
}

// CMPMASK loads only from UB, so a number goes by way of the scratch space.
inline void put_in_compare_mask(Site site, const Lanes& lanes, uint64_t bits) {
  const Local spare = scratch(site);
  const MaskState before = mask_state();
  issue_vector(site, {"vector_dup", Type::U32}, counted(B32_DATA_NUM_PER_BLOCK), {spare, bits});
  if (lanes.form != Lanes::Form::Count) restore_mask(site, before);
  issue(site, "set_cmpmask", {spare});
}

inline void select_as_is(Site site, Type type, const Lanes& lanes, Operand dst, Operand src0,
                         Operand src1, SELMODE mode, int repeat,
                         const BinaryRepeatParams& strides) {
  issue_vector(
      site, {"vsel", type}, lanes,
      {dst, src0, src1, repeat, strides.dstBlkStride, strides.src0BlkStride, strides.src1BlkStride,
       strides.dstRepStride, strides.src0RepStride, strides.src1RepStride, mode});
}

// `other` is a tensor or the bits of a scalar.
inline void select(Site site, Type type, const Lanes& lanes, const Local& dst, const Local& bits,
                   const Local& src, Operand other, SELMODE mode, int repeat,
                   const BinaryRepeatParams& strides) {
  if (!has(Memory::UB)) return issue(site, {"vsel", type});
  {
    const Composite composite;
    if (other.memory == Memory::Number) {
      mode = SELMODE::VSEL_TENSOR_SCALAR_MODE;
      put_in_compare_mask(site, lanes, static_cast<uint64_t>(other.value));
    } else if (mode == SELMODE::VSEL_TENSOR_TENSOR_MODE) {
      put_in_compare_mask(site, lanes, bits.address);
    } else {
      issue(site, "set_cmpmask", {mode == SELMODE::VSEL_CMPMASK_SPR ? Operand(bits) : other});
    }
    barrier(site, Unit::V);
  }
  if (mode == SELMODE::VSEL_TENSOR_TENSOR_MODE) also_touches(bits, false);
  select_as_is(site, type, lanes, dst, src,
               mode == SELMODE::VSEL_TENSOR_SCALAR_MODE ? Operand(bits) : other, mode, repeat,
               strides);
}

// The instruction has no form for integers, but it only moves bits.
template <class T>
constexpr Type kSelected = sizeof(T) == 2   ? Type::F16
                           : sizeof(T) == 4 ? Type::F32
                                            : kType<T>;

}  // namespace lowering

template <class T, class U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE mode, uint32_t count, AICSIM_SITE) {
  lowering::compare_all(site,
                        {lowering::kCompareTensors[static_cast<int>(mode)], lowering::kType<T>},
                        dst.local(), src0.local(), src1, count, lowering::kPerRepeat<T>);
}
template <class T, class U, bool kSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE mode, lowering::Mask mask, uint8_t repeat, const BinaryRepeatParams& strides,
             AICSIM_SITE) {
  lowering::issue_vector(site,
                         {lowering::kCompareTensors[static_cast<int>(mode)], lowering::kType<T>},
                         mask.if_set(kSetMask),
                         {dst, src0, src1, repeat, strides.src0BlkStride, strides.src1BlkStride,
                          strides.src0RepStride, strides.src1RepStride});
}
template <class T, bool kSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             lowering::Mask mask, const BinaryRepeatParams& strides, AICSIM_SITE) {
  lowering::issue_vector(site,
                         {lowering::kCompareToRegister[static_cast<int>(mode)], lowering::kType<T>},
                         mask.if_set(kSetMask),
                         {src0, src1, 1, strides.src0BlkStride, strides.src1BlkStride,
                          strides.src0RepStride, strides.src1RepStride});
}

#define AICSIM_COMPARE_TO_SCALAR(Name)                                                           \
  template <class T, class U, bool = true>                                                       \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, lowering::Given<T> scalar,     \
            CMPMODE mode, uint32_t count, AICSIM_SITE) {                                         \
    lowering::compare_all(                                                                       \
        site, {lowering::kCompareToScalar[static_cast<int>(mode)], lowering::kType<T>},          \
        dst.local(), src.local(), lowering::bits_of(scalar), count, lowering::kPerRepeat<T>);    \
  }                                                                                              \
  template <class T, class U, bool kSetMask = true>                                              \
  void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, lowering::Given<T> scalar,     \
            CMPMODE mode, lowering::Mask mask, uint8_t repeat, const UnaryRepeatParams& strides, \
            AICSIM_SITE) {                                                                       \
    lowering::issue_vector(                                                                      \
        site, {lowering::kCompareToScalar[static_cast<int>(mode)], lowering::kType<T>},          \
        mask.if_set(kSetMask),                                                                   \
        {dst, src, lowering::bits_of(scalar), repeat, strides.srcBlkStride,                      \
         strides.srcRepStride});                                                                 \
  }
AICSIM_COMPARE_TO_SCALAR(CompareScalar)
AICSIM_COMPARE_TO_SCALAR(Compares)
#undef AICSIM_COMPARE_TO_SCALAR

template <class T>
void GetCmpMask(const LocalTensor<T>& dst, AICSIM_SITE) {
  lowering::issue(site, "get_cmpmask", {dst});
}
template <class T>
void SetCmpMask(const LocalTensor<T>& src, AICSIM_SITE) {
  lowering::issue(site, "set_cmpmask", {src});
}

template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, uint32_t count, AICSIM_SITE) {
  lowering::select(site, lowering::kSelected<T>, lowering::counted(count), dst.local(),
                   bits.local(), src0.local(), src1, mode, 1, {});
}
template <class T, class U, bool kSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, lowering::Mask mask, uint8_t repeat,
            const BinaryRepeatParams& strides, AICSIM_SITE) {
  lowering::select(site, lowering::kSelected<T>, mask.if_set(kSetMask), dst.local(), bits.local(),
                   src0.local(), src1, mode, repeat, strides);
}
template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            lowering::Given<T> src1, SELMODE mode, uint32_t count, AICSIM_SITE) {
  lowering::select(site, lowering::kSelected<T>, lowering::counted(count), dst.local(),
                   bits.local(), src0.local(), lowering::bits_of(src1), mode, 1, {});
}
template <class T, class U, bool kSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            lowering::Given<T> src1, SELMODE mode, lowering::Mask mask, uint8_t repeat,
            const BinaryRepeatParams& strides, AICSIM_SITE) {
  lowering::select(site, lowering::kSelected<T>, mask.if_set(kSetMask), dst.local(), bits.local(),
                   src0.local(), lowering::bits_of(src1), mode, repeat, strides);
}

// With CMPMASK and the mask as the kernel has set them.

template <class T, SELMODE kMode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            uint8_t repeat, const BinaryRepeatParams& strides, AICSIM_SITE) {
  lowering::select_as_is(site, lowering::kSelected<T>, {lowering::Lanes::Form::Current}, dst, src0,
                         src1, kMode, repeat, strides);
}
template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            uint8_t repeat, const BinaryRepeatParams& strides, AICSIM_SITE) {
  lowering::select_as_is(site, lowering::kSelected<T>, {lowering::Lanes::Form::Current}, dst, src0,
                         bits, SELMODE::VSEL_TENSOR_SCALAR_MODE, repeat, strides);
}

}  // namespace AscendC
