// Public header. DataCopy, DataCopyPad, and filling GM.
#pragma once

#include <ascend_c/elementwise.h>

namespace AscendC {

struct DataCopyParams {
  constexpr DataCopyParams() : srcStride(0), dstStride(0) {}
  constexpr DataCopyParams(uint16_t count, uint16_t length, uint16_t src, uint16_t dst)
      : blockCount(count), blockLen(length), srcStride(src), dstStride(dst) {}

  uint16_t blockCount = 1;
  uint16_t blockLen = 0;
  union {
    uint16_t srcStride;
    uint16_t srcGap;
  };
  union {
    uint16_t dstStride;
    uint16_t dstGap;
  };
};

struct DataCopyExtParams {
  constexpr DataCopyExtParams() = default;
  constexpr DataCopyExtParams(uint16_t count, uint32_t length, uint32_t src, uint32_t dst,
                              uint32_t reserved)
      : blockCount(count), blockLen(length), srcStride(src), dstStride(dst), rsv(reserved) {}

  uint16_t blockCount = 1;
  uint32_t blockLen = 0;
  uint32_t srcStride = 0;
  uint32_t dstStride = 0;
  uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
  constexpr DataCopyPadExtParams() = default;
  constexpr DataCopyPadExtParams(bool pads, uint8_t left, uint8_t right, T value)
      : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}

  bool isPad = false;
  uint8_t leftPadding = 0;
  uint8_t rightPadding = 0;
  T paddingValue = T();
};

struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

struct Nd2NzParams {
  constexpr Nd2NzParams() = default;
  constexpr Nd2NzParams(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t srcMatrix,
                        uint16_t srcRow, uint16_t dstC0, uint16_t dstRow, uint16_t dstMatrix)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(srcMatrix),
        srcDValue(srcRow),
        dstNzC0Stride(dstC0),
        dstNzNStride(dstRow),
        dstNzMatrixStride(dstMatrix) {}

  uint16_t ndNum = 0;
  uint16_t nValue = 0;
  uint16_t dValue = 0;
  uint16_t srcNdMatrixStride = 0;
  uint16_t srcDValue = 0;
  uint16_t dstNzC0Stride = 0;
  uint16_t dstNzNStride = 0;
  uint16_t dstNzMatrixStride = 0;
};

struct Nz2NdParamsFull {
  constexpr Nz2NdParamsFull() = default;
  constexpr Nz2NdParamsFull(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t srcMatrix,
                            uint16_t srcGroup, uint16_t dstRow, uint16_t dstMatrix)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(srcMatrix),
        srcNStride(srcGroup),
        dstDValue(dstRow),
        dstNdMatrixStride(dstMatrix) {}

  uint16_t ndNum = 1;
  uint16_t nValue = 0;
  uint16_t dValue = 0;
  uint16_t srcNdMatrixStride = 1;  // in fractals of 16 x 16
  uint16_t srcNStride = 0;         // in rows of 16
  uint16_t dstDValue = 0;
  uint16_t dstNdMatrixStride = 1;
};

// Along one axis, slices from `startIndex` to `endIndex`, `stride` elements apart. Those of the
// last axis are `burstLen` blocks long, and the others one element.
struct SliceInfo {
  constexpr SliceInfo() = default;
  constexpr SliceInfo(uint32_t start, uint32_t end, uint32_t gap, uint32_t length,
                      uint32_t size = 0)
      : startIndex(start), endIndex(end), stride(gap), burstLen(length), shapeValue(size) {}

  uint32_t startIndex = 0;
  uint32_t endIndex = ONE_BLK_SIZE - 1;
  uint32_t stride = 0;
  uint32_t burstLen = ONE_BLK_SIZE;
  uint32_t shapeValue = 0;  // the axis's size, if the tensor has no ShapeInfo
};

enum class BlockMode : uint8_t { BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR };
enum class DeqScale : uint8_t { DEQ_NONE, DEQ };

