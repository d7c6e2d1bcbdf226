// Public header. Masks, and the vector calls that work lane by lane.
#pragma once

#include <ascend_c/system.h>

namespace AscendC {

enum class MaskMode : uint8_t { NORMAL, COUNTER };

struct UnaryRepeatParams {
  constexpr UnaryRepeatParams() = default;
  constexpr UnaryRepeatParams(uint16_t dstBlk, uint16_t srcBlk, uint8_t dstRep, uint8_t srcRep,
                              bool isHalfBlock = false)
      : dstBlkStride(dstBlk),
        srcBlkStride(srcBlk),
        dstRepStride(dstRep),
        srcRepStride(srcRep),
        halfBlock(isHalfBlock) {}

  uint32_t blockNumber = DEFAULT_BLK_NUM;
  uint16_t dstBlkStride = 1;
  uint16_t srcBlkStride = 1;
  uint8_t dstRepStride = 8;
  uint8_t srcRepStride = 8;
  bool halfBlock = false;
};

struct BinaryRepeatParams {
  constexpr BinaryRepeatParams() = default;
  constexpr BinaryRepeatParams(uint8_t dstBlk, uint8_t src0Blk, uint8_t src1Blk, uint8_t dstRep,
                               uint8_t src0Rep, uint8_t src1Rep)
      : dstBlkStride(dstBlk),
        src0BlkStride(src0Blk),
        src1BlkStride(src1Blk),
        dstRepStride(dstRep),
        src0RepStride(src0Rep),
        src1RepStride(src1Rep) {}

  uint32_t blockNumber = DEFAULT_BLK_NUM;
  uint8_t dstBlkStride = 1;
  uint8_t src0BlkStride = 1;
  uint8_t src1BlkStride = 1;
  uint8_t dstRepStride = 8;
  uint8_t src0RepStride = 8;
  uint8_t src1RepStride = 8;
};

namespace lowering {

// A call's `mask` argument: a number of lanes, or two words of bits.
struct Mask {
  template <class T, std::enable_if_t<std::is_convertible_v<T, uint64_t>, int> = 0>
  constexpr Mask(T count) : lanes{Lanes::Form::Leading, static_cast<uint64_t>(count)} {}
  constexpr Mask(const uint64_t* bits) : lanes{Lanes::Form::Bits, bits[0], bits[1]} {}

  constexpr Lanes if_set(bool isSetMask) const {
    return isSetMask ? lanes : Lanes{Lanes::Form::Current};
  }
  Lanes lanes;
};

constexpr Lanes counted(int64_t count, bool isSetMask = true) {
  return {isSetMask ? Lanes::Form::Count : Lanes::Form::Current, static_cast<uint64_t>(count)};
}

inline void binary(Site site, Mnemonic mnemonic, const Lanes& lanes, Operand dst, Operand src0,
                   Operand src1, int repeat, const BinaryRepeatParams& strides) {
  issue_vector(
      site, mnemonic, lanes,
      {dst, src0, src1, repeat, strides.dstBlkStride, strides.src0BlkStride, strides.src1BlkStride,
       strides.dstRepStride, strides.src0RepStride, strides.src1RepStride});
}
inline void unary(Site site, Mnemonic mnemonic, const Lanes& lanes, Operand dst, Operand src,
                  int repeat, const UnaryRepeatParams& strides) {
  issue_vector(site, mnemonic, lanes,
               {dst, src, repeat, strides.dstBlkStride, strides.srcBlkStride, strides.dstRepStride,
                strides.srcRepStride});
}
inline void with_scalar(Site site, Mnemonic mnemonic, const Lanes& lanes, Operand dst, Operand src,
                        uint64_t scalar, int repeat, const UnaryRepeatParams& strides) {
  issue_vector(site, mnemonic, lanes,
               {dst, src, scalar, repeat, strides.dstBlkStride, strides.srcBlkStride,
                strides.dstRepStride, strides.srcRepStride});
}

}  // namespace lowering

inline void SetMaskCount(AICSIM_SITE) { lowering::issue(site, "set_mask_count"); }
inline void SetMaskNorm(AICSIM_SITE) { lowering::issue(site, "set_mask_norm"); }
template <class T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low, AICSIM_SITE) {
  lowering::set_mask(site, {lowering::Lanes::Form::Bits, low, high});
}
template <class T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(int32_t length, AICSIM_SITE) {
  const auto lanes = static_cast<uint64_t>(length);
  if (kMode == MaskMode::COUNTER) return SetVectorMask<T>(0, lanes, site);
  SetVectorMask<T>(lanes <= 64 ? 0 : FULL_MASK >> (128 - lowering::smaller(length, 128)),
                   lanes >= 64 ? FULL_MASK : (uint64_t{1} << lanes) - 1, site);
}
inline void ResetMask(AICSIM_SITE) { SetVectorMask<half>(FULL_MASK, FULL_MASK, site); }

