// Public header. The high-level calls that work element by element: activations and mathematics.
#pragma once

#include <ascend_c/formulas.h>

namespace AscendC {

namespace lowering::formulas {

constexpr double kPi = 3.14159265358979323846;

// d = numerator / (1 + e^(scale x a)), by way of `t`.
inline void over_logistic(const Steps& s, Local d, Local numerator, Local a, double scale,
                          Local t) {
  s.mul(t, a, scale);
  s.exp(t, t);
  s.add(t, t, 1);
  s.div(d, numerator, t);
}

// Scaled up in two steps, so that no step overflows.
inline void sign_of(const Steps& s, Local d, Local a) {
  s.clamp(d, a, 1);
  for (int step = 0; step < 2; ++step) {
    s.mul(d, d, 0x1p100);
    s.clamp(d, d, 1);
  }
}

// sin(x + quarters x pi / 2), for 0 or 1 quarter turn. It uses t[0] to t[2].
inline void sine(const Piece& s, Local d, int quarters) {
  const Local k = s.t[0], r = s.t[1], u = s.t[2];
  s.affine(k, s.x, 1 / kPi, quarters / 2.0);
  s.round(k, k, RoundMode::CAST_RINT);
  s.add(k, k, -quarters / 2.0);
  // Pi in parts so short that their products with k are exact.
  constexpr double kHigh = 201 / 0x1p6, kMiddle = 507 / 0x1p19, kLow = 337 / 0x1p29;
  Local from = s.x;
  for (const double part : {kHigh, kMiddle, kLow, kPi - kHigh - kMiddle - kLow}) {
    s.mul(u, k, part);
    s.sub(r, from, u);
    from = r;
  }
  // An odd number of half turns changes the sign.
  s.affine(k, k, 0.5, quarters / 4.0);
  s.round(u, k, RoundMode::CAST_FLOOR);
  s.sub(k, k, u);
  s.affine(k, k, -4, 1);
  s.mul(r, r, k);
  s.mul(u, r, r);
  s.polynomial(
      k, u, {1 / 6227020800.0, -1 / 39916800.0, 1 / 362880.0, -1 / 5040.0, 1 / 120.0, -1 / 6.0, 1});
  s.mul(d, k, r);
}

// scale x atan(t[0]), after halving the angle until Taylor's series is short.
inline void arctangent(const Piece& s, Local d, int halvings, double scale) {
  const Local a = s.t[0], u = s.t[1], p = s.t[2];
  for (int i = 0; i < halvings; ++i, scale *= 2) {
    s.mul(u, a, a);
    s.add(u, u, 1);
    s.sqrt(u, u);
    s.add(u, u, 1);
    s.div(a, a, u);
  }
  s.mul(u, a, a);
  s.polynomial(p, u,
               {1 / 17.0, -1 / 15.0, 1 / 13.0, -1 / 11.0, 1 / 9.0, -1 / 7.0, 1 / 5.0, -1 / 3.0, 1});
  s.mul(p, p, a);
  s.mul(d, p, scale);
}

inline void arcsine(const Piece& s, double scale) {
  s.affine(s.t[0], s.x, -1, 1);
  s.add(s.t[1], s.x, 1);
  s.mul(s.t[0], s.t[0], s.t[1]);
  s.sqrt(s.t[0], s.t[0]);
  s.add(s.t[0], s.t[0], 1);
  s.div(s.t[0], s.x, s.t[0]);
  arctangent(s, s.y, 1, 2 * scale);
}

// Leaves erfc |x| in t[0] and the sign of x in t[1]: Abramowitz and Stegun's 7.1.26.
inline void tail_of_normal(const Piece& s) {
  const Local q = s.t[0], a = s.t[1], t = s.t[2];
  s.abs(a, s.x);
  s.at_most(a, a, 16);
  s.affine(q, a, 0.3275911, 1);
  s.fill(t, 1);
  s.div(t, t, q);
  s.polynomial(q, t, {1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0});
  s.mul(a, a, a);
  s.mul(a, a, -1);
  s.exp(a, a);
  s.mul(q, q, a);
  sign_of(s, a, s.x);
}

inline void gelu_of(const Piece& s, Local d, Local a) {
  s.mul(s.t[0], a, a);
  s.affine(s.t[0], s.t[0], 0.044715, 1);
  s.mul(s.t[0], s.t[0], a);
  over_logistic(s, d, a, s.t[0], -1.5957691216057308, s.t[0]);
}

// (e^x + sign x e^-x) / 2, with the halving inside so that it overflows no sooner than it must.
inline void hyperbolic(const Piece& s, const char* mnemonic) {
  constexpr double kLnOfHalf = -0.6931471805599453;
  s.add(s.t[0], s.x, kLnOfHalf);
  s.affine(s.t[1], s.x, -1, kLnOfHalf);
  s.exp(s.t[0], s.t[0]);
  s.exp(s.t[1], s.t[1]);
  s.apply(mnemonic, {s.y, s.t[0], s.t[1]});
}

// ln(a + sqrt(a^2 + offset))
inline void area(const Piece& s, Local d, Local a, double offset) {
  s.mul(s.t[0], a, a);
  s.add(s.t[0], s.t[0], offset);
  s.sqrt(s.t[0], s.t[0]);
  s.add(s.t[0], s.t[0], a);
  s.ln(d, s.t[0]);
}

inline void sigmoid(const Piece& s) {
  s.mul(s.t[0], s.x, -1);
  s.exp(s.t[0], s.t[0]);
  s.add(s.t[0], s.t[0], 1);
  s.fill(s.y, 1);
  s.div(s.y, s.y, s.t[0]);
}
inline void tanh(const Piece& s) {
  s.clamp(s.t[0], s.x, 8.8);
  s.mul(s.t[0], s.t[0], 2);
  s.exp(s.t[0], s.t[0]);
  s.add(s.y, s.t[0], -1);
  s.add(s.t[0], s.t[0], 1);
  s.div(s.y, s.y, s.t[0]);
}
inline void swish(const Piece& s) { over_logistic(s, s.y, s.x, s.x, -s.parameter, s.t[0]); }
inline void gelu(const Piece& s) { gelu_of(s, s.y, s.x); }
inline void faster_gelu(const Piece& s) { over_logistic(s, s.y, s.x, s.x, -1.702, s.t[0]); }
inline void silu(const Piece& s) { over_logistic(s, s.y, s.x, s.x, -1, s.t[0]); }
inline void swiglu(const Piece& s) {
  over_logistic(s, s.t[0], s.x2, s.x2, -s.parameter, s.t[0]);
  s.mul(s.y, s.x, s.t[0]);
}
inline void geglu(const Piece& s) {
  gelu_of(s, s.t[0], s.x2);
  s.mul(s.y, s.x, s.t[0]);
}
inline void reglu(const Piece& s) {
  s.apply("vrelu", {s.t[0], s.x2});
  s.mul(s.y, s.x, s.t[0]);
}

inline void sin(const Piece& s) { sine(s, s.y, 0); }
inline void cos(const Piece& s) { sine(s, s.y, 1); }
inline void tan(const Piece& s) {
  sine(s, s.t[3], 0);
  sine(s, s.t[0], 1);
  s.div(s.y, s.t[3], s.t[0]);
}
inline void atan(const Piece& s) {
  s.clamp(s.t[0], s.x, 1e18);
  arctangent(s, s.y, 2, 1);
}
inline void asin(const Piece& s) { arcsine(s, 1); }
inline void acos(const Piece& s) {
  arcsine(s, -1);
  s.add(s.y, s.y, kPi / 2);
}
inline void sinh(const Piece& s) { hyperbolic(s, "vsub"); }
inline void cosh(const Piece& s) { hyperbolic(s, "vadd"); }
inline void asinh(const Piece& s) {
  s.abs(s.t[1], s.x);
  area(s, s.t[0], s.t[1], 1);
  sign_of(s, s.t[1], s.x);
  s.mul(s.y, s.t[0], s.t[1]);
}
inline void acosh(const Piece& s) { area(s, s.y, s.x, -1); }
inline void atanh(const Piece& s) {
  s.add(s.t[0], s.x, 1);
  s.affine(s.y, s.x, -1, 1);
  s.div(s.y, s.t[0], s.y);
  s.ln(s.y, s.y);
  s.mul(s.y, s.y, 0.5);
}
inline void erf(const Piece& s) {
  tail_of_normal(s);
  s.affine(s.t[0], s.t[0], -1, 1);
  s.mul(s.y, s.t[0], s.t[1]);
}
inline void erfc(const Piece& s) {
  tail_of_normal(s);
  s.mul(s.t[0], s.t[0], s.t[1]);
  s.affine(s.t[1], s.t[1], -1, 1);
  s.add(s.y, s.t[0], s.t[1]);
}
inline void exp(const Piece& s) { s.exp(s.y, s.x); }
inline void log(const Piece& s) { s.ln(s.y, s.x); }
inline void log2(const Piece& s) {
  s.ln(s.y, s.x);
  s.mul(s.y, s.y, 1.4426950408889634);
}
inline void log10(const Piece& s) {
  s.ln(s.y, s.x);
  s.mul(s.y, s.y, 0.4342944819032518);
}
inline void floor(const Piece& s) { s.round(s.y, s.x, RoundMode::CAST_FLOOR); }
inline void ceil(const Piece& s) { s.round(s.y, s.x, RoundMode::CAST_CEIL); }
inline void round(const Piece& s) { s.round(s.y, s.x, RoundMode::CAST_RINT); }
inline void trunc(const Piece& s) { s.round(s.y, s.x, RoundMode::CAST_TRUNC); }
inline void frac(const Piece& s) {
  s.round(s.t[0], s.x, RoundMode::CAST_TRUNC);
  s.sub(s.y, s.x, s.t[0]);
}
inline void sign(const Piece& s) { sign_of(s, s.y, s.x); }
inline void fmod(const Piece& s) {
  s.div(s.t[0], s.x, s.x2);
  s.round(s.t[0], s.t[0], RoundMode::CAST_TRUNC);
  s.mul(s.t[0], s.t[0], s.x2);
  s.sub(s.y, s.x, s.t[0]);
}
inline void exclusive_or(const Piece& s) {
  s.apply("vand", {s.t[0], s.x, s.x2});
  s.apply("vnot", {s.t[0], s.t[0]});
  s.apply("vor", {s.y, s.x, s.x2});
  s.apply("vand", {s.y, s.y, s.t[0]});
}

inline void power(const Piece& s) {
  const Local size = s.t[0], parity = s.t[1], u = s.t[2], flags = s.t[3];
  s.abs(size, s.x);
  s.ln(size, size);
  s.mul(size, size, s.x2);
  s.exp(size, size);
  // A negative base gives its sign to odd powers, and has no fractional ones.
  s.mul(parity, s.x2, 0.5);
  s.round(u, parity, RoundMode::CAST_FLOOR);
  s.sub(parity, parity, u);
  s.affine(parity, parity, -4, 1);
  s.mul(parity, parity, size);
  s.round(u, s.x2, RoundMode::CAST_FLOOR);
  s.sub(u, u, s.x2);
  s.choose(parity, u, CMPMODE::EQ, parity, s.bits(__builtin_nan("")), flags);
  s.add(u, s.x, 0);
  s.choose(size, u, CMPMODE::LT, parity, size, flags);
  s.abs(u, s.x2);
  s.mul(u, u, -1);
  s.choose(s.y, u, CMPMODE::LT, size, s.bits(1), flags);
}

// By squaring, a bit of the exponent at a time.
inline void whole_power(const Piece& s) {
  const Local result = s.t[0], square = s.t[1], rest = s.t[2], bit = s.t[3], factor = s.t[4];
  s.fill(result, 1);
  s.add(square, s.x, 0);
  s.add(rest, s.x2, 0);
  for (int i = 0; i < 31; ++i) {
    s.apply("vshr", {factor, rest, 1});
    s.sub(bit, rest, factor);
    s.sub(bit, bit, factor);
    s.add(rest, factor, 0);
    s.add(factor, square, -1);
    s.mul(factor, factor, bit);
    s.add(factor, factor, 1);
    s.mul(result, result, factor);
    s.mul(square, square, square);
  }
  s.add(s.y, result, 0);
}

template <class T>
constexpr Formula kPower =
    std::is_integral_v<T> ? Formula{whole_power, 5, false} : Formula{power, 4};

inline void scale_and_shift(const Piece& s) { s.affine(s.y, s.x, s.parameter, s.parameter2); }
inline void product(const Piece& s) { s.mul(s.y, s.x, s.x2); }

}  // namespace lowering::formulas

#define AICSIM_FUNCTION_OF_ONE(How, Name, ...)                                                    \
  template <class T, bool = false, bool = false>                                                  \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                 \
            AICSIM_##How##_PARAMETER uint32_t count, AICSIM_SITE) {                               \
    lowering::evaluate(site, {lowering::formulas::__VA_ARGS__}, dst, src, {}, AICSIM_##How##_TMP, \
                       count);                                                                    \
  }                                                                                               \
  template <class T, bool = false, bool = false>                                                  \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                 \
            AICSIM_##How##_PARAMETER AICSIM_SITE) {                                               \
    lowering::evaluate(site, {lowering::formulas::__VA_ARGS__}, dst, src, {}, AICSIM_##How##_TMP, \
                       src.GetSize());                                                            \
  }
