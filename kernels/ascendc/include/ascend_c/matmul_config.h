// Public header. The types and options that a Matmul is declared with.
#pragma once

#include <ascend_c/tensors.h>
#include <kernel_tiling/kernel_tiling.h>

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
  ITERATE_MODE_NORMAL = 1,
  ITERATE_MODE_ALL = 2,
  ITERATE_MODE_BATCH = 4,
  ITERATE_MODE_N_BATCH = 8,
  ITERATE_MODE_DEFAULT = 255,
};

// Only the shapes, enUnitFlag and isBiasBatch count here. The rest choose among the vendor's
// schedules, which give the same values. Options that would change them are left out, so that a
// kernel with one does not compile.
struct MatmulConfig {
  uint32_t basicM = 0;
  uint32_t basicN = 0;
  uint32_t basicK = 0;
  uint32_t singleCoreM = 0;
  uint32_t singleCoreN = 0;
  uint32_t singleCoreK = 0;
  uint32_t stepM = 0;
  uint32_t stepN = 0;
  uint32_t doMTE2Preload = 0;
  bool doNorm = true;
  bool doBasicBlock = false;
  bool doMultiDataLoad = false;
  bool doIBShareNorm = false;
  bool doSpecialMDL = false;
  bool intrinsicsCheck = false;
  bool enVecND2NZ = false;
  bool enUnitFlag = true;
  bool isPerTensor = false;
  bool hasAntiQuantOffset = false;
  bool enableInit = true;
  bool enableEnd = true;
  bool enableGetTensorC = true;
  bool enableSetOrgShape = true;
  bool enableSetBias = true;
  bool enableSetTail = true;
  bool enableQuantVector = true;
  bool enableSetDefineData = true;
  bool enableReuse = true;
  bool enableUBReuse = false;
  bool enableL1CacheUB = false;
  bool enableDoubleCache = false;
  bool enableKdimReorderLoad = false;
  bool enableStaticPadZeros = false;
  bool isA2B2Shared = false;
  bool isCO1Shared = false;
  bool isNBatch = false;
  bool isBiasBatch = true;  // else one row of bias serves a whole batch
  uint8_t iterateMode = ITERATE_MODE_DEFAULT;
  BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1;
  IterateOrder iterateOrder = IterateOrder::UNDEF;
  ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
};

struct MatmulShapeParams {
  uint32_t singleCoreM;
  uint32_t singleCoreN;
  uint32_t singleCoreK;
  uint32_t basicM;
  uint32_t basicN;
  uint32_t basicK;
};
struct MatmulQuantParams {
  bool isPerTensor;
  bool hasAntiQuantOffset;
};
struct MatmulBatchParams {
  bool isNBatch;
  BatchMode batchMode;
  bool isBiasBatch = true;
};
struct MatmulFuncParams {
  bool intrinsicsCheck;
  bool enVecND2NZ;
  bool enableDoubleCache;
  bool enableL1CacheUB;
  uint32_t doMTE2Preload;
  IterateOrder iterateOrder;
  ScheduleType scheduleType;
  bool enableReuse = true;
  bool enableUBReuse;
};

namespace AscendC::lowering {

// With enUnitFlag as the option at `place` has it, if there are that many.
template <class... Options>
constexpr MatmulConfig with_unit_flag(bool otherwise, size_t place, Options... options) {
  const bool are_on[] = {(options != Options())..., false};
  MatmulConfig config;
  config.enUnitFlag = place < sizeof...(options) ? are_on[place] : otherwise;
  return config;
}

}  // namespace AscendC::lowering