struct AscendCUtils {
  template <class T>
  static void SetMask(uint64_t high, uint64_t low, AICSIM_SITE) {
    SetVectorMask<T>(high, low, site);
  }
  template <class T>
  static void SetMask(int32_t length, AICSIM_SITE) {
    SetVectorMask<T>(length, site);
  }
  template <class T = void>
  static void SetMaskCount(AICSIM_SITE) {
    AscendC::SetMaskCount(site);
  }
  template <class T = void>
  static void SetMaskNorm(AICSIM_SITE) {
    AscendC::SetMaskNorm(site);
  }
  static void ResetMask(AICSIM_SITE) { AscendC::ResetMask(site); }
  static void SetOverflow(uint64_t keepsInfinity, AICSIM_SITE) {
    SetCtrlSpr<48, 48>(static_cast<int64_t>(keepsInfinity), site);
  }
  static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
  static constexpr int32_t GetC0Count(int32_t elementBytes) {
    return DEFAULT_C0_SIZE / elementBytes;
  }
};

#define AICSIM_BINARY(Name, mnemonic)                                                              \
  template <class T, bool kSetMask = true>                                                         \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,     \
            int32_t count, AICSIM_SITE) {                                                          \
    lowering::issue_vector(site, {mnemonic, lowering::kType<T>},                                   \
                           lowering::counted(count, kSetMask), {dst, src0, src1});                 \
  }                                                                                                \
  template <class T, bool kSetMask = true>                                                         \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,     \
            lowering::Mask mask, uint8_t repeat, const BinaryRepeatParams& strides, AICSIM_SITE) { \
    lowering::binary(site, {mnemonic, lowering::kType<T>}, mask.if_set(kSetMask), dst, src0, src1, \
                     repeat, strides);                                                             \
  }
AICSIM_BINARY(Add, "vadd")
AICSIM_BINARY(Sub, "vsub")
AICSIM_BINARY(Mul, "vmul")
AICSIM_BINARY(Div, "vdiv")
AICSIM_BINARY(Max, "vmax")
AICSIM_BINARY(Min, "vmin")
AICSIM_BINARY(And, "vand")
AICSIM_BINARY(Or, "vor")
AICSIM_BINARY(AddRelu, "vaddrelu")
AICSIM_BINARY(SubRelu, "vsubrelu")
AICSIM_BINARY(FusedMulAdd, "vmadd")
AICSIM_BINARY(FusedMulAddRelu, "vmaddrelu")
AICSIM_BINARY(MulAddRelu, "vmaddrelu")
#undef AICSIM_BINARY

#define AICSIM_CONVERTING_BINARY(Name, mnemonic)                                                   \
  template <class T, class U, bool kSetMask = true>                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,     \
            int32_t count, AICSIM_SITE) {                                                          \
    lowering::issue_vector(site, {mnemonic, lowering::kType<U>, lowering::kType<T>},               \
                           lowering::counted(count, kSetMask), {dst, src0, src1});                 \
  }                                                                                                \
  template <class T, class U, bool kSetMask = true>                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,     \
            lowering::Mask mask, uint8_t repeat, const BinaryRepeatParams& strides, AICSIM_SITE) { \
    lowering::binary(site, {mnemonic, lowering::kType<U>, lowering::kType<T>},                     \
                     mask.if_set(kSetMask), dst, src0, src1, repeat, strides);                     \
  }
AICSIM_CONVERTING_BINARY(MulAddDst, "vmla")
AICSIM_CONVERTING_BINARY(AddReluCast, "vaddreluconv")
AICSIM_CONVERTING_BINARY(SubReluCast, "vsubreluconv")
AICSIM_CONVERTING_BINARY(MulCast, "vmulconv")
#undef AICSIM_CONVERTING_BINARY

