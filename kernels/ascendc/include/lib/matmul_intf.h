// Public header. Ascend C's Matmul class.
#pragma once

#include <ascend_c/matmul_batches.h>

namespace AscendC {

namespace lowering {

template <class Type>
constexpr bool is_supported_matrix() {
  const Memory memory = memory_of(Type::pos);
  const CubeFormat format = Type::format;
  return (memory == Memory::GM || memory == Memory::UB) && format != CubeFormat::ZN &&
         format != CubeFormat::ZZ && format != CubeFormat::NN && format != CubeFormat::SCALAR;
}

template <LoadCallback kLoad>
void load_by_callback(const Product& product, const BaseTile& tile) {
  kLoad(LocalTensor<int8_t>(Local{tile.address, tile.bytes, -1, Memory::L1}),
        reinterpret_cast<const void*>(tile.pointer), tile.row, tile.column, tile.rows, tile.columns,
        product.user_info, product.user_data);
}

template <StoreCallback kStore>
void store_by_callback(const Product& product, const BaseTile& tile) {
  constexpr int kBlocksInRow = 2;  // of a group of 16 sums
  const GlobalMatrix& c = product.c;
  DataCopyOutParams params;
  params.cBurstNum = static_cast<uint16_t>(pieces(tile.columns, BLOCK_CUBE));
  params.burstLen = static_cast<uint16_t>(tile.rows * kBlocksInRow);
  params.srcStride = static_cast<uint16_t>(tile.bytes / ONE_BLK_SIZE / params.cBurstNum -
                                           padded(tile.rows, BLOCK_CUBE) * kBlocksInRow);
  params.dstStride = static_cast<uint32_t>(
      c.is_nz ? c.pitch * BLOCK_CUBE * bytes_of(c.type) / ONE_BLK_SIZE : c.pitch);
  params.oriNSize = static_cast<uint16_t>(c.is_nz ? 0 : tile.columns);
  params.quantScalar = product.scale;
  params.curM = tile.row;
  params.curN = tile.column;
  kStore(reinterpret_cast<const void*>(tile.pointer),
         LocalTensor<int8_t>(Local{tile.address, tile.bytes, -1, Memory::L0C}), &params,
         product.user_info, product.user_data);
}

// Comparing a function's address with null is not always a constant.
template <auto kPointer>
constexpr bool kIsNull = std::is_same_v<std::integral_constant<decltype(kPointer), kPointer>,
                                        std::integral_constant<decltype(kPointer), nullptr>>;

// It tells the cube core when the vector core has no more products for it.
class MatmulClient {
 public:
  MatmulClient(Site site, uint8_t* workspace) : site_(site) {
    if (!has(Memory::L0C)) open_client(site, workspace);
  }
  ~MatmulClient() { close_client(site_); }
  MatmulClient(const MatmulClient&) = delete;
  MatmulClient& operator=(const MatmulClient&) = delete;

 private:
  Site site_;
};

inline void init_matmuls() {}
template <class First, class Second, class... Rest>
void init_matmuls(First& matmul, Second&& next, Rest&&... rest);
template <class Last>
void init_matmuls(Last& matmul) {
  matmul.Init(static_cast<const TCubeTiling*>(nullptr));
}
// Each object may be followed by its tiling.
template <class First, class Second, class... Rest>
void init_matmuls(First& matmul, Second&& next, Rest&&... rest) {
  if constexpr (std::is_convertible_v<Second, const TCubeTiling*>) {
    matmul.Init(next);
    init_matmuls(rest...);
  } else {
    init_matmuls(matmul);
    init_matmuls(next, rest...);
  }
}

}  // namespace lowering

// On a cube core its calls run there, and after REGIST_MATMUL_OBJ a vector core sends them to its
// cube core.
template <class A, class B, class C, class Bias = C, const auto& kConfig = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>>
class MatmulImpl : public lowering::MatmulBatches {
  static_assert(lowering::is_supported_matrix<A>() && lowering::is_supported_matrix<B>() &&
                    lowering::is_supported_matrix<C>(),
                "Matmul takes matrices in GM or UB, as ND or NZ");
  static_assert(std::is_same_v<typename A::T, typename B::T> &&
                    !std::is_same_v<typename A::T, int4b_t>,
                "Matmul takes A and B of one type: half, bfloat16_t, float or int8_t");

 public:
  MatmulImpl() {
    product_.a = {0, lowering::kType<typename A::T>, A::format == CubeFormat::NZ};
    product_.b = {0, lowering::kType<typename B::T>, B::format == CubeFormat::NZ};
    product_.c = {0, lowering::kType<typename C::T>, C::format == CubeFormat::NZ};
    product_.bias = {0, lowering::kType<typename Bias::T>};
    aligns_rows_ = C::format == CubeFormat::ND_ALIGN;
    a_.mode = A::layout;
    b_.mode = B::layout;
    c_.mode = C::layout;
    if constexpr (!lowering::kIsNull<Callbacks::CopyA1Ptr>) {
      product_.a.callback = lowering::load_by_callback<Callbacks::CopyA1Ptr>;
    }
    if constexpr (!lowering::kIsNull<Callbacks::CopyB1Ptr>) {
      product_.b.callback = lowering::load_by_callback<Callbacks::CopyB1Ptr>;
    }
    if constexpr (!lowering::kIsNull<Callbacks::DataCopyOutPtr>) {
      product_.c.callback = lowering::store_by_callback<Callbacks::DataCopyOutPtr>;
    }
  }