struct DataCopyEnhancedParams {
  BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
  DeqScale deqScale = DeqScale::DEQ_NONE;
  uint64_t deqValue = 0;
  uint8_t sidStoreMode = 0;
  bool isRelu = false;
};

struct CopyRepeatParams {
  constexpr CopyRepeatParams() = default;
  constexpr CopyRepeatParams(uint16_t dstBlk, uint16_t srcBlk, uint16_t dstRep, uint16_t srcRep)
      : dstStride(dstBlk), srcStride(srcBlk), dstRepeatSize(dstRep), srcRepeatSize(srcRep) {}

  uint16_t dstStride = 1;
  uint16_t srcStride = 1;
  uint16_t dstRepeatSize = 8;
  uint16_t srcRepeatSize = 8;
};

namespace lowering {

// The tensors' memories choose the instruction.
inline void copy_blocks(Site site, Operand dst, Operand src, const DataCopyParams& bursts,
                        bool widens = false) {
  const auto copy = [&](const char* mnemonic) {
    issue(site, mnemonic,
          {dst, src, bursts.blockCount, bursts.blockLen, bursts.srcStride, bursts.dstStride});
  };
  if (src.memory == Memory::Pointer) {
    return copy(dst.memory == Memory::L1 ? "copy_gm_to_cbuf" : "copy_gm_to_ubuf");
  }
  if (dst.memory == Memory::Pointer) {
    return copy(src.memory == Memory::L1 ? "copy_cbuf_to_gm" : "copy_ubuf_to_gm");
  }
  if (dst.memory == Memory::BT) {
    return issue(
        site, "copy_cbuf_to_bt",
        {dst, src, bursts.blockCount, bursts.blockLen, bursts.srcStride, bursts.dstStride, widens});
  }
  if (dst.memory == Memory::FB) return copy("copy_cbuf_to_fbuf");
  if (dst.memory != Memory::L1 && src.memory != Memory::L1) return copy("copy_ubuf_to_ubuf");
  if (!has(Memory::UB) || !has(Memory::L1)) {
    fail(site, "illegal", "this chip has no path between UB and L1: go by way of GM");
  }
  copy(dst.memory == Memory::L1 ? "copy_ubuf_to_cbuf" : "copy_cbuf_to_ubuf");
}

inline void copy_bytes(Site site, Operand dst, Operand src, int64_t bytes, bool widens = false) {
  const int unit = dst.memory == Memory::BT ? 64 : dst.memory == Memory::FB ? 128 : ONE_BLK_SIZE;
  const int64_t length = unit == ONE_BLK_SIZE ? bytes / unit : pieces(bytes, unit);
  if (length > UINT16_MAX)
    fail(site, "out_of_bounds", "DataCopy's count is more than any buffer holds");
  if (length * unit < bytes) {
    warn(site, "misaligned",
         "DataCopy moves whole blocks of 32 bytes, and leaves out the end of this count; "
         "DataCopyPad moves any number of bytes");
  }
  copy_blocks(site, dst, src, {1, static_cast<uint16_t>(length), 0, 0}, widens);
}

// Wider elements move as several of 32 bits.
template <class T>
constexpr Type kCopied = sizeof(T) == 1   ? Type::U8
                         : sizeof(T) == 2 ? Type::U16
                                          : Type::U32;
template <class T>
constexpr int kCopiedParts = (sizeof(T) + 3) / 4;

template <class T, class Bursts, class Pads>
void load_padded(Site site, Operand dst, Operand src, const Bursts& bursts, const Pads& pads) {
  if (pads.isPad) issue(site, "set_mov_pad_val", {bits_of(pads.paddingValue) & UINT32_MAX});
  issue(site, {"copy_gm_to_ubuf_align", kCopied<T>},
        {dst, src, bursts.blockCount, bursts.blockLen, pads.leftPadding * kCopiedParts<T>,
         pads.rightPadding * kCopiedParts<T>, bursts.srcStride, bursts.dstStride});
}

template <class T, class Bursts>
void store_exactly(Site site, Operand dst, Operand src, const Bursts& bursts) {
  issue(site, {"copy_ubuf_to_gm_align", kCopied<T>},
        {dst, src, bursts.blockCount, bursts.blockLen, 0, 0, bursts.srcStride, bursts.dstStride});
}

}  // namespace lowering