#define AICSIM_UNARY(Name, mnemonic)                                                               \
  template <class T, bool kSetMask = true>                                                         \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, AICSIM_SITE) {    \
    lowering::issue_vector(site, {mnemonic, lowering::kType<T>},                                   \
                           lowering::counted(count, kSetMask), {dst, src});                        \
  }                                                                                                \
  template <class T, bool kSetMask = true>                                                         \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, lowering::Mask mask,             \
            uint8_t repeat, const UnaryRepeatParams& strides, AICSIM_SITE) {                       \
    lowering::unary(site, {mnemonic, lowering::kType<T>}, mask.if_set(kSetMask), dst, src, repeat, \
                    strides);                                                                      \
  }
AICSIM_UNARY(Exp, "vexp")
AICSIM_UNARY(Ln, "vln")
AICSIM_UNARY(Abs, "vabs")
AICSIM_UNARY(Sqrt, "vsqrt")
AICSIM_UNARY(Rsqrt, "vrsqrt")
AICSIM_UNARY(Reciprocal, "vrec")
AICSIM_UNARY(Relu, "vrelu")
AICSIM_UNARY(Not, "vnot")
#undef AICSIM_UNARY

#define AICSIM_WITH_SCALAR(Name, mnemonic)                                                        \
  template <class T, bool kSetMask = true>                                                        \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, lowering::Given<T> scalar,      \
            int32_t count, AICSIM_SITE) {                                                         \
    lowering::issue_vector(site, {mnemonic, lowering::kType<T>},                                  \
                           lowering::counted(count, kSetMask),                                    \
                           {dst, src, lowering::bits_of(scalar)});                                \
  }                                                                                               \
  template <class T, bool kSetMask = true>                                                        \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, lowering::Given<T> scalar,      \
            lowering::Mask mask, uint8_t repeat, const UnaryRepeatParams& strides, AICSIM_SITE) { \
    lowering::with_scalar(site, {mnemonic, lowering::kType<T>}, mask.if_set(kSetMask), dst, src,  \
                          lowering::bits_of(scalar), repeat, strides);                            \
  }
AICSIM_WITH_SCALAR(Adds, "vadds")
AICSIM_WITH_SCALAR(Muls, "vmuls")
AICSIM_WITH_SCALAR(Maxs, "vmaxs")
AICSIM_WITH_SCALAR(Mins, "vmins")
AICSIM_WITH_SCALAR(LeakyRelu, "vlrelu")
AICSIM_WITH_SCALAR(ShiftLeft, "vshl")
AICSIM_WITH_SCALAR(ShiftRight, "vshr")
#undef AICSIM_WITH_SCALAR

template <class T, bool kSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, lowering::Given<T> shift,
                lowering::Mask mask, uint8_t repeat, const UnaryRepeatParams& strides, bool roundEn,
                AICSIM_SITE) {
  lowering::issue_vector(site, {"vshr", lowering::kType<T>}, mask.if_set(kSetMask),
                         {dst, src, shift, repeat, strides.dstBlkStride, strides.srcBlkStride,
                          strides.dstRepStride, strides.srcRepStride, roundEn});
}

template <class T, class U, bool kSetMask = true>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, lowering::Given<U> scalar,
          int32_t count, AICSIM_SITE) {
  lowering::issue_vector(site, {"vaxpy", lowering::kType<U>, lowering::kType<T>},
                         lowering::counted(count, kSetMask), {dst, src, lowering::bits_of(scalar)});
}
template <class T, class U, bool kSetMask = true>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, lowering::Given<U> scalar,
          lowering::Mask mask, uint8_t repeat, const UnaryRepeatParams& strides, AICSIM_SITE) {
  lowering::with_scalar(site, {"vaxpy", lowering::kType<U>, lowering::kType<T>},
                        mask.if_set(kSetMask), dst, src, lowering::bits_of(scalar), repeat,
                        strides);
}

template <class T, bool kSetMask = true>
void Duplicate(const LocalTensor<T>& dst, lowering::Given<T> scalar, int32_t count, AICSIM_SITE) {
  lowering::issue_vector(site, {"vector_dup", lowering::kType<T>},
                         lowering::counted(count, kSetMask), {dst, lowering::bits_of(scalar)});
}
template <class T, bool kSetMask = true>
void Duplicate(const LocalTensor<T>& dst, lowering::Given<T> scalar, lowering::Mask mask,
               uint8_t repeat, uint16_t dstBlkStride, uint8_t dstRepStride, AICSIM_SITE) {
  lowering::issue_vector(site, {"vector_dup", lowering::kType<T>}, mask.if_set(kSetMask),
                         {dst, lowering::bits_of(scalar), repeat, dstBlkStride, dstRepStride});
}