  void Init(const TCubeTiling* tiling, TPipe* = nullptr) {
    if constexpr (std::is_same_v<std::decay_t<decltype(kConfig)>, MatmulConfig>) {
      MatmulApiStaticTiling fixed;
      if (tiling == nullptr) fixed = GetMatmulApiTiling<A, B, C, Bias>(kConfig);
      fixed.cfg = kConfig;
      adopt_layouts(adopt(tiling, fixed));
      has_bias_for_each_ = kConfig.isBiasBatch;
    } else {
      adopt_layouts(adopt(tiling, kConfig));
      has_bias_for_each_ = kConfig.cfg.isBiasBatch;
    }
  }

  void SetTensorA(const GlobalTensor<typename A::T>& a, bool isTransposed = false) {
    bind(product_.a, a, isTransposed);
  }
  void SetTensorB(const GlobalTensor<typename B::T>& b, bool isTransposed = false) {
    bind(product_.b, b, isTransposed);
  }
  void SetBias(const GlobalTensor<typename Bias::T>& bias) { bind(product_.bias, bias, false); }
  void SetTensorA(const LocalTensor<typename A::T>& a, bool isTransposed = false, AICSIM_SITE) {
    bind(product_.a, stage(site, staged_a_, a.local()), isTransposed);
  }
  void SetTensorB(const LocalTensor<typename B::T>& b, bool isTransposed = false, AICSIM_SITE) {
    bind(product_.b, stage(site, staged_b_, b.local()), isTransposed);
  }
  void SetBias(const LocalTensor<typename Bias::T>& bias, AICSIM_SITE) {
    bind(product_.bias, stage(site, staged_bias_, bias.local()), false);
  }

  template <bool kWaits = true>
  void IterateAll(const GlobalTensor<typename C::T>& c, uint8_t atomic = 0, bool isDense = false,
                  bool /*waitIterateAll*/ = false, AICSIM_SITE) {
    deliver(site, whole_product(), c, atomic, isDense, kWaits);
  }
  template <bool = true>
  void IterateAll(const LocalTensor<typename C::T>& c, uint8_t /*atomic*/ = 0, AICSIM_SITE) {
    deliver_to_ub(site, whole_product(), c.local());
  }
  template <bool kWaits = true>
  void GetTensorC(const GlobalTensor<typename C::T>& c, uint8_t atomic = 0, bool isDense = false,
                  AICSIM_SITE) {
    deliver(site, take_tile(site), c, atomic, isDense, kWaits);
  }
  template <bool = true>
  void GetTensorC(const LocalTensor<typename C::T>& c, uint8_t /*atomic*/ = 0,
                  bool /*isDense*/ = false, AICSIM_SITE) {
    deliver_to_ub(site, take_tile(site), c.local());
  }

  void IterateBatch(const GlobalTensor<typename C::T>& c, bool addsToLast, uint8_t atomic,
                    bool isDense, uint32_t strideA = 0, uint32_t strideB = 0,
                    uint32_t /*strideC*/ = 0, AICSIM_SITE) {
    run_batch(site, usual_batch(strideA, strideB, addsToLast), c, atomic, isDense, true);
  }
  template <bool = true>
  GlobalTensor<typename C::T> GetBatchTensorC(uint32_t ofA, uint32_t ofB, bool = false,
                                              AICSIM_SITE) {
    GlobalTensor<typename C::T> results;
    results.SetGlobalBuffer(reinterpret_cast<typename C::T*>(take_results(site, ofA, ofB).value));
    return results;
  }
  template <bool = true>
  void GetBatchTensorC(const LocalTensor<typename C::T>& c, uint32_t ofA, uint32_t ofB,
                       bool = false, AICSIM_SITE) {
    const lowering::Local into = c.local();
    take_results(site, ofA, ofB, &into);
  }
};

template <class A, class B, class C, class Bias = C, const auto& kConfig = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>>
class Matmul : public MatmulImpl<A, B, C, Bias, kConfig, Callbacks> {
#ifndef ASCENDC_CUBE_ONLY
  // A vector core's IterateBatch has other parameters than a cube core's.
 public:
  template <bool kWaits = true, bool = false>
  void IterateBatch(const GlobalTensor<typename C::T>& c, uint32_t ofA, uint32_t ofB, bool isDense,
                    uint32_t strideA = 0, uint32_t strideB = 0, uint32_t /*strideC*/ = 0,
                    bool addsToLast = false, uint8_t atomic = 0, AICSIM_SITE) {
    this->run_batch(site, {ofA, ofB, strideA, strideB, addsToLast}, c, atomic, isDense, kWaits);
  }
  template <bool = true>
  void IterateBatch(const LocalTensor<typename C::T>& c, uint32_t ofA, uint32_t ofB,
                    bool /*isDense*/, uint32_t strideA = 0, uint32_t strideB = 0,
                    uint32_t /*strideC*/ = 0, bool addsToLast = false, uint8_t /*atomic*/ = 0,
                    AICSIM_SITE) {
    this->run_batch(site, {ofA, ofB, strideA, strideB, addsToLast}, c.local());
  }
#endif
};

}  // namespace AscendC

namespace matmul = AscendC;

#ifdef ASCENDC_CUBE_ONLY
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) \
  if (ASCEND_IS_NOT_AIC) return;                \
  ::AscendC::lowering::init_matmuls(__VA_ARGS__)
#else
#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                                                 \
  if (ASCEND_IS_AIC && ::aicsim::ascendc::registers.is_mixed) {                                 \
    ::aicsim::ascendc::serve_products(::aicsim::ascendc::Site::here(), (uint8_t*)(workspace));  \
    return;                                                                                     \
  }                                                                                             \
  const ::AscendC::lowering::MatmulClient aicsim_matmul_client(::aicsim::ascendc::Site::here(), \
                                                               (uint8_t*)(workspace));          \
  ::AscendC::lowering::init_matmuls(__VA_ARGS__)
#endif
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