// As on the device, a count of int4b_t is one of bytes here, though elsewhere it is of nibbles.
template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count, AICSIM_SITE) {
  lowering::copy_bytes(site, dst, src, count * int64_t{sizeof(T)});
}
template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, AICSIM_SITE) {
  lowering::copy_bytes(site, dst, src, count * int64_t{sizeof(T)});
}
template <class T, class U = T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, uint32_t count, AICSIM_SITE) {
  lowering::copy_bytes(site, dst, src, count * int64_t{sizeof(U)}, sizeof(T) > sizeof(U));
}

template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& bursts,
              AICSIM_SITE) {
  lowering::copy_blocks(site, dst, src, bursts);
}
template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& bursts,
              AICSIM_SITE) {
  lowering::copy_blocks(site, dst, src, bursts);
}
template <class T, class U = T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& bursts,
              AICSIM_SITE) {
  lowering::copy_blocks(site, dst, src, bursts, sizeof(T) > sizeof(U));
}

// The last parameter counts only between L0C and UB, on coupled cores.
template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& bursts,
              const DataCopyEnhancedParams&, AICSIM_SITE) {
  lowering::copy_blocks(site, dst, src, bursts);
}
template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& bursts,
              const DataCopyEnhancedParams&, AICSIM_SITE) {
  lowering::copy_blocks(site, dst, src, bursts);
}
template <class T, class U = T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& bursts,
              const DataCopyEnhancedParams& options, AICSIM_SITE) {
  using lowering::Memory;
  const bool drains = src.local().memory == Memory::L0C;
  if (!drains && dst.local().memory != Memory::L0C) return DataCopy(dst, src, bursts, site);
  if (!lowering::has(Memory::UB) || !lowering::has(Memory::L0C)) {
    lowering::fail(site, "illegal", "this chip has no path between L0C and UB: use Fixpipe");
  }
  if (options.blockMode != BlockMode::BLOCK_MODE_MATRIX) {
    lowering::fail(site, "illegal", "a copy to or from L0C needs BLOCK_MODE_MATRIX");
  }
  if (!drains) {
    return lowering::issue(
        site, {"copy_matrix_ubuf_to_cc", lowering::kType<U>, lowering::kType<T>},
        {dst, src, bursts.blockCount, bursts.blockLen, bursts.srcStride, bursts.dstStride});
  }
  if (options.deqScale == DeqScale::DEQ) lowering::issue(site, "set_deqscale", {options.deqValue});
  lowering::issue(site, {"copy_matrix_cc_to_ubuf", lowering::kType<U>, lowering::kType<T>},
                  {dst, src, bursts.blockCount, bursts.blockLen, bursts.srcStride, bursts.dstStride,
                   options.isRelu});
}