// Conversions.

namespace lowering {

constexpr Mnemonic conversion(Type from, Type to, RoundMode mode) {
  if (from == Type::S32 && to == Type::F16) return "vconv_deq";
  constexpr char kLetters[] = {0, 'r', 'f', 'c', 'a', 'z', 'o', '?'};
  return {"vconv", from, to, kLetters[static_cast<int>(mode) & 7]};
}

constexpr const char* dequantisation(bool isVector, bool isHighHalf) {
  return isVector ? (isHighHalf ? "vconv_vdeqs162b8h" : "vconv_vdeqs162b8l")
                  : (isHighHalf ? "vconv_deqs162b8h" : "vconv_deqs162b8l");
}

inline uint64_t quantisation_word(float scale, int16_t offset, bool isSigned) {
  return (bits_of(scale) & 0xFFFFE000) | (static_cast<uint64_t>(offset) & 0x1FF) << 37 |
         uint64_t{isSigned} << 46;
}

}  // namespace lowering

template <class T, class U, bool kSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count,
          AICSIM_SITE) {
  lowering::issue_vector(site, lowering::conversion(lowering::kType<U>, lowering::kType<T>, mode),
                         lowering::counted(count, kSetMask), {dst, src});
}
template <class T, class U, bool kSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, lowering::Mask mask,
          uint8_t repeat, const UnaryRepeatParams& strides, AICSIM_SITE) {
  lowering::unary(site, lowering::conversion(lowering::kType<U>, lowering::kType<T>, mode),
                  mask.if_set(kSetMask), dst, src, repeat, strides);
}

struct VdeqInfo {
  VdeqInfo() = default;
  VdeqInfo(const float scales[16], const int16_t offsets[16], const bool signs[16]) {
    for (int i = 0; i < 16; ++i) {
      vdeqScale[i] = scales[i];
      vdeqOffset[i] = offsets[i];
      vdeqSignMode[i] = signs[i];
    }
  }
  float vdeqScale[16] = {};
  int16_t vdeqOffset[16] = {};
  bool vdeqSignMode[16] = {};
};

inline void SetDeqScale(half scale, AICSIM_SITE) {
  lowering::issue(site, "set_deqscale", {scale.val});
}
inline void SetDeqScale(float scale, int16_t offset, bool signMode, AICSIM_SITE) {
  lowering::issue(site, "set_deqscale", {lowering::quantisation_word(scale, offset, signMode)});
}
template <class T>
void SetDeqScale(const LocalTensor<T>& table, const VdeqInfo& info, AICSIM_SITE) {
  for (int i = 0; i < 16; ++i) {
    lowering::store_element(
        site, table, i,
        lowering::quantisation_word(info.vdeqScale[i], info.vdeqOffset[i], info.vdeqSignMode[i]));
  }
  lowering::order(site, {lowering::Unit::S, lowering::Unit::V});
  lowering::issue(site, "set_deqscale", {table.local().address / ONE_BLK_SIZE});
}

template <class T, class U, bool kIsVector = true, bool kHighHalf = true>
void CastDeq(const LocalTensor<T>& dst, const LocalTensor<U>& src, uint32_t count, AICSIM_SITE) {
  lowering::issue_vector(
      site, sizeof(U) == 4 ? "vconv_deq" : lowering::dequantisation(kIsVector, kHighHalf),
      lowering::counted(count), {dst, src});
}
template <class T, class U, bool kSetMask = true, bool kIsVector = true, bool kHighHalf = true>
void CastDeq(const LocalTensor<T>& dst, const LocalTensor<U>& src, lowering::Mask mask,
             uint8_t repeat, const UnaryRepeatParams& strides, AICSIM_SITE) {
  lowering::unary(site,
                  sizeof(U) == 4 ? "vconv_deq" : lowering::dequantisation(kIsVector, kHighHalf),
                  mask.if_set(kSetMask), dst, src, repeat, strides);
}

}  // namespace AscendC