template <class... Options>
constexpr MatmulConfig GetNormalConfig(Options... options) {
  return AscendC::lowering::with_unit_flag(true, 7, options...);
}
template <class... Options>
constexpr MatmulConfig GetMDLConfig(Options... options) {
  return AscendC::lowering::with_unit_flag(false, 6, options...);
}
template <class... Options>
constexpr MatmulConfig GetSpecialMDLConfig(Options...) {
  return GetMDLConfig();
}
template <class... Options>
constexpr MatmulConfig GetIBShareNormConfig(Options...) {
  return {};
}
template <class... Options>
constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK,
                                      Options...) {
  return {basicM, basicN, basicK};
}
template <MatmulConfigMode kMode, class... Options>
constexpr MatmulConfig GetMMConfig(const Options&... options) {
  MatmulConfig config;
  config.enUnitFlag =
      kMode != MatmulConfigMode::CONFIG_MDL && kMode != MatmulConfigMode::CONFIG_SPECIALMDL;
  [[maybe_unused]] const auto take = [&config](const auto& option) {
    if constexpr (std::is_same_v<decltype(option), const MatmulShapeParams&>) {
      config.basicM = option.basicM;
      config.basicN = option.basicN;
      config.basicK = option.basicK;
      config.singleCoreM = option.singleCoreM;
      config.singleCoreN = option.singleCoreN;
      config.singleCoreK = option.singleCoreK;
    } else if constexpr (std::is_same_v<decltype(option), const MatmulBatchParams&>) {
      config.isBiasBatch = option.isBiasBatch;
    }
  };
  (take(options), ...);
  return config;
}

inline constexpr MatmulConfig CFG_NORM;
inline constexpr MatmulConfig CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig CFG_IBSHARE_NORM;
inline constexpr MatmulConfig MM_CFG_BB{128, 128, 128};

// A tiling that is fixed at compile time. What is -1 comes from the one given at run time.
struct MatmulApiStaticTiling {
#define AICSIM_FIELD(Type, name) Type name = -1;
  AICSIM_CUBE_TILING_FIELDS(AICSIM_FIELD)
#undef AICSIM_FIELD
  MatmulConfig cfg;
};

namespace AscendC {

using ::CFG_MDL, ::CFG_NORM, ::CubeFormat, ::LayoutMode, ::MatmulApiStaticTiling, ::MatmulConfig;

template <TPosition kPosition, CubeFormat kFormat, class Element, bool kTransposes = false,
          LayoutMode kLayout = LayoutMode::NONE, bool kIsShared = false>
struct MatmulType {
  using T = Element;
  static constexpr TPosition pos = kPosition;
  static constexpr CubeFormat format = kFormat;
  static constexpr bool isTrans = kTransposes;
  static constexpr LayoutMode layout = kLayout;
  static constexpr bool ibShare = kIsShared;
};

// What a callback that stores a base tile of C is told of it.
struct DataCopyOutParams {
  uint8_t quantMode = 0;
  uint16_t cBurstNum = 0;  // groups of 16 columns
  uint16_t burstLen = 0;   // blocks in each
  uint16_t srcStride = 0;  // blocks that follow each, past its last whole fractal
  uint32_t dstStride = 0;  // as for Fixpipe
  uint16_t oriNSize = 0;   // columns; 0 for NZ
  bool enUnitFlag = false;
  uint64_t quantScalar = 0;
  int curM = 0;  // in base tiles
  int curN = 0;
};

namespace lowering {
using StoreCallback = void (*)(const void* gm, const LocalTensor<int8_t>& l0c, const void* params,
                               uint64_t userDefInfo, uint64_t selfDefineData);
using LoadCallback = void (*)(const LocalTensor<int8_t>& l1, const void* gm, int row, int column,
                              int rows, int columns, uint64_t userDefInfo, uint64_t selfDefineData);
}  // namespace lowering

// The kernel's own copies of a base tile, in place of the Matmul's.
template <lowering::StoreCallback kStoreC = nullptr, lowering::LoadCallback kLoadA = nullptr,
          lowering::LoadCallback kLoadB = nullptr>
struct MatmulCallBackFunc {
  static constexpr lowering::StoreCallback DataCopyOutPtr = kStoreC;
  static constexpr lowering::LoadCallback CopyA1Ptr = kLoadA;
  static constexpr lowering::LoadCallback CopyB1Ptr = kLoadB;
};

template <class, class, class, class>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t = 0) {
  const auto given = [](uint32_t size) { return size == 0 ? -1 : static_cast<int32_t>(size); };
  MatmulApiStaticTiling tiling;
  tiling.singleCoreM = given(config.singleCoreM);
  tiling.singleCoreN = given(config.singleCoreN);
  tiling.singleCoreK = given(config.singleCoreK);
  tiling.baseM = given(config.basicM);
  tiling.baseN = given(config.basicN);
  tiling.baseK = given(config.basicK);
  tiling.cfg = config;
  return tiling;
}

}  // namespace AscendC
