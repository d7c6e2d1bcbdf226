// Public header. Makes the TCubeTiling of a Matmul. It keeps what the caller fixes, and its other
// choices are its own, so they need not be the vendor's.
#pragma once

#include <tiling/platform/platform_ascendc.h>
#include <tiling/tiling_structs.h>

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>

namespace matmul_tiling {

enum class TPosition : int32_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  SPM,
  SHM = SPM,
  TSCM,
  MAX,
};
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class DataType : int32_t {
  DT_FLOAT = 0,
  DT_FLOAT16 = 1,
  DT_INT8 = 2,
  DT_INT32 = 3,
  DT_UINT8 = 4,
  DT_INT16 = 6,
  DT_UINT16 = 7,
  DT_UINT32 = 8,
  DT_INT64 = 9,
  DT_UINT64 = 10,
  DT_BF16 = 27,
  DT_UNDEFINED = 28,
  DT_INT4 = 29,
  DT_BFLOAT16 = 33,
  DT_MAX,
};
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32 };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT };

struct PlatformInfo {
  platform_ascendc::SocVersion socVersion;
  uint64_t l1Size = 0;
  uint64_t l0CSize = 0;
  uint64_t ubSize = 0;
  uint64_t l0ASize = 0;
  uint64_t l0BSize = 0;
};

struct MatmulConfigParams {
  MatmulConfigParams(int32_t type = 1, bool cachesUb = false,
                     ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                     MatrixTraverse order = MatrixTraverse::NOSET, bool convertsInUb = false)
      : mmConfigType(type),
        enableL1CacheUB(cachesUb),
        scheduleType(schedule),
        traverse(order),
        enVecND2NZ(convertsInUb) {}

  int32_t mmConfigType;
  bool enableL1CacheUB;
  ScheduleType scheduleType;
  MatrixTraverse traverse;
  bool enVecND2NZ;
};

struct SysTilingTempBufSize {
  int32_t ubSize = 0;
  int32_t l1Size = 0;
  int32_t l0cSize = 0;
};

