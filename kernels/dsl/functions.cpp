#include "kernels/dsl/functions.h"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/dsl/nodes.h"

namespace aicsim::kernels::dsl {
namespace {

constexpr double kLargestFloat = std::numeric_limits<float>::max();
constexpr double kTailLimit = 15;  // the normal distribution's tail beyond it is 0 in float32

// A minimax fit in relative error, for arguments up to `limit`. Highest powers first.
struct RationalFit {
  double limit = 0;
  std::vector<double> numerator;
  std::vector<double> denominator;
};

// erf(x) / x, in x * x: to 2.4e-5 for 16-bit results, and to 1e-6 for float32. The second errs
// upward, so that it reaches 1.
RationalFit erf_fit(DType result) {
  if (bytes_of(result) == 2) {
    return {2.7,
            {0.0296302979, 0.162291602, 1.12835225},
            {0.00369676829, 0.0863029768, 0.476752108, 1}};
  }
  return {4,
          {0.000336169329, 0.00953678967, 0.0707259487, 0.336004597, 1.12837945},
          {1.92914819e-05, 0.00240509401, 0.0267472661, 0.173099341, 0.631098626, 1}};
}

// The polynomial over `divisor`, by Horner's rule.
Tensor polynomial(const Tensor& x, const std::vector<double>& coefficients, double divisor,
                  const Where& where) {
  Tensor value = coefficients[0] == divisor ? x : vmuls(x, coefficients[0] / divisor, where);
  for (size_t i = 1; i < coefficients.size(); ++i) {
    if (i > 1) value = vmul(value, x, where);
    value = vadds(value, coefficients[i] / divisor, where);
  }
  return value;
}

// Dividing both sides by a leading coefficient saves a multiplication.
Tensor rational(const Tensor& x, const RationalFit& fit, const Where& where) {
  const Tensor above = polynomial(x, fit.numerator, fit.denominator[0], where);
  return vdiv(above, polynomial(x, fit.denominator, fit.denominator[0], where), where);
}

// In this order, since reading one tensor as both operands is a bank conflict.
Tensor scaled_square(const Tensor& x, double scale, const Where& where) {
  return vmul(vmuls(x, scale, where), x, where);
}

// numerator / (1 + exp(exponent))
Tensor over_one_plus_exp(const Tensor& numerator, const Tensor& exponent, const Where& where) {
  return vdiv(numerator, vadds(vexp(exponent, where), 1, where), where);
}

Tensor float_constant(double value, const Where& where) {
  return broadcast(value, {}, DType::Float32, where);
}

// x times the normal distribution's tail beyond x, to 4.2e-7, for x from 0 to kTailLimit.
Tensor weighted_tail(const Tensor& x, const Where& where) {
  const RationalFit over_bell{kTailLimit,
                              {0.0172911812, 0.120554253, 0.363745076, 0.499999788},
                              {0.0433470286, 0.301997327, 0.958326837, 1.52535404, 1}};
  const Tensor bell = vexp(scaled_square(x, -0.5, where), where);
  return vmul(vmul(rational(x, over_bell, where), x, where), bell, where);
}

// Its negative, for a 16-bit result: x * exp(a * x * x + b * x) / (a * x * (x + c) + d). For
// float16 that is good to 4e-4 while the result is normal. For bfloat16, whose range is wider, it
// is good to 2.3e-3 up to 5.8 and to 1e-2 beyond.
Tensor rough_negative_tail(const Tensor& x, DType result, const Where& where) {
  const auto [a, b, c, d] = result == DType::Float16
                                ? std::array{-0.504144105, 0.143977834, 3.75444635, -1.99922718}
                                : std::array{-0.503494498, 0.138904346, 3.69301832, -2.00458591};
  const Tensor scaled = vmuls(x, a, where);
  const Tensor below = vadds(vmul(vadds(x, c, where), scaled, where), d, where);
  const Tensor bell = vexp(vmul(vadds(scaled, b, where), x, where), where);
  return vmul(vdiv(x, below, where), bell, where);
}

// exp(y * ln |x|), with the sign that a negative base takes from a whole exponent.
Tensor float_power(const Tensor& x, const Tensor& y, const Where& where) {
  // From 2^24 on every float is even. Below that, adding 2^23 rounds a half to a whole number.
  const Tensor half = vmuls(vmins(vabs(y, where), 0x1p24, where), 0.5, where);
  const Tensor rounded = vadds(vadds(half, 0x1p23, where), -0x1p23, where);
  const Tensor rest = vabs(vsub(half, rounded, where), where);  // 0 if y is even, 0.5 if odd
  const Tensor sign_if_negative = vcmpsel(rest, 0.5, "eq", -1.0, 1.0, where);
  const Tensor nan_if_fraction =
      vcmpsel(vmin(rest, vadds(vmuls(rest, -1, where), 0.5, where), where), 0.0, "eq", 0.0,
              std::numeric_limits<double>::quiet_NaN(), where);

  // A finite exponent leaves (-1)^infinity at 1.
  Tensor logarithm =
      vmul(clip(y, kLargestFloat, -kLargestFloat, where), vlog(vabs(x, where), where), where);
  const Tensor nan_if_infinite = vadd(x, vmuls(x, 0, where), where);
  logarithm = vcmpsel(nan_if_infinite, 0.0, "lt", vadd(logarithm, nan_if_fraction, where),
                      logarithm, where);
  logarithm = vcmpsel(x, 1.0, "eq", 0.0, vcmpsel(y, 0.0, "eq", 0.0, logarithm, where), where);

  // The reciprocal shows the sign of -0.
  const Tensor signed_base = vmin(x, vrec(x, ImplMode::HighPerformance, where), where);
  const Tensor sign = vcmpsel(signed_base, 0.0, "lt", sign_if_negative, 1.0, where);
  return vmul(vexp(logarithm, where), sign, where);
}

// Square and multiply, on int32 tensors whose exponents have `bits` bits besides their sign.
Tensor integer_power(const Tensor& x, const Tensor& y, int bits, const Where& where) {
  const auto one_unless = [&](const Tensor& flag, const Tensor& value) {
    return vadds(vmul(flag, vadds(value, -1, where), where), 1, where);
  };
  const Tensor small = clip(x, 2, -2, where);
  const Tensor size = vmins(vmul(small, small, where), 2, where);
  const Tensor is_unit = vmul(size, vadds(vmuls(size, -1, where), 2, where), where);
  Tensor power = one_unless(vmuls(clip(y, 0, -1, where), -1, where), is_unit);

  Tensor square = x;
  Tensor bit = broadcast(1, {}, DType::Int32, where);
  for (int place = 0; place < bits; ++place) {
    power = vmul(power, one_unless(vmins(vand(y, bit, where), 1, where), square), where);
    square = vmul(square, square, where);
    bit = vadd(bit, bit, where);
  }
  return power;
}

}  // namespace

Tensor in_float32(const Tensor& x, const std::function<Tensor(const Tensor&)>& compute,
                  const Where& where) {
  require_float(x, where);
  return cast_to(compute(cast_to(x, DType::Float32, where)), x.dtype(), where);
}

Tensor affine(const Tensor& x, double scale, double shift, const Where& where) {
  const Tensor scaled = scale == 1 ? x : vmuls(x, scale, where);
  return shift == 0 ? scaled : vadds(scaled, shift, where);
}

Tensor vsigmoid(const Tensor& x, const Where& where) {
  const auto compute = [&](const Tensor& wide) {
    return over_one_plus_exp(float_constant(1, where), vmuls(wide, -1, where), where);
  };
  return in_float32(x, compute, where);
}

Tensor vswish(const Tensor& x, double scale, const Where& where) {
  const auto compute = [&](const Tensor& wide) {
    if (scale == 0) return vmuls(wide, 0.5, where);
    // Where the divisor is infinite, a finite dividend gives the limit, 0.
    const Tensor finite =
        scale > 0 ? vmaxs(wide, -kLargestFloat, where) : vmins(wide, kLargestFloat, where);
    return over_one_plus_exp(finite, vmuls(wide, -scale, where), where);
  };
  return in_float32(x, compute, where);
}

Tensor vtanh(const Tensor& x, const Where& where) {
  const auto compute = [&](const Tensor& wide) {
    const Tensor twice = vmuls(wide, 2, where);
    const Tensor far = vadds(over_one_plus_exp(float_constant(-2, where), twice, where), 1, where);
    // That cancels near 0, where the series is good to 3e-6.
    const Tensor twice_square = vmul(twice, wide, where);
    const Tensor near = vmul(wide, affine(twice_square, -1.0 / 6, 1, where), where);
    return vcmpsel(twice_square, 0.008, "lt", near, far, where);
  };
  return in_float32(x, compute, where);
}

Tensor verf(const Tensor& x, const Where& where) {
  const RationalFit fit = erf_fit(x.dtype());
  const auto compute = [&](const Tensor& wide) {
    const Tensor bounded = clip(wide, fit.limit, -fit.limit, where);
    const Tensor erf = vmul(bounded, rational(vmul(bounded, bounded, where), fit, where), where);
    return x.dtype() == DType::Float32 ? clip(erf, 1, -1, where) : erf;
  };
  return in_float32(x, compute, where);
}

// max(x, 0) - |x| * tail(|x|), which unlike 1 + erf does not cancel for negative x.
Tensor vgelu(const Tensor& x, const Where& where) {
  const auto compute = [&](const Tensor& wide) {
    const Tensor size = vmins(vabs(wide, where), kTailLimit, where);
    if (x.dtype() == DType::Float32)
      return vsub(vrelu(wide, where), weighted_tail(size, where), where);
    return vadd(vrelu(wide, where), rough_negative_tail(size, x.dtype(), where), where);
  };
  return in_float32(x, compute, where);
}

// (1 + tanh(u)) / 2 is sigmoid(2u).
Tensor vgelu_tanh(const Tensor& x, const Where& where) {
  const double linear = -2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const auto compute = [&](const Tensor& wide) {
    const Tensor slope = vadds(scaled_square(wide, 0.044715 * linear, where), linear, where);
    return over_one_plus_exp(vmaxs(wide, -kLargestFloat, where), vmul(slope, wide, where), where);
  };
  return in_float32(x, compute, where);
}

Tensor vpow(const Tensor& base, const Tensor& exponent, const Where& where) {
  require_same_type(base, exponent, where);
  const DType dtype = base.dtype();
  if (bytes_of(dtype) > 4) refuse(where, "vpow takes types of up to 32 bits");
  const DType wide = is_float(dtype) ? DType::Float32 : DType::Int32;
  const Tensor x = cast_to(base, wide, where);
  const Tensor y = cast_to(exponent, wide, where);
  const int bits = bits_of(dtype) - (is_signed_integer(dtype) ? 1 : 0);
  return cast_to(is_float(dtype) ? float_power(x, y, where) : integer_power(x, y, bits, where),
                 dtype, where);
}

}  // namespace aicsim::kernels::dsl