#define AICSIM_FUNCTION(...) \
  AICSIM_FUNCTION_OF_ONE(WITH, __VA_ARGS__) AICSIM_FUNCTION_OF_ONE(WITHOUT, __VA_ARGS__)
AICSIM_FUNCTION(Sigmoid, sigmoid, 1, false)
AICSIM_FUNCTION(Tanh, tanh, 1)
AICSIM_FUNCTION(Gelu, gelu, 1)
AICSIM_FUNCTION(FasterGelu, faster_gelu, 1)
AICSIM_FUNCTION(Silu, silu, 1)
AICSIM_FUNCTION(Sin, sin, 3)
AICSIM_FUNCTION(Cos, cos, 3)
AICSIM_FUNCTION(Tan, tan, 4)
AICSIM_FUNCTION(Asin, asin, 3)
AICSIM_FUNCTION(Acos, acos, 3)
AICSIM_FUNCTION(Atan, atan, 3)
AICSIM_FUNCTION(Sinh, sinh, 2)
AICSIM_FUNCTION(Cosh, cosh, 2)
AICSIM_FUNCTION(Asinh, asinh, 2)
AICSIM_FUNCTION(Acosh, acosh, 1)
AICSIM_FUNCTION(Atanh, atanh, 1)
AICSIM_FUNCTION(Erf, erf, 3)
AICSIM_FUNCTION(Erfc, erfc, 3)
AICSIM_FUNCTION(Log, log, 0, false)
AICSIM_FUNCTION(Log2, log2, 0)
AICSIM_FUNCTION(Log10, log10, 0)
AICSIM_FUNCTION(Floor, floor, 0)
AICSIM_FUNCTION(Ceil, ceil, 0)
AICSIM_FUNCTION(Round, round, 0)
AICSIM_FUNCTION(Trunc, trunc, 0)
AICSIM_FUNCTION(Frac, frac, 1)
AICSIM_FUNCTION(Sign, sign, 0)
#undef AICSIM_FUNCTION
#undef AICSIM_FUNCTION_OF_ONE

