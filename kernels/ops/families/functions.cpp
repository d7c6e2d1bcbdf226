// Functions of one float, built from the vector unit's arithmetic. They compute in float32, with
// errors that are relative, so that they hold near 0 too.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/ops/elementwise.h"
#include "kernels/ops/families/families.h"

namespace aicsim::kernels::ops {
namespace elementary {
namespace {

using dsl::Tensor;
using std::numbers::pi;

// Highest powers first.
Tensor horner(const Tensor& x, const std::vector<double>& coefficients) {
  Tensor value = vadds(vmuls(x, coefficients[0]), coefficients[1]);
  for (size_t i = 2; i < coefficients.size(); ++i) value = vadds(vmul(value, x), coefficients[i]);
  return value;
}

Tensor odd_series(const Tensor& x, const std::vector<double>& coefficients) {
  return vmul(horner(vmul(x, x), coefficients), x);
}

Tensor with_sign_of(const Tensor& x, const Tensor& size) {
  return vcmpsel(x, 0.0, "lt", vmuls(size, -1), size);
}

// Below 2^22, adding and subtracting this rounds to a whole number, and a tie to the even one.
Tensor nearest_whole(const Tensor& x) { return vadds(vadds(x, 0x1.8p23), -0x1.8p23); }

// Every chip has these steps, though not a conversion from float32 to itself. From 2^23 on every
// float is whole.
Tensor rounded(const Tensor& x) {
  const Tensor size = vabs(x);
  return vcmpsel(size, 0x1p23, "lt", with_sign_of(x, vadds(vadds(size, 0x1p23), -0x1p23)), x);
}

Tensor rounded_toward(const Tensor& x, double direction) {
  const Tensor nearest = rounded(x);
  return vcmpsel(nearest, x, direction > 0 ? "lt" : "gt", vadds(nearest, direction), nearest);
}

// sin(x + turns * pi). Pi is in parts of 11 bits and the multiple of it in two, so that their
// products are exact, and little is lost up to |x| of 1e6.
Tensor shifted_sine(const Tensor& x, double turns) {
  const Tensor whole = nearest_whole(dsl::affine(x, 1 / pi, turns));
  const Tensor high = vmuls(nearest_whole(vmuls(whole, 0x1p-11)), 0x1p11);
  const Tensor low = dsl::affine(vsub(whole, high), 1, -turns);
  constexpr double kFirst = 0x1.92p1;
  constexpr double kSecond = 0x1.fb4p-11;
  constexpr double kThird = 0x1.444p-23;
  Tensor rest = x;
  for (const double part : {kFirst, kSecond, kThird, pi - kFirst - kSecond - kThird}) {
    rest = vsub(vsub(rest, vmuls(high, part)), vmuls(low, part));
  }
  const Tensor half = vmuls(whole, 0.5);
  const Tensor sign = dsl::affine(vabs(vsub(half, nearest_whole(half))), -4, 1);
  const Tensor sine = odd_series(
      clip(rest, 2, -2),
      {1.0 / 6227020800, -1.0 / 39916800, 1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1});
  return clip(vmul(sine, sign), 1, -1);
}

Tensor sine(const Tensor& x) { return shifted_sine(x, 0); }
Tensor cosine(const Tensor& x) { return shifted_sine(x, 0.5); }
Tensor tangent(const Tensor& x) { return vdiv(sine(x), cosine(x)); }

// The series is summed within tan(pi / 8) of 0.
Tensor arc_tangent(const Tensor& x) {
  const Tensor size = vabs(x);
  const Tensor small = vmin(size, vrec(size));
  const double limit = std::numbers::sqrt2 - 1;
  const Tensor reduced =
      vcmpsel(small, limit, "gt", vdiv(vadds(small, -1), vadds(small, 1)), small);
  const Tensor series = odd_series(
      reduced, {-1.0 / 15, 1.0 / 13, -1.0 / 11, 1.0 / 9, -1.0 / 7, 1.0 / 5, -1.0 / 3, 1});
  const Tensor angle = vcmpsel(small, limit, "gt", vadds(series, pi / 4), series);
  return with_sign_of(x, vcmpsel(size, 1.0, "gt", dsl::affine(angle, -1, pi / 2), angle));
}

Tensor arc_sine(const Tensor& x) {
  return arc_tangent(vdiv(x, vsqrt(vmul(dsl::affine(x, -1, 1), vadds(x, 1)))));
}

Tensor arc_cosine(const Tensor& x) {
  return vmuls(arc_tangent(vsqrt(vdiv(dsl::affine(x, -1, 1), vadds(x, 1)))), 2);
}

Tensor exp_minus_one(const Tensor& x) {
  const Tensor series = horner(x, {1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1});
  return vcmpsel(vabs(x), 0.25, "lt", vmul(series, x), vadds(vexp(x), -1));
}

// The quotient undoes the rounding of 1 + x.
Tensor log_one_plus(const Tensor& x) {
  const Tensor finite = vmins(x, 1e30);
  const Tensor kept = vadds(vadds(finite, 1), -1);
  return vcmpsel(kept, 0.0, "eq", x, vmul(vlog(vadds(x, 1)), vdiv(finite, kept)));
}

// (exp(x) + sign * exp(-x)) / 2, which overflows no sooner than its result.
Tensor hyperbola(const Tensor& x, double sign) {
  const Tensor root = vexp(vmuls(x, 0.5));
  const Tensor inverse = vrec(root);
  return vadd(vmul(vmuls(root, 0.5), root), vmul(vmuls(inverse, 0.5 * sign), inverse));
}

Tensor hyperbolic_sine(const Tensor& x) {
  const Tensor series = odd_series(x, {1.0 / 362880, 1.0 / 5040, 1.0 / 120, 1.0 / 6, 1});
  return vcmpsel(vabs(x), 1.0, "lt", series, hyperbola(x, -1));
}

// `near`, or log(2x) where x is so large that its square hides a 1.
Tensor or_log_of_twice(const Tensor& x, const Tensor& near) {
  return vcmpsel(x, 4096.0, "gt", vadds(vlog(x), std::numbers::ln2), near);
}

Tensor area_sine(const Tensor& x) {
  const Tensor size = vabs(x);
  const Tensor square = vmul(size, size);
  const Tensor above_one = vadd(size, vdiv(square, vadds(vsqrt(vadds(square, 1)), 1)));
  return with_sign_of(x, or_log_of_twice(size, log_one_plus(above_one)));
}

Tensor area_cosine(const Tensor& x) {
  const Tensor excess = vadds(x, -1);
  return or_log_of_twice(x, log_one_plus(vadd(excess, vmul(vsqrt(excess), vsqrt(vadds(x, 1))))));
}

Tensor area_tangent(const Tensor& x) {
  return vmuls(vsub(log_one_plus(x), log_one_plus(vmuls(x, -1))), 0.5);
}

Tensor softplus(const Tensor& x) { return vadd(vrelu(x), log_one_plus(vexp(vmuls(vabs(x), -1)))); }
double softplus_of(double x) { return x > 40 ? x : std::log1p(std::exp(x)); }

struct Function {
  const char* name;
  const char* description;
  Tensor (*compute)(const Tensor&);  // in float32
  double (*real)(double);
  Range fill;
};

void add_functions(std::vector<Operator>& all, const std::vector<Function>& functions) {
  for (const Function& function : functions) {
    Operator op = unary_operator({.name = function.name,
                                  .description = function.description,
                                  .fill = function.fill,
                                  .compute = function.compute,
                                  .real = function.real});
    op.algorithms = {dsl_algorithm(op.name, [compute = function.compute](const OpCall& call) {
      return Outputs{{"y", dsl::in_float32(input_of(call, "x"), compute)}};
    })};
    all.push_back(std::move(op));
  }
}

Operator elu_operator() {
  return unary_operator_with_attrs({
      .name = "Elu",
      .description = "y = scale * x above 0, and scale * alpha * (exp(input_scale * x) - 1) below",
      .attrs = {{"alpha", AttrType::Float, 1.0, "The depth of the negative side"},
                {"scale", AttrType::Float, 1.0, "Multiplies y"},
                {"input_scale", AttrType::Float, 1.0, "Multiplies x in the exponential"}},
      .compute =
          [](const Tensor& x, const OpCall& call) {
            return dsl::in_float32(x, [&](const Tensor& wide) {
              const Tensor tail =
                  exp_minus_one(dsl::affine(wide, call.attr<double>("input_scale"), 0));
              const Tensor y =
                  vcmpsel(wide, 0.0, "gt", wide, dsl::affine(tail, call.attr<double>("alpha"), 0));
              return dsl::affine(y, call.attr<double>("scale"), 0);
            });
          },
      .real = [](const OpCall& call) -> RealFunction {
        return [alpha = call.attr<double>("alpha"), scale = call.attr<double>("scale"),
                inner = call.attr<double>("input_scale")](double x) {
          return scale * (x > 0 ? x : alpha * std::expm1(inner * x));
        };
      },
  });
}

Operator hard_sigmoid_operator() {
  return unary_operator_with_attrs({
      .name = "HardSigmoid",
      .description = "y = alpha * x + beta, kept within 0 and 1",
      .attrs = {{"alpha", AttrType::Float, 1.0 / 6, "The slope"},
                {"beta", AttrType::Float, 0.5, "The value at 0"}},
      .fill = {-4, 4},
      .compute =
          [](const Tensor& x, const OpCall& call) {
            return dsl::in_float32(x, [&](const Tensor& wide) {
              return clip(dsl::affine(wide, call.attr<double>("alpha"), call.attr<double>("beta")),
                          1, 0);
            });
          },
      .real = [](const OpCall& call) -> RealFunction {
        return [alpha = call.attr<double>("alpha"), beta = call.attr<double>("beta")](double x) {
          return std::clamp(alpha * x + beta, 0.0, 1.0);
        };
      },
  });
}

}  // namespace
}  // namespace elementary

void add_elementary_functions(std::vector<Operator>& all) {
  using namespace elementary;
  constexpr Range kWide{-8, 8};
  add_functions(
      all,
      {
          {"Floor", "The largest whole number that is not above x",
           [](const Tensor& x) { return rounded_toward(x, -1); },
           [](double x) { return std::floor(x); }, kWide},
          {"Ceil", "The smallest whole number that is not below x",
           [](const Tensor& x) { return rounded_toward(x, 1); },
           [](double x) { return std::ceil(x); }, kWide},
          {"Round", "The nearest whole number; of two, the even one", rounded,
           [](double x) { return std::nearbyint(x); }, kWide},
          {"Reciprocal",
           "y = 1 / x",
           [](const Tensor& x) { return vrec(x); },
           [](double x) { return 1 / x; },
           {0.25, 4}},
          {"Expm1", "y = exp(x) - 1", exp_minus_one, [](double x) { return std::expm1(x); }},
          {"Log1p",
           "y = log(1 + x)",
           log_one_plus,
           [](double x) { return std::log1p(x); },
           {-0.5, 4}},
          {"Sin", "The sine, for |x| up to 1e6", sine, [](double x) { return std::sin(x); }, kWide},
          {"Cos", "The cosine, for |x| up to 1e6", cosine, [](double x) { return std::cos(x); },
           kWide},
          {"Tan", "The tangent, for |x| up to 1e6", tangent, [](double x) { return std::tan(x); }},
          {"Asin", "The inverse sine", arc_sine, [](double x) { return std::asin(x); }},
          {"Acos", "The inverse cosine", arc_cosine, [](double x) { return std::acos(x); }},
          {"Atan", "The inverse tangent", arc_tangent, [](double x) { return std::atan(x); },
           kWide},
          {"Sinh",
           "The hyperbolic sine",
           hyperbolic_sine,
           [](double x) { return std::sinh(x); },
           {-4, 4}},
          {"Cosh",
           "The hyperbolic cosine",
           [](const Tensor& x) { return hyperbola(x, 1); },
           [](double x) { return std::cosh(x); },
           {-4, 4}},
          {"Asinh", "The inverse hyperbolic sine", area_sine,
           [](double x) { return std::asinh(x); }, kWide},
          {"Acosh",
           "The inverse hyperbolic cosine",
           area_cosine,
           [](double x) { return std::acosh(x); },
           {1, 8}},
          {"Atanh",
           "The inverse hyperbolic tangent",
           area_tangent,
           [](double x) { return std::atanh(x); },
           {-0.9, 0.9}},
      });
}

void add_activations(std::vector<Operator>& all) {
  using namespace elementary;
  constexpr Range kBend{-4, 4};
  add_functions(
      all, {
               {"Softplus", "y = log(1 + exp(x))", softplus, softplus_of, kBend},
               {"Softsign", "y = x / (1 + |x|)",
                [](const Tensor& x) { return vdiv(x, vadds(vabs(x), 1)); },
                [](double x) { return x / (1 + std::abs(x)); }, kBend},
               {"Mish", "y = x * tanh(softplus(x))",
                [](const Tensor& x) { return vmul(x, vtanh(softplus(x))); },
                [](double x) { return x * std::tanh(softplus_of(x)); }, kBend},
               {"HardSwish", "y = x * clip(x / 6 + 1 / 2, 0, 1)",
                [](const Tensor& x) { return vmul(x, vmuls(clip(vadds(x, 3), 6, 0), 1.0 / 6)); },
                [](double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); }, kBend},
           });
  all.push_back(elu_operator());
  all.push_back(hard_sigmoid_operator());
}

}  // namespace aicsim::kernels::ops