template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& layout,
              AICSIM_SITE) {
  if (layout.ndNum == 0 || layout.nValue == 0 || layout.dValue == 0) return;
  if (dst.local().memory != lowering::Memory::UB) {
    return lowering::issue(
        site, {"copy_gm_to_cbuf_multi_nd2nz", lowering::kCopied<T>},
        {dst, src, layout.ndNum, layout.nValue, layout.dValue, layout.srcNdMatrixStride,
         layout.srcDValue, layout.dstNzC0Stride + (layout.dstNzC0Stride == 0),
         layout.dstNzNStride + (layout.dstNzNStride == 0), layout.dstNzMatrixStride});
  }
  constexpr int kC0 = lowering::kPerBlock<T>;
  for (int matrix = 0; matrix < layout.ndNum; ++matrix) {
    for (int column = 0; column < layout.dValue; column += kC0) {
      const auto width = static_cast<uint32_t>(lowering::smaller(kC0, layout.dValue - column));
      lowering::load_padded<T>(
          site, dst[matrix * layout.dstNzMatrixStride + column * layout.dstNzC0Stride],
          src[matrix * layout.srcNdMatrixStride + column],
          DataCopyExtParams(layout.nValue, width * sizeof(T),
                            (layout.srcDValue - width) * sizeof(T), layout.dstNzNStride - 1U, 0),
          DataCopyPadParams(width < kC0, 0, static_cast<uint8_t>(kC0 - width), 0));
    }
  }
}

template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& layout,
              AICSIM_SITE) {
  for (int matrix = 0; matrix < layout.ndNum; ++matrix) {
    for (int column = 0; column < layout.dValue; column += BLOCK_CUBE) {
      const auto bytes =
          static_cast<uint32_t>(lowering::smaller(BLOCK_CUBE, layout.dValue - column) * sizeof(T));
      lowering::store_exactly<T>(
          site, dst[matrix * layout.dstNdMatrixStride + column],
          src[matrix * layout.srcNdMatrixStride * CUBE_MAX_SIZE + column * layout.srcNStride],
          DataCopyExtParams(layout.nValue, bytes, (BLOCK_CUBE * sizeof(T) - bytes) / ONE_BLK_SIZE,
                            layout.dstDValue * sizeof(T) - bytes, 0));
    }
  }
}

namespace lowering {

// The innermost axis comes first, in the slices and in the shapes.
template <class T, class Dst, class Src>
void copy_slices(Site site, const Dst& dst, const Src& src, const SliceInfo* to,
                 const SliceInfo* from, uint32_t axes) {
  const uint32_t axis = axes - 1;
  const uint32_t length = axis == 0 ? from[0].burstLen * kPerBlock<T> : 1;
  const uint32_t count = (from[axis].endIndex - from[axis].startIndex + 1 + from[axis].stride) /
                         (length + from[axis].stride);
  if (axis == 0) {
    constexpr bool kLoads = std::is_same_v<Src, GlobalTensor<T>>;
    const DataCopyExtParams bursts(static_cast<uint16_t>(count), length * sizeof(T),
                                   from->stride * sizeof(T) / (kLoads ? 1 : ONE_BLK_SIZE),
                                   to->stride * sizeof(T) / (kLoads ? ONE_BLK_SIZE : 1), 0);
    return kLoads ? load_padded<T>(site, dst[to->startIndex], src[from->startIndex], bursts,
                                   DataCopyPadParams())
                  : store_exactly<T>(site, dst[to->startIndex], src[from->startIndex], bursts);
  }
  const auto offset = [axis](const ShapeInfo& shape, const SliceInfo* slices, uint32_t slice) {
    uint32_t elements = slices[axis].startIndex + slice * (1 + slices[axis].stride);
    for (uint32_t i = 0; i < axis; ++i) {
      elements *= slices[i].shapeValue != 0 ? slices[i].shapeValue : shape.shape[i];
    }
    return elements;
  };
  for (uint32_t i = 0; i < count; ++i) {
    copy_slices<T>(site, dst[offset(dst.GetShapeInfo(), to, i)],
                   src[offset(src.GetShapeInfo(), from, i)], to, from, axis);
  }
}

}  // namespace lowering

template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo dstSlices[],
              const SliceInfo srcSlices[], uint32_t axes = 1, AICSIM_SITE) {
  lowering::copy_slices<T>(site, dst, src, dstSlices, srcSlices, axes);
}
template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo dstSlices[],
              const SliceInfo srcSlices[], uint32_t axes = 1, AICSIM_SITE) {
  lowering::copy_slices<T>(site, dst, src, dstSlices, srcSlices, axes);
}

