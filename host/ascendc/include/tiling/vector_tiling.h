// Public header. How much `tmp` the high-level vector calls can use, and their tilings. The sizes
// are those of aicsim's calls, not the vendor's.
#pragma once

#include <graph/types.h>
#include <tiling/tiling_structs.h>

#include <algorithm>
#include <cstdint>

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

namespace tmp_sizes {

// An element-wise call works on 128 elements or more at a time, in so many arrays of float.
inline void of_elements(int64_t elements, uint32_t arrays, uint32_t& most, uint32_t& least) {
  constexpr int64_t kGranule = 128;
  least = static_cast<uint32_t>(kGranule * sizeof(float) * arrays);
  most = least * static_cast<uint32_t>(std::max<int64_t>(1, (elements + kGranule - 1) / kGranule));
}

struct Matrix {
  Matrix(const ge::Shape& shape, uint32_t elementBytes) {
    const size_t axes = shape.GetDimNum();
    length = axes == 0 ? 0 : static_cast<uint32_t>(shape.GetDim(axes - 1));
    rows = length == 0 ? 0 : static_cast<uint32_t>(shape.GetShapeSize() / length);
    const uint32_t per_block = 32 / std::max(elementBytes, 1U);
    pitch = (length + per_block - 1) / per_block * per_block;
  }

  // For so many rows at a time of a call that keeps `copies` of each in float.
  uint32_t room(uint32_t at_once, uint32_t copies) const {
    const uint32_t partial_results = 2 * 256 * ((length + 4095) / 4096);
    return 2048 + at_once * (copies * pitch * 4 + partial_results + 132);
  }

  uint32_t rows;
  uint32_t length;
  uint32_t pitch;
};

}  // namespace tmp_sizes

#define AICSIM_TMP_SIZE(Name, arrays)                                                             \
  inline void Get##Name##MaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool /*reuse*/, \
                                       uint32_t& most, uint32_t& least) {                         \
    tmp_sizes::of_elements(shape.GetShapeSize(), (arrays) + (typeSize < 4), most, least);         \
  }                                                                                               \
  inline void Get##Name##MaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t& most, \
                                       uint32_t& least, bool reuse = false) {                     \
    Get##Name##MaxMinTmpSize(shape, typeSize, reuse, most, least);                                \
  }                                                                                               \
  inline void Get##Name##TmpBufferFactorSize(uint32_t typeSize, uint32_t& copies,                 \
                                             uint32_t& extraBytes) {                              \
    copies = ((arrays) + (typeSize < 4)) * (typeSize < 4 ? 2 : 1);                                \
    extraBytes = 0;                                                                               \
  }
AICSIM_TMP_SIZE(Sigmoid, 1)
AICSIM_TMP_SIZE(Tanh, 1)
AICSIM_TMP_SIZE(Gelu, 1)
AICSIM_TMP_SIZE(Sin, 3)
AICSIM_TMP_SIZE(Cos, 3)
AICSIM_TMP_SIZE(Tan, 4)
AICSIM_TMP_SIZE(Asin, 3)
AICSIM_TMP_SIZE(Acos, 3)
AICSIM_TMP_SIZE(Atan, 3)
AICSIM_TMP_SIZE(Sinh, 2)
AICSIM_TMP_SIZE(Cosh, 2)
AICSIM_TMP_SIZE(Asinh, 2)
AICSIM_TMP_SIZE(Acosh, 1)
AICSIM_TMP_SIZE(Atanh, 1)
AICSIM_TMP_SIZE(Erf, 3)
AICSIM_TMP_SIZE(Erfc, 3)
AICSIM_TMP_SIZE(Exp, 0)
AICSIM_TMP_SIZE(Log, 0)
AICSIM_TMP_SIZE(Log2, 0)
AICSIM_TMP_SIZE(Log10, 0)
AICSIM_TMP_SIZE(Floor, 0)
AICSIM_TMP_SIZE(Ceil, 0)
AICSIM_TMP_SIZE(Round, 0)
AICSIM_TMP_SIZE(Trunc, 0)
AICSIM_TMP_SIZE(Frac, 1)
AICSIM_TMP_SIZE(Sign, 0)
AICSIM_TMP_SIZE(Clamp, 0)
AICSIM_TMP_SIZE(Axpy, 0)
AICSIM_TMP_SIZE(Fmod, 2)
AICSIM_TMP_SIZE(Xor, 0)
AICSIM_TMP_SIZE(SwiGLU, 2)
AICSIM_TMP_SIZE(GeGLU, 2)
AICSIM_TMP_SIZE(ReGlu, 2)
AICSIM_TMP_SIZE(AscendQuant, 2)
AICSIM_TMP_SIZE(AscendDequant, 2)
#undef AICSIM_TMP_SIZE

