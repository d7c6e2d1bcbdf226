// Public header. SoftMax and its kin, LayerNorm and RmsNorm. They work in float.
#pragma once

#include <ascend_c/rows.h>
#include <kernel_tiling/kernel_tiling.h>

namespace AscendC {

struct SoftMaxShapeInfo {
  uint32_t srcM = 0;
  uint32_t srcK = 0;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
};

enum class SoftmaxMode : uint8_t { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
  bool isCheckTiling = true;
  uint32_t oriSrcM = 0;
  uint32_t oriSrcK = 0;
  SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG{};

// A tiling only says how the vendor's code cuts the work up, so that of a kernel's own needs only
// the shape.
template <class... Ignored>
constexpr SoftMaxTiling SoftMaxTilingFunc(const SoftMaxShapeInfo& shape, Ignored...) {
  SoftMaxTiling tiling;
  tiling.srcM = tiling.splitM = shape.srcM;
  tiling.srcK = tiling.splitK = shape.srcK;
  tiling.srcSize = tiling.splitSize = shape.srcM * shape.srcK;
  tiling.rangeM = 1;
  return tiling;
}
template <class... Ignored>
constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, Ignored...) {
  return SoftMaxTilingFunc(shape);
}
template <class... Ignored>
constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t rows, uint32_t columns, Ignored...) {
  return SoftMaxTilingFunc(SoftMaxShapeInfo{rows, columns, rows, columns});
}

namespace lowering {

// As the call gives it, or else the tensor, or else the tiling.
inline SoftMaxShapeInfo softmax_shape(const SoftMaxShapeInfo& given, const ShapeInfo& tensor,
                                      const SoftMaxTiling& tiling) {
  if (given.srcM != 0 && given.srcK != 0) {
    return {given.srcM, given.srcK, given.oriSrcM, given.oriSrcK != 0 ? given.oriSrcK : given.srcK};
  }
  if (tensor.shapeDim == 0) return {tiling.srcM, tiling.srcK, tiling.srcM, tiling.srcK};
  const uint32_t columns = tensor.shape[tensor.shapeDim - 1];
  const uint32_t rows = columns == 0 ? 0 : static_cast<uint32_t>(GetShapeSize(tensor)) / columns;
  return {
      rows, columns, rows,
      tensor.originalShapeDim == 0 ? columns : tensor.originalShape[tensor.originalShapeDim - 1]};
}

struct Softmax {
  enum class Kind { Whole, Given, FirstPart, NextPart };