template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyExtParams& bursts,
                 const DataCopyPadExtParams<lowering::Given<T>>& pads, AICSIM_SITE) {
  lowering::load_padded<T>(site, dst, src, bursts, pads);
}
template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyParams& bursts, const DataCopyPadParams& pads, AICSIM_SITE) {
  lowering::load_padded<T>(site, dst, src, bursts, pads);
}
template <class T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyExtParams& bursts, AICSIM_SITE) {
  lowering::store_exactly<T>(site, dst, src, bursts);
}
template <class T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyParams& bursts, AICSIM_SITE) {
  lowering::store_exactly<T>(site, dst, src, bursts);
}
template <class T, TPosition = TPosition::MAX>
void SetPadValue(T value, AICSIM_SITE) {
  lowering::issue(site, "set_mov_pad_val", {lowering::bits_of(value) & UINT32_MAX});
}

template <class T, bool kSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, lowering::Mask mask, uint8_t repeat,
          const CopyRepeatParams& strides, AICSIM_SITE) {
  lowering::issue_vector(site, {"vcopy", lowering::kType<T>}, mask.if_set(kSetMask),
                         {dst, src, repeat, strides.dstStride, strides.srcStride,
                          strides.dstRepeatSize, strides.srcRepeatSize});
}
template <class T, bool kSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, AICSIM_SITE) {
  lowering::issue_vector(site, {"vcopy", lowering::kType<T>}, lowering::counted(count, kSetMask),
                         {dst, src});
}

// These fill GM from the UB that the kernel has not reserved.

template <class T>
void InitOutput(const GlobalTensor<T>& dst, uint64_t count, lowering::Given<T> value = T(),
                AICSIM_SITE) {
  using namespace lowering;
  constexpr int64_t kMostBytes = 32768;
  if (!has(Memory::UB) || count == 0) return;
  const Composite composite;
  Local room = unreserved(Memory::UB);
  if (room.bytes < ONE_REPEAT_BYTE_SIZE) room = scratch(site);
  room.bytes -= room.bytes % ONE_REPEAT_BYTE_SIZE;
  const int64_t total = bytes_in<T>(static_cast<int64_t>(count));
  const int64_t piece = smaller(smaller(room.bytes, kMostBytes), padded(total, ONE_BLK_SIZE));
  uint64_t bits = bits_of(value);
  for (size_t filled = sizeof(T); filled < sizeof bits; filled *= 2) bits |= bits << 8 * filled;
  issue_vector(site, {"vector_dup", Type::U32}, counted(piece / 4), {room, bits & UINT32_MAX});
  if (bits >> 32 != (bits & UINT32_MAX)) {
    constexpr Lanes kHighWords{Lanes::Form::Bits, 0xAAAAAAAAAAAAAAAA};
    issue_vector(site, {"vector_dup", Type::U32}, kHighWords,
                 {room, bits >> 32, pieces(piece, ONE_REPEAT_BYTE_SIZE)});
    ResetMask(site);
  }
  order(site, {Unit::V, Unit::MTE3});
  for (int64_t done = 0; done < total; done += piece) {
    store_exactly<uint8_t>(
        site, dst[elements_in<T>(done)], room,
        DataCopyExtParams(1, static_cast<uint32_t>(smaller(piece, total - done)), 0, 0, 0));
  }
  order(site, {Unit::MTE3, Unit::V});
}
template <class T>
void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t count, lowering::Given<T> value,
                      AICSIM_SITE) {
  InitOutput(dst, count, value, site);
  if (lowering::has(lowering::Memory::UB)) {
    lowering::order(site, {lowering::Unit::MTE3, lowering::Unit::S});
  }
}
template <class T>
void Fill(const GlobalTensor<T>& dst, uint64_t count, lowering::Given<T> value, AICSIM_SITE) {
  InitGlobalMemory(dst, count, value, site);
}

}  // namespace AscendC