// These two take no `tmp`, and work in the UB that the kernel leaves free.
inline void GetSwishTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reuse, uint32_t& most,
                            uint32_t& least) {
  GetSigmoidMaxMinTmpSize(shape, typeSize, reuse, most, least);
}
inline void GetSiluTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reuse, uint32_t& most,
                           uint32_t& least) {
  GetSwishTmpSize(shape, typeSize, reuse, most, least);
}
inline uint32_t GetGeluMaxTmpSize(const ge::Shape& shape, uint32_t typeSize) {
  uint32_t most = 0, least = 0;
  GetGeluMaxMinTmpSize(shape, typeSize, most, least);
  return most;
}
inline uint32_t GetGeluMinTmpSize(const ge::Shape&, uint32_t typeSize) {
  return GetGeluMaxTmpSize(ge::Shape(), typeSize);
}
inline void GetPowerMaxMinTmpSize(const ge::Shape& base, const ge::Shape& exponent, bool /*isInt*/,
                                  uint32_t /*typeSize*/, bool /*reuse*/, uint32_t& most,
                                  uint32_t& least) {
  tmp_sizes::of_elements(std::max(base.GetShapeSize(), exponent.GetShapeSize()), 6, most, least);
}
template <class Platform>
void GetBroadCastMaxMinTmpSize(const Platform&, const ge::Shape& src, const ge::Shape& dst,
                               uint32_t typeSize, bool /*reuse*/, uint32_t& most, uint32_t& least) {
  const int64_t widened = typeSize == 1 ? 2 * (src.GetShapeSize() + dst.GetShapeSize()) + 64 : 0;
  most = least = static_cast<uint32_t>(4096 + widened);
}
inline void GetSumMaxMinTmpSize(uint32_t n, uint32_t typeSize, bool /*reuse*/, uint32_t& most,
                                uint32_t& least) {
  most = least = tmp_sizes::Matrix(ge::Shape(std::vector<int64_t>{n}), typeSize).room(1, 0);
}
inline void GetMeanMaxMinTmpSize(uint32_t n, uint32_t typeSize, uint32_t sumSize, bool /*reuse*/,
                                 uint32_t& most, uint32_t& least) {
  most = least =
      tmp_sizes::Matrix(ge::Shape(std::vector<int64_t>{n}), typeSize).room(1, sumSize > typeSize);
}

enum class ReducePattern { AR, RA };

#define AICSIM_REDUCTION_SIZE(Name)                                                              \
  inline void Get##Name##MaxMinTmpSize(const ge::Shape& shape, ge::DataType type, ReducePattern, \
                                       bool /*isPadded*/, bool /*reuse*/, uint32_t& most,        \
                                       uint32_t& least) {                                        \
    const tmp_sizes::Matrix matrix(shape, type == ge::DT_FLOAT16 ? 2 : 4);                       \
    most = matrix.room(matrix.rows, 0);                                                          \
    least = matrix.room(1, 0);                                                                   \
  }
AICSIM_REDUCTION_SIZE(ReduceSum)
AICSIM_REDUCTION_SIZE(ReduceMean)
AICSIM_REDUCTION_SIZE(ReduceMax)
AICSIM_REDUCTION_SIZE(ReduceMin)
#undef AICSIM_REDUCTION_SIZE