  Kind kind;
  Source dst;
  Source src;
  Source sum = {};
  Source max = {};
  Source correction = {};
  Source in_sum = {};
  Source in_max = {};
};

inline void softmax(Site site, const Softmax& call, const Local& tmp,
                    const SoftMaxShapeInfo& shape) {
  using Kind = Softmax::Kind;
  const auto body = [&](FloatRows& group) {
    const Rows& rows = group.rows;
    const Local y = group.place_for(call.dst);
    const Local x = group.load(call.src, y);
    const bool is_given = call.kind == Kind::Given;
    const Local max =
        is_given ? group.load_statistic(call.in_max) : group.reduce(ReduceType::MAX, x);
    Local correction;
    if (call.kind == Kind::NextPart) {
      correction = group.load_statistic(call.in_max);
      group.blocks().apply("vmax", {max, max, correction});
      group.blocks().sub(correction, correction, max);
      group.blocks().exp(correction, correction);
    }
    rows.combine("vsub", y, x, max, false);
    group.all().exp(y, y);
    const Local sum =
        is_given ? group.load_statistic(call.in_sum) : group.reduce(ReduceType::SUM, y);
    if (call.kind == Kind::NextPart) {
      const Local earlier = group.load_statistic(call.in_sum);
      group.blocks().mul(earlier, earlier, correction);
      group.blocks().add(sum, sum, earlier);
      group.store_statistic(call.correction, correction);
    }
    if (call.kind == Kind::Whole || is_given) rows.combine("vdiv", y, y, sum, false);
    group.store(call.dst, y);
    group.store_statistic(call.sum, sum);
    group.store_statistic(call.max, max);
  };
  FloatRows::for_each(site, tmp, shape.srcM, shape.srcK, shape.oriSrcK, call.dst.type != Type::F32,
                      4, body);
}

inline void softmax_gradient(Site site, const Source& dst, const Source& gradient,
                             const Source& src, const Local& tmp, const SoftMaxShapeInfo& shape,
                             bool only_sums) {
  const int matrices = src.type == Type::F32 ? 1 : 3;
  const auto body = [&](FloatRows& group) {
    const Local g = group.load(gradient, group.place_for(gradient));
    const Local x = group.load(src, group.place_for(src));
    const Local work = group.new_matrix();
    group.all().mul(work, g, x);
    const Local sum = group.reduce(ReduceType::SUM, work);
    if (only_sums) return group.store_statistic(dst, sum);
    group.rows.combine("vsub", work, g, sum, false);
    const Local y = dst.type == Type::F32 ? group.place_for(dst) : work;
    group.all().mul(y, work, x);
    group.store(dst, y);
  };
  FloatRows::for_each(site, tmp, shape.srcM, shape.srcK, shape.oriSrcK, matrices, 1, body);
}

// Without `beta` it is RmsNorm.
struct Normalisation {
  Source dst;
  Source src;
  Source gamma;
  double epsilon;
  Source beta = {};
  Source mean = {};
  Source variance = {};
};

inline void normalise(Site site, const Normalisation& call, const Local& tmp, int64_t count,
                      int64_t pitch, int64_t length) {
  const bool centres = call.beta.type != Type::None;
  const double share = 1.0 / static_cast<double>(length);
  const auto body = [&](FloatRows& group) {
    const Rows& rows = group.rows;
    const Local y = group.place_for(call.dst);
    Local x = group.load(call.src, y);
    if (centres) {
      const Local mean = group.reduce(ReduceType::SUM, x);
      group.blocks().mul(mean, mean, share);
      group.store_densely(call.mean, mean);
      rows.combine("vsub", y, x, mean, false);
      x = y;
    }
    const Local squares = group.new_matrix();
    group.all().mul(squares, x, x);
    const Local spread = group.reduce(ReduceType::SUM, squares);
    group.blocks().mul(spread, spread, share);
    if (centres) group.store_densely(call.variance, spread);
    group.blocks().add(spread, spread, call.epsilon);
    group.blocks().sqrt(spread, spread);
    rows.combine("vdiv", y, x, spread, false);
    rows.combine("vmul", y, y, group.load_row(call.gamma, squares), true);
    if (centres) rows.combine("vadd", y, y, group.load_row(call.beta, squares), true);
    group.store(call.dst, y);
  };
  FloatRows::for_each(site, tmp, count, pitch, length, call.dst.type == Type::F32 ? 1 : 2, 2, body);
}

template <bool kIsNz, const SoftmaxConfig& kConfig = SOFTMAX_DEFAULT_CFG>
constexpr void require_plain_softmax() {
  static_assert(!kIsNz, "SoftMax and its kin take no NZ tensors");
  static_assert(kConfig.mode == SoftmaxMode::SOFTMAX_NORMAL,
                "SoftMax and its kin have no SOFTMAX_OUTPUT_WITHOUT_BRC");
}

}  // namespace lowering

#define AICSIM_SOFTMAX_OPTIONS \
  bool = false, bool = false, bool kIsNz = false, const SoftmaxConfig &kConfig = SOFTMAX_DEFAULT_CFG
#define AICSIM_SOFTMAX_TAIL(How)                                                            \
  AICSIM_##How##_PARAMETER const SoftMaxTiling &tiling, const SoftMaxShapeInfo &shape = {}, \
                                                                               AICSIM_SITE
#define AICSIM_SOFTMAX(How, ...)                             \
  lowering::require_plain_softmax<kIsNz, kConfig>();         \
  using Kind = lowering::Softmax::Kind;                      \
  lowering::softmax(site, {__VA_ARGS__}, AICSIM_##How##_TMP, \
                    lowering::softmax_shape(shape, src.GetShapeInfo(), tiling))