// Its setters return 0, and GetTiling -1 if no tiling fits.
class MatmulApiTilingBase {
 public:
  MatmulApiTilingBase()
      : MatmulApiTilingBase(*platform_ascendc::PlatformAscendCManager::GetInstance()) {}
  explicit MatmulApiTilingBase(const PlatformInfo& chip) : chip_(chip) {}
  explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform) {
    using platform_ascendc::CoreMemType;
    platform.GetCoreMemSize(CoreMemType::L1, chip_.l1Size);
    platform.GetCoreMemSize(CoreMemType::L0_C, chip_.l0CSize);
    platform.GetCoreMemSize(CoreMemType::UB, chip_.ubSize);
    platform.GetCoreMemSize(CoreMemType::L0_A, chip_.l0ASize);
    platform.GetCoreMemSize(CoreMemType::L0_B, chip_.l0BSize);
  }
  virtual ~MatmulApiTilingBase() = default;

  int32_t SetAType(TPosition, CubeFormat, DataType type, bool = false) {
    input_bytes_ = bytes_of(type);
    return 0;
  }
  int32_t SetBType(TPosition, CubeFormat, DataType, bool = false) { return 0; }
  int32_t SetCType(TPosition position, CubeFormat, DataType type) {
    result_bytes_in_ub_ = position == TPosition::GM ? 0 : bytes_of(type);
    return 0;
  }
  int32_t SetBiasType(TPosition, CubeFormat, DataType) { return 0; }
  int32_t SetShape(int32_t m, int32_t n, int32_t k) {
    shape_ = {m, n, k};
    return 0;
  }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
    whole_ = {m, n, ka};
    whole_kb_ = kb;
    return 0;
  }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
    fixed_ = {m, n, k};
    return 0;
  }
  int32_t SetSplitRange(int32_t mostM = -1, int32_t mostN = -1, int32_t mostK = -1, int32_t = -1,
                        int32_t = -1, int32_t = -1) {
    most_ = {mostM, mostN, mostK};
    return 0;
  }
  int32_t SetBias(bool hasBias = false) {
    has_bias_ = hasBias;
    return 0;
  }
  int32_t EnableBias(bool hasBias = false) { return SetBias(hasBias); }
  int32_t SetTraverse(MatrixTraverse order) {
    traverse_ = order;
    return 0;
  }
  int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0c = -1, int32_t ub = -1, int32_t = -1) {
    if (l1 > 0) chip_.l1Size = static_cast<uint64_t>(l1);
    if (l0c > 0) chip_.l0CSize = static_cast<uint64_t>(l0c);
    if (ub > 0) chip_.ubSize = static_cast<uint64_t>(ub);
    return 0;
  }
  // For IterateBatch.
  int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    return set_layout(0, {b, s, n, g, d});
  }
  int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    return set_layout(1, {b, s, n, g, d});
  }
  int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    return set_layout(2, {b, s, n, g, d});
  }
  int32_t SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k) {
    return SetALayout(batchA, m, 1, 1, k) | SetBLayout(batchB, n, 1, 1, k) |
           SetCLayout(std::max(batchA, batchB), m, 1, 1, n);
  }
  int32_t SetBatchNum(int32_t batches) {
    batches_ = batches;
    return batches > 0 ? 0 : -1;
  }
  // These change nothing that this tiling depends on.
  int32_t SetMadType(MatrixMadType) { return 0; }
  int32_t SetDequantType(DequantType) { return 0; }
  int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
  void SetMatmulConfigParams(const MatmulConfigParams& options) {
    if (options.traverse != MatrixTraverse::NOSET) traverse_ = options.traverse;
  }
  void SetMatmulConfigParams(int32_t type = 1, bool cachesUb = false,
                             ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                             MatrixTraverse order = MatrixTraverse::NOSET, bool = false) {
    SetMatmulConfigParams(MatmulConfigParams(type, cachesUb, schedule, order));
  }

  int32_t GetBaseM() const { return made_.baseM; }
  int32_t GetBaseN() const { return made_.baseN; }
  int32_t GetBaseK() const { return made_.baseK; }

  int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling) {
    const Shape shape = shape_.or_else(whole_);
    if (shape.m <= 0 || shape.n <= 0 || shape.k <= 0) return -1;
    const Shape single = share_of_one_core(shape);
    const Shape base = choose_base(single);
    const int64_t step_bytes = (base.m + base.n) * base.k * input_bytes_;
    const auto l1 = static_cast<int64_t>(chip_.l1Size);
    if (base.k <= 0 || base.m % kRows != 0 || base.n % kRows != 0 || step_bytes > l1 ||
        copies_in(chip_.l0CSize, base.m * base.n * kSumBytes) == 0 ||
        copies_in(chip_.l0ASize, base.m * base.k * input_bytes_) == 0 ||
        copies_in(chip_.l0BSize, base.n * base.k * input_bytes_) == 0) {
      return -1;
    }
    // All of K stays in L1 if it can, so that the next tile finds one side there.
    const int64_t steps_that_fit = std::max<int64_t>(1, (l1 - kForTables) / (2 * step_bytes));
    const int64_t all_steps = pieces(single.k, base.k);
    const int64_t step =
        all_steps <= steps_that_fit ? all_steps : std::min<int64_t>(4, steps_that_fit);

    const Shape whole = whole_.or_else(shape);
    const auto word = [](int64_t value) { return static_cast<int32_t>(value); };
    tiling = {
        word(pieces(shape.m, single.m) * pieces(shape.n, single.n) * pieces(shape.k, single.k)),
        word(whole.m),
        word(whole.n),
        word(whole.k),
        word(whole_kb_ > 0 ? whole_kb_ : whole.k),
        word(single.m),
        word(single.n),
        word(single.k),
        word(base.m),
        word(base.n),
        word(base.k)};
    tiling.stepKa = tiling.stepKb = word(step);
    tiling.depthA1 = tiling.depthB1 = word(step * copies_in(l1, step * step_bytes));
    tiling.stepM = tiling.stepN = 1;
    tiling.batchM = tiling.batchN = tiling.singleBatchM = tiling.singleBatchN = 1;
    tiling.isBias = has_bias_;
    tiling.iterateOrder = traverse_ == MatrixTraverse::FIRSTN;
    tiling.shareL1Size = word(std::min(l1, 2 * step * step_bytes));
    tiling.shareL0CSize = word(base.m * base.n * kSumBytes);
    tiling.dbL0A = copies_in(chip_.l0ASize, base.m * base.k * input_bytes_);
    tiling.dbL0B = copies_in(chip_.l0BSize, base.n * base.k * input_bytes_);
    tiling.dbL0C = copies_in(chip_.l0CSize, tiling.shareL0CSize);
    const auto [a, b, c] = layouts_;
    std::tie(tiling.ALayoutInfoB, tiling.ALayoutInfoS, tiling.ALayoutInfoN, tiling.ALayoutInfoG,
             tiling.ALayoutInfoD) = a;
    std::tie(tiling.BLayoutInfoB, tiling.BLayoutInfoS, tiling.BLayoutInfoN, tiling.BLayoutInfoG,
             tiling.BLayoutInfoD) = b;
    std::tie(tiling.CLayoutInfoB, tiling.CLayoutInfoS1, tiling.CLayoutInfoN, tiling.CLayoutInfoG,
             tiling.CLayoutInfoS2) = c;
    tiling.BatchNum = batches_;
    made_ = tiling;
    return 0;
  }

 protected:
  struct Shape {
    int64_t m = -1;
    int64_t n = -1;
    int64_t k = -1;

    Shape or_else(const Shape& other) const {
      return {m > 0 ? m : other.m, n > 0 ? n : other.n, k > 0 ? k : other.k};
    }
  };

  static constexpr int64_t kRows = 16;
  static constexpr int64_t kSumBytes = 4;
  static constexpr int64_t kForTables = 4096;

  static int64_t pieces(int64_t amount, int64_t size) { return (amount + size - 1) / size; }
  static int64_t padded(int64_t amount, int64_t size) { return pieces(amount, size) * size; }
  int64_t granule() const { return std::max(kRows, 32 / input_bytes_); }
  virtual Shape share_of_one_core(const Shape& shape) const { return shape; }

  Shape shape_;
  Shape whole_;
  Shape fixed_;
  AscendC::tiling::TCubeTiling made_;

 private:
  using Layout = std::tuple<int32_t, int32_t, int32_t, int32_t, int32_t>;

  int32_t set_layout(int matrix, const Layout& layout) {
    layouts_[matrix] = layout;
    const auto [b, s, n, g, d] = layout;
    return std::min({b, s, n, g, d}) > 0 ? 0 : -1;
  }
  static int64_t bytes_of(DataType type) {
    return type == DataType::DT_FLOAT || type == DataType::DT_INT32  ? 4
           : type == DataType::DT_INT8 || type == DataType::DT_UINT8 ? 1
                                                                     : 2;
  }
  static int32_t copies_in(uint64_t capacity, int64_t bytes) {
    return static_cast<int32_t>(std::min<int64_t>(2, static_cast<int64_t>(capacity) / bytes));
  }

  // In equal parts, as much of C as fits, and then as much of K as leaves L0A and L0B two buffers.
  Shape choose_base(const Shape& single) const {
    constexpr int64_t kWidest = 256;  // that the bias table holds
    int64_t sums = static_cast<int64_t>(chip_.l0CSize) / kSumBytes;
    if (result_bytes_in_ub_ > 0) {
      sums = std::min(sums, static_cast<int64_t>(chip_.ubSize) / 3 / result_bytes_in_ub_);
    }
    const Shape most = most_.or_else({kWidest, kWidest, single.k + granule()});
    const auto at_most = [&](int64_t size, int64_t limit) {
      const int64_t parts = pieces(size, std::max(granule(), limit / granule() * granule()));
      return padded(pieces(size, parts), granule());
    };
    Shape base = fixed_;
    if (base.m <= 0) {
      const int64_t n = base.n > 0 ? base.n : at_most(single.n, most.n);
      base.m = at_most(single.m, std::min(most.m, sums / n));
    }
    if (base.n <= 0) base.n = at_most(single.n, std::min(most.n, sums / base.m));
    if (base.k <= 0) {
      const int64_t room = std::min(static_cast<int64_t>(chip_.l0ASize) / base.m,
                                    static_cast<int64_t>(chip_.l0BSize) / base.n);
      base.k = at_most(single.k, std::min(most.k, room / 2 / input_bytes_));
    }
    return base;
  }

  PlatformInfo chip_{};
  Shape most_;
  Layout layouts_[3];
  int32_t batches_ = 0;
  int64_t whole_kb_ = -1;
  int64_t input_bytes_ = 2;
  int64_t result_bytes_in_ub_ = 0;
  bool has_bias_ = false;
  MatrixTraverse traverse_ = MatrixTraverse::NOSET;
};

class MatmulApiTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

class BatchMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t SetDim(int32_t cores) {
    cores_ = cores;
    return cores > 0 ? 0 : -1;
  }
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
    single_ = {m, n, k};
    return 0;
  }
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) {
    multiples_ = {m, n, k};
    return 0;
  }
  // It allows what this tiling never chooses by itself.
  void EnableMultiCoreSplitK(bool) {}

  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
    m = made_.singleCoreM;
    n = made_.singleCoreN;
    k = made_.singleCoreK;
    return 0;
  }
  int32_t GetCoreNum(int32_t& cores, int32_t& alongM, int32_t& alongN) const {
    if (made_.usedCoreNum == 0) return -1;
    cores = made_.usedCoreNum;
    alongM = static_cast<int32_t>(pieces(shape_.or_else(whole_).m, made_.singleCoreM));
    alongN = static_cast<int32_t>(pieces(shape_.or_else(whole_).n, made_.singleCoreN));
    return 0;
  }

 private:
  // The least work for each core, then the least to load, and then bands of rows. Equal shares are
  // worth a third more work, as many kernels handle no others.
  Shape share_of_one_core(const Shape& shape) const override {
    const Shape unit = multiples_.or_else(fixed_.or_else({granule(), granule(), granule()}));
    const auto cost = [&](const Shape& one) {
      const bool is_even = shape.m % one.m == 0 && shape.n % one.n == 0;
      return std::pair(one.m * one.n * (is_even ? 3 : 4), one.m + one.n);
    };
    Shape best = single_.or_else(shape);
    for (int64_t along_m = 1; along_m <= cores_; ++along_m) {
      for (int64_t along_n = 1; along_m * along_n <= cores_; ++along_n) {
        const Shape one =
            single_.or_else({std::min(shape.m, padded(pieces(shape.m, along_m), unit.m)),
                             std::min(shape.n, padded(pieces(shape.n, along_n), unit.n)), shape.k});
        const bool fits = pieces(shape.m, one.m) * pieces(shape.n, one.n) <= cores_;
        if (fits && cost(one) <= cost(best)) best = one;
      }
    }
    return best;
  }

  int64_t cores_ = 1;
  Shape single_;
  Shape multiples_;
};

}  // namespace matmul_tiling

// A Matmul here takes none of UB.
inline int32_t MatmulGetTmpBufSize(const AscendC::tiling::TCubeTiling& tiling,
                                   matmul_tiling::SysTilingTempBufSize& sizes) {
  sizes = {0, tiling.shareL1Size, tiling.shareL0CSize};
  return 0;
}
inline int32_t MultiCoreMatmulGetTmpBufSize(const AscendC::tiling::TCubeTiling& tiling,
                                            matmul_tiling::SysTilingTempBufSize& sizes) {
  return MatmulGetTmpBufSize(tiling, sizes);
}