// It works on 256 elements or more at a time, with a copy of their mask and a bit for each.
#define AICSIM_SELECT_SIZE(Name)                                                                   \
  inline void Get##Name##MaxMinTmpSize(const ge::Shape&, const ge::Shape&, uint32_t /*typeSize*/,  \
                                       const ge::Shape& mask, uint32_t maskSize, bool /*reuse*/,   \
                                       uint32_t& most, uint32_t& least) {                          \
    least = 256 * std::max(maskSize, 2U) + 32;                                                     \
    most = least * static_cast<uint32_t>(std::max<int64_t>(1, (mask.GetShapeSize() + 255) / 256)); \
  }
AICSIM_SELECT_SIZE(SelectWithBytesMask)
AICSIM_SELECT_SIZE(Select)
#undef AICSIM_SELECT_SIZE

inline void GetCumSumMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool isLastAxis,
                                   bool /*reuse*/, uint32_t& most, uint32_t& least) {
  const uint32_t columns = tmp_sizes::Matrix(shape, typeSize).pitch;
  const uint32_t column_bytes = !isLastAxis ? 8 : typeSize < 4 ? 388 : 260;
  least = 512 + 16 * column_bytes;
  most = 512 + std::min(columns + 16, 256U) * column_bytes;
}
template <class Platform>
bool GetTopKMaxMinTmpSize(const Platform&, int32_t inner, int32_t outter, bool /*reuse*/,
                          bool /*hasIndices*/, TopKMode mode, bool /*isLargest*/,
                          uint32_t /*typeSize*/, uint32_t& most, uint32_t& least) {
  const auto row = static_cast<uint32_t>(lowering::kTopKBytesPerElement * inner);
  const int32_t rows = mode == TopKMode::TOPK_NSMALL ? outter : 1;
  least = row * static_cast<uint32_t>(std::min(rows, 16));
  most = row * static_cast<uint32_t>(std::min(rows, 240));
  return inner > 0 && outter > 0;
}
template <class Platform>
bool TopKTilingFunc(const Platform& platform, int32_t inner, int32_t outter, int32_t k,
                    uint32_t typeSize, bool hasIndices, TopKMode mode, bool isLargest,
                    tiling::TopkTiling& result) {
  uint32_t most = 0, least = 0;
  const bool has_elements = GetTopKMaxMinTmpSize(platform, inner, outter, false, hasIndices, mode,
                                                 isLargest, typeSize, most, least);
  result = {static_cast<int32_t>(least / std::max(typeSize, 1U)), inner * outter};
  return has_elements && k > 0 && k <= inner;
}

// SoftMax and its kin. What follows the element size makes no difference to the sizes.

#define AICSIM_SOFTMAX_SIZES(Name, copies)                                                \
  template <class... Options>                                                             \
  uint32_t Get##Name##MinTmpSize(const ge::Shape& shape, uint32_t typeSize, Options...) { \
    return tmp_sizes::Matrix(shape, typeSize).room(1, copies);                            \
  }                                                                                       \
  template <class... Options>                                                             \
  uint32_t Get##Name##MaxTmpSize(const ge::Shape& shape, uint32_t typeSize, Options...) { \
    const tmp_sizes::Matrix matrix(shape, typeSize);                                      \
    return matrix.room(matrix.rows, copies);                                              \
  }
AICSIM_SOFTMAX_SIZES(SoftMax, typeSize < 4)
AICSIM_SOFTMAX_SIZES(SoftMaxFlashV2, typeSize < 4)
AICSIM_SOFTMAX_SIZES(SoftMaxGrad, typeSize < 4 ? 3 : 1)
#undef AICSIM_SOFTMAX_SIZES