#define AICSIM_NORMALISING_CALLS(How)                                                             \
  template <class T, AICSIM_SOFTMAX_OPTIONS>                                                      \
  void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, AICSIM_SOFTMAX_TAIL(How)) {  \
    AICSIM_SOFTMAX(How, Kind::Whole, dst, src);                                                   \
  }                                                                                               \
  template <class T, AICSIM_SOFTMAX_OPTIONS, class S>                                             \
  void SoftMax(const LocalTensor<T>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,   \
               const LocalTensor<T>& src, AICSIM_SOFTMAX_TAIL(How)) {                             \
    AICSIM_SOFTMAX(How, Kind::Whole, dst, src, sum, max);                                         \
  }                                                                                               \
  template <class T, AICSIM_SOFTMAX_OPTIONS, class S>                                             \
  void SimpleSoftMax(const LocalTensor<T>& dst, const LocalTensor<S>& inSum,                      \
                     const LocalTensor<S>& inMax, const LocalTensor<T>& src,                      \
                     AICSIM_SOFTMAX_TAIL(How)) {                                                  \
    AICSIM_SOFTMAX(How, Kind::Given, dst, src, {}, {}, {}, inSum, inMax);                         \
  }                                                                                               \
  template <class T, bool kIsUpdate = false, AICSIM_SOFTMAX_OPTIONS, class S>                     \
  void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<S>& expSum,                    \
                      const LocalTensor<S>& max, const LocalTensor<T>& src,                       \
                      const LocalTensor<T>& expMax, const LocalTensor<S>& inExpSum,               \
                      const LocalTensor<S>& inMax, AICSIM_SOFTMAX_TAIL(How)) {                    \
    AICSIM_SOFTMAX(How, kIsUpdate ? Kind::NextPart : Kind::FirstPart, dst, src, expSum, max,      \
                   expMax, inExpSum, inMax);                                                      \
  }                                                                                               \
  template <class T, bool = false, bool kIsNz = false>                                            \
  void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& gradient,                     \
                   const LocalTensor<T>& src,                                                     \
                   AICSIM_##How##_PARAMETER const SoftMaxTiling& tiling, bool isFront = false,    \
                   const SoftMaxShapeInfo& shape = {}, AICSIM_SITE) {                             \
    lowering::require_plain_softmax<kIsNz>();                                                     \
    lowering::softmax_gradient(site, dst, gradient, src, AICSIM_##How##_TMP,                      \
                               lowering::softmax_shape(shape, src.GetShapeInfo(), tiling),        \
                               isFront);                                                          \
  }                                                                                               \
  template <class T, bool = false, bool kIsNz = false>                                            \
  void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& gradient,                \
                        const LocalTensor<T>& src, AICSIM_SOFTMAX_TAIL(How)) {                    \
    lowering::require_plain_softmax<kIsNz>();                                                     \
    lowering::softmax_gradient(site, dst, gradient, src, AICSIM_##How##_TMP,                      \
                               lowering::softmax_shape(shape, src.GetShapeInfo(), tiling), true); \
  }                                                                                               \
  template <class T, bool = false>                                                                \
  void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean,                           \
                 const LocalTensor<T>& variance, const LocalTensor<T>& src,                       \
                 const LocalTensor<T>& gamma, const LocalTensor<T>& beta,                         \
                 AICSIM_##How##_PARAMETER lowering::Given<T> epsilon,                             \
                 const LayerNormTiling& tiling, AICSIM_SITE) {                                    \
    lowering::normalise(site, {dst, src, gamma, epsilon, beta, mean, variance},                   \
                        AICSIM_##How##_TMP, tiling.bLength* tiling.sLength, tiling.hLength,       \
                        tiling.originalHLength);                                                  \
  }                                                                                               \
  template <class T, bool = false>                                                                \
  void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma, \
               AICSIM_##How##_PARAMETER lowering::Given<T> epsilon, const RmsNormTiling& tiling,  \
               AICSIM_SITE) {                                                                     \
    lowering::normalise(site, {dst, src, gamma, epsilon}, AICSIM_##How##_TMP,                     \
                        tiling.bLength* tiling.sLength, tiling.hLength, tiling.originalHLength);  \
  }
AICSIM_NORMALISING_CALLS(WITH)
AICSIM_NORMALISING_CALLS(WITHOUT)
#undef AICSIM_NORMALISING_CALLS
#undef AICSIM_SOFTMAX
#undef AICSIM_SOFTMAX_TAIL
#undef AICSIM_SOFTMAX_OPTIONS

}  // namespace AscendC
