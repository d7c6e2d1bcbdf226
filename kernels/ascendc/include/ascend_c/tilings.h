// Public header. The structs that a host program fills in for the high-level calls. Kernels copy
// them word by word, so every field stays, whether or not a call reads it.
#pragma once

#include <stdint.h>

// clang-format off
#define AICSIM_CUBE_TILING_FIELDS(F)                                                              \
  F(int32_t, usedCoreNum) F(int32_t, M) F(int32_t, N) F(int32_t, Ka) F(int32_t, Kb)               \
  F(int32_t, singleCoreM) F(int32_t, singleCoreN) F(int32_t, singleCoreK) F(int32_t, baseM)       \
  F(int32_t, baseN) F(int32_t, baseK) F(int32_t, depthA1) F(int32_t, depthB1) F(int32_t, stepM)   \
  F(int32_t, stepN) F(int32_t, isBias) F(int32_t, transLength) F(int32_t, iterateOrder)           \
  F(int32_t, shareMode) F(int32_t, shareL1Size) F(int32_t, shareL0CSize) F(int32_t, shareUbSize)  \
  F(int32_t, batchM) F(int32_t, batchN) F(int32_t, singleBatchM) F(int32_t, singleBatchN)         \
  F(int32_t, stepKa) F(int32_t, stepKb) F(int32_t, depthAL1CacheUB) F(int32_t, depthBL1CacheUB)   \
  F(int32_t, dbL0A) F(int32_t, dbL0B) F(int32_t, dbL0C) F(int32_t, ALayoutInfoB)                  \
  F(int32_t, ALayoutInfoS) F(int32_t, ALayoutInfoN) F(int32_t, ALayoutInfoG)                      \
  F(int32_t, ALayoutInfoD) F(int32_t, BLayoutInfoB) F(int32_t, BLayoutInfoS)                      \
  F(int32_t, BLayoutInfoN) F(int32_t, BLayoutInfoG) F(int32_t, BLayoutInfoD)                      \
  F(int32_t, CLayoutInfoB) F(int32_t, CLayoutInfoS1) F(int32_t, CLayoutInfoN)                     \
  F(int32_t, CLayoutInfoG) F(int32_t, CLayoutInfoS2) F(int32_t, BatchNum) F(int32_t, mxTypePara)

#define AICSIM_SOFTMAX_TILING_FIELDS(F)                                                           \
  F(uint32_t, srcM) F(uint32_t, srcK) F(uint32_t, srcSize) F(uint32_t, outMaxM)                   \
  F(uint32_t, outMaxK) F(uint32_t, outMaxSize) F(uint32_t, splitM) F(uint32_t, splitK)            \
  F(uint32_t, splitSize) F(uint32_t, reduceM) F(uint32_t, reduceK) F(uint32_t, reduceSize)        \
  F(uint32_t, rangeM) F(uint32_t, tailM) F(uint32_t, tailSplitSize) F(uint32_t, tailReduceSize)

#define AICSIM_LAYER_NORM_TILING_FIELDS(F)                                                        \
  F(uint32_t, bLength) F(uint32_t, sLength) F(uint32_t, hLength) F(uint32_t, originalHLength)     \
  F(uint32_t, inputXSize) F(uint32_t, meanVarSize) F(uint32_t, numberOfTmpBuf)                    \
  F(uint32_t, meanTmpTensorPos) F(uint32_t, meanTmpTensorSize) F(uint32_t, varianceTmpTensorPos)  \
  F(uint32_t, varianceTmpTensorSize) F(uint32_t, tmpBufSize) F(uint32_t, oneTmpSize)              \
  F(uint32_t, firstTmpStartPos) F(uint32_t, secondTmpStartPos) F(uint32_t, thirdTmpStartPos)      \
  F(uint32_t, loopRound) F(uint32_t, inputRoundSize) F(uint32_t, inputTailSize)                   \
  F(uint32_t, inputTailPos) F(uint32_t, meanVarRoundSize) F(uint32_t, meanVarTailSize)            \
  F(uint32_t, meanVarTailPos) F(uint32_t, bshCurLength) F(uint32_t, bsCurLength)                  \
  F(float, lastDimValueBack)

#define AICSIM_RMS_NORM_TILING_FIELDS(F)                                                          \
  F(uint32_t, bLength) F(uint32_t, sLength) F(uint32_t, hLength) F(uint32_t, originalHLength)     \
  F(float, reciprocalOfHLength) F(uint32_t, mainBshLength) F(uint32_t, mainBsLength)              \
  F(uint32_t, mainBsLengthAlign) F(uint32_t, loopRound) F(uint32_t, inputTailPos)                 \
  F(uint32_t, tailBshLength) F(uint32_t, tailBsLength)

#define AICSIM_TOP_K_TILING_FIELDS(F)                                                             \
  F(int32_t, tmpLocalSize) F(int32_t, allDataSize) F(int32_t, innerDataSize)                      \
  F(uint32_t, sortRepeat) F(int32_t, mrgSortRepeat) F(int32_t, kAlignFourBytes)                   \
  F(int32_t, kAlignTwoBytes) F(int32_t, maskOffset) F(int32_t, maskVreducev2FourBytes)            \
  F(int32_t, maskVreducev2TwoBytes) F(int32_t, mrgSortSrc1offset) F(int32_t, mrgSortSrc2offset)   \
  F(int32_t, mrgSortSrc3offset) F(int32_t, mrgSortTwoQueueSrc1Offset)                             \
  F(int32_t, mrgFourQueueTailPara1) F(int32_t, mrgFourQueueTailPara2) F(int32_t, srcIndexOffset)  \
  F(uint32_t, copyUbToUbBlockCount) F(int32_t, topkMrgSrc1MaskSizeOffset)                         \
  F(int32_t, topkNSmallSrcIndexOffset) F(uint32_t, vreduceValMask0) F(uint32_t, vreduceValMask1)  \
  F(uint32_t, vreduceIdxMask0) F(uint32_t, vreduceIdxMask1) F(uint16_t, vreducehalfValMask0)      \
  F(uint16_t, vreducehalfValMask1) F(uint16_t, vreducehalfValMask2)                               \
  F(uint16_t, vreducehalfValMask3) F(uint16_t, vreducehalfValMask4)                               \
  F(uint16_t, vreducehalfValMask5) F(uint16_t, vreducehalfValMask6)                               \
  F(uint16_t, vreducehalfValMask7)
// clang-format on

#define AICSIM_EACH_TILING(Define)                          \
  Define(TCubeTiling, AICSIM_CUBE_TILING_FIELDS);           \
  Define(SoftMaxTiling, AICSIM_SOFTMAX_TILING_FIELDS);      \
  Define(LayerNormTiling, AICSIM_LAYER_NORM_TILING_FIELDS); \
  Define(RmsNormTiling, AICSIM_RMS_NORM_TILING_FIELDS);     \
  Define(TopkTiling, AICSIM_TOP_K_TILING_FIELDS)

namespace AscendC {

enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };

namespace lowering {
inline constexpr int64_t kTopKBytesPerElement = 20;  // of `tmp`: two records and an index
}

}  // namespace AscendC

namespace AscendC::tiling {

#define AICSIM_FIELD(Type, name) Type name = 0;
#define AICSIM_TILING(Name, fields) \
  struct Name {                     \
    fields(AICSIM_FIELD)            \
  }
AICSIM_EACH_TILING(AICSIM_TILING);
#undef AICSIM_TILING
#undef AICSIM_FIELD

}  // namespace AscendC::tiling