inline void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t /*tmpBytes*/,
                              tiling::SoftMaxTiling& result) {
  const tmp_sizes::Matrix matrix(shape, typeSize);
  result = {};
  result.srcM = result.splitM = result.outMaxM = result.reduceM = matrix.rows;
  result.srcK = result.splitK = matrix.length;
  result.srcSize = result.splitSize = matrix.rows * matrix.length;
  result.outMaxK = result.reduceK = 32 / std::max(typeSize, 1U);
  result.outMaxSize = result.reduceSize = matrix.rows * result.outMaxK;
  result.rangeM = 1;
}
inline void SoftMaxFlashV2TilingFunc(const ge::Shape& shape, uint32_t typeSize,
                                     uint32_t /*statisticSize*/, uint32_t tmpBytes,
                                     tiling::SoftMaxTiling& result, bool = false, bool = false,
                                     bool = false) {
  SoftMaxTilingFunc(shape, typeSize, tmpBytes, result);
}
inline void SoftMaxGradTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t tmpBytes,
                                  tiling::SoftMaxTiling& result, bool = false) {
  SoftMaxTilingFunc(shape, typeSize, tmpBytes, result);
}
template <class Tiling>
bool IsBasicBlockInSoftMax(const Tiling& tiling, uint32_t = 2) {
  return tiling.splitK % 64 == 0 && tiling.splitK < 2048 && tiling.splitM % 8 == 0;
}

// LayerNorm and RmsNorm, over the last axis of [B, S, H].

inline void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool /*reuse*/,
                                      uint32_t& most, uint32_t& least) {
  const tmp_sizes::Matrix matrix(shape, typeSize);
  most = matrix.room(matrix.rows, typeSize < 4 ? 2 : 1);
  least = matrix.room(1, typeSize < 4 ? 2 : 1);
}
inline bool GetRmsNormMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t& most,
                                    uint32_t& least, bool = false) {
  GetLayerNormMaxMinTmpSize(shape, typeSize, false, most, least);
  return true;
}

namespace tmp_sizes {

template <class Tiling>
void describe_rows(const ge::Shape& shape, uint32_t typeSize, Tiling& result) {
  const Matrix matrix(shape, typeSize);
  result = {};
  result.bLength = shape.GetDimNum() < 3 ? 1 : static_cast<uint32_t>(shape.GetDim(0));
  result.sLength = matrix.rows / std::max(result.bLength, 1U);
  result.hLength = matrix.pitch;
  result.originalHLength = matrix.length;
  result.loopRound = 1;
}

}  // namespace tmp_sizes

inline void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t /*tmpBytes*/,
                                     uint32_t typeSize, bool /*reuse*/,
                                     tiling::LayerNormTiling& result) {
  tmp_sizes::describe_rows(shape, typeSize, result);
  // A fourth axis is the length of H before padding.
  if (shape.GetDimNum() == 4) {
    result.sLength = static_cast<uint32_t>(shape.GetDim(1));
    result.hLength = static_cast<uint32_t>(shape.GetDim(2));
  }
  result.meanVarSize = result.bLength * result.sLength;
  result.inputXSize = result.meanVarSize * result.hLength;
  result.lastDimValueBack = 1.0F / static_cast<float>(result.originalHLength);
}
inline void GetLayerNormNDTillingInfo(const ge::Shape& shape, uint32_t tmpBytes, uint32_t typeSize,
                                      bool reuse, tiling::LayerNormTiling& result) {
  GetLayerNormNDTilingInfo(shape, tmpBytes, typeSize, reuse, result);
}
inline bool GetRmsNormTilingInfo(const ge::Shape& shape, const ge::Shape& unpadded,
                                 uint32_t /*tmpBytes*/, uint32_t typeSize,
                                 tiling::RmsNormTiling& result, bool = false) {
  tmp_sizes::describe_rows(shape, typeSize, result);
  result.originalHLength = tmp_sizes::Matrix(unpadded, typeSize).length;
  result.reciprocalOfHLength = 1.0F / static_cast<float>(result.originalHLength);
  return true;
}

}  // namespace AscendC