template <class T, uint8_t /*taylorExpandLevel*/, bool = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& tmp,
         uint32_t count, AICSIM_SITE) {
  lowering::evaluate(site, {lowering::formulas::exp, 0}, dst, src, {}, tmp.local(), count);
}
template <class T, uint8_t /*taylorExpandLevel*/, bool /*isReuseSource*/>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, AICSIM_SITE) {
  lowering::evaluate(site, {lowering::formulas::exp, 0}, dst, src, {}, {}, count);
}

template <class T, class U, bool = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, lowering::Given<U> scalar,
          const LocalTensor<uint8_t>& /*tmp*/, uint32_t count, AICSIM_SITE) {
  Axpy(dst, src, scalar, static_cast<int32_t>(count), site);
}

template <class T, bool = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count,
           lowering::Given<T> beta, AICSIM_SITE) {
  lowering::evaluate(site, {lowering::formulas::swish, 1}, dst, src, {}, {}, count, beta);
}

// `first` and `second` are the two sources' parameters.
#define AICSIM_FUNCTION_OF_TWO(How, Name, first, second, ...)                                \
  template <class T, bool = false>                                                           \
  void Name(const LocalTensor<T>& dst, first src0, second src1,                              \
            AICSIM_##How##_PARAMETER uint32_t count, AICSIM_SITE) {                          \
    lowering::evaluate(site, {lowering::formulas::__VA_ARGS__}, dst, lowering::Source(src0), \
                       lowering::Source(src1), AICSIM_##How##_TMP, count);                   \
  }                                                                                          \
  template <class T, bool = false>                                                           \
  void Name(const LocalTensor<T>& dst, first src0, second src1,                              \
            AICSIM_##How##_PARAMETER AICSIM_SITE) {                                          \
    lowering::evaluate(site, {lowering::formulas::__VA_ARGS__}, dst, lowering::Source(src0), \
                       lowering::Source(src1), AICSIM_##How##_TMP, dst.GetSize());           \
  }
#define AICSIM_FUNCTION(...) \
  AICSIM_FUNCTION_OF_TWO(WITH, __VA_ARGS__) AICSIM_FUNCTION_OF_TWO(WITHOUT, __VA_ARGS__)
AICSIM_FUNCTION(Power, const LocalTensor<T>&, const LocalTensor<T>&, kPower<T>)
AICSIM_FUNCTION(Power, const LocalTensor<T>&, lowering::Given<T>, kPower<T>)
AICSIM_FUNCTION(Power, lowering::Given<T>, const LocalTensor<T>&, kPower<T>)
AICSIM_FUNCTION(Fmod, const LocalTensor<T>&, const LocalTensor<T>&, fmod, 1)
AICSIM_FUNCTION(Xor, const LocalTensor<T>&, const LocalTensor<T>&, exclusive_or, 1, false)
AICSIM_FUNCTION(GeGLU, const LocalTensor<T>&, const LocalTensor<T>&, geglu, 1)
AICSIM_FUNCTION(ReGlu, const LocalTensor<T>&, const LocalTensor<T>&, reglu, 1)
#undef AICSIM_FUNCTION
#undef AICSIM_FUNCTION_OF_TWO

// `calCount` of each row's `n` elements count.
struct DequantParams {
  uint32_t m;
  uint32_t n;
  uint32_t calCount;
};

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

namespace lowering {

// The rows of `dst` start on blocks. `scale` is one number, or one for each column.
template <class T, class Scale>
void dequantise(Site site, const LocalTensor<T>& dst, const LocalTensor<int32_t>& src,
                const Scale& scale, const Local& tmp, const DequantParams& shape) {
  for (uint32_t row = 0; row < shape.m; ++row) {
    evaluate(site, {formulas::product, 0}, dst[row * padded(shape.n, kPerBlock<T>)],
             src[row * shape.n], Source(scale), tmp, shape.calCount);
  }
}

}  // namespace lowering

#define AICSIM_SCALED_FUNCTIONS(How)                                                               \
  template <class T, bool = false>                                                                 \
  void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,   \
              float beta, AICSIM_##How##_PARAMETER uint32_t count = ~0U, AICSIM_SITE) {            \
    lowering::evaluate(site, {lowering::formulas::swiglu, 1}, dst, src0, src1, AICSIM_##How##_TMP, \
                       count == ~0U ? src0.GetSize() : count, beta);                               \
  }                                                                                                \
  template <class T, bool = false>                                                                 \
  void ClampMax(const LocalTensor<T>& dst, const LocalTensor<T>& src,                              \
                [[maybe_unused]] AICSIM_##How##_PARAMETER lowering::Given<T> most, uint32_t count, \
                AICSIM_SITE) {                                                                     \
    Mins(dst, src, most, static_cast<int32_t>(count), site);                                       \
  }                                                                                                \
  template <class T, bool = false>                                                                 \
  void ClampMin(const LocalTensor<T>& dst, const LocalTensor<T>& src,                              \
                [[maybe_unused]] AICSIM_##How##_PARAMETER lowering::Given<T> least,                \
                uint32_t count, AICSIM_SITE) {                                                     \
    Maxs(dst, src, least, static_cast<int32_t>(count), site);                                      \
  }                                                                                                \
  template <class T, bool = false>                                                                 \
  void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,                      \
                   AICSIM_##How##_PARAMETER float scale, float offset, uint32_t count = ~0U,       \
                   AICSIM_SITE) {                                                                  \
    lowering::evaluate(site, {lowering::formulas::scale_and_shift, 1, false}, dst, src, {},        \
                       AICSIM_##How##_TMP, count == ~0U ? src.GetSize() : count, scale, offset);   \
  }                                                                                                \
  template <class T, class Scale, DeQuantMode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>              \
  void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src,                   \
                     const LocalTensor<Scale>& scales,                                             \
                     AICSIM_##How##_PARAMETER DequantParams shape, AICSIM_SITE) {                  \
    static_assert(sizeof(Scale) <= 4, "AscendDequant takes float or bfloat16_t scales");           \
    lowering::dequantise(site, dst, src, scales, AICSIM_##How##_TMP, shape);                       \
  }                                                                                                \
  template <class T, class Scale, DeQuantMode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>              \
  void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, Scale scale,      \
                     AICSIM_##How##_PARAMETER DequantParams shape, AICSIM_SITE) {                  \
    lowering::dequantise(site, dst, src, static_cast<double>(scale), AICSIM_##How##_TMP, shape);   \
  }
AICSIM_SCALED_FUNCTIONS(WITH)
AICSIM_SCALED_FUNCTIONS(WITHOUT)
#undef AICSIM_SCALED_FUNCTIONS

}  // namespace AscendC
