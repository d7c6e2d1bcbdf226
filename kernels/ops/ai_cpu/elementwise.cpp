// The AI CPU's kernels for element-wise operators. Integers wrap as they are stored.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "isa/element.h"
#include "kernels/ops/ai_cpu/support.h"
#include "kernels/ops/families/families.h"
#include "kernels/ops/prototype.h"

namespace aicsim::kernels::ops {
namespace cpu {
namespace {

using Word = uint64_t;

int64_t wrapping_sum(int64_t a, int64_t b) { return static_cast<int64_t>(Word(a) + Word(b)); }
int64_t wrapping_difference(int64_t a, int64_t b) {
  return static_cast<int64_t>(Word(a) - Word(b));
}
int64_t wrapping_product(int64_t a, int64_t b) { return static_cast<int64_t>(Word(a) * Word(b)); }

int64_t quotient(int64_t a, int64_t b) {
  return b >= -1 && b <= 1 ? wrapping_product(a, b) : a / b;
}
int64_t remainder(int64_t a, int64_t b) {
  return wrapping_difference(a, wrapping_product(quotient(a, b), b));
}

template <typename T>
T with_divisors_sign(T rest, T divisor) {
  return (rest < 0 && divisor > 0) || (rest > 0 && divisor < 0) ? rest + divisor : rest;
}

int64_t whole_power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  int64_t power = 1;
  for (auto bits = static_cast<Word>(exponent); bits != 0;
       bits >>= 1, base = wrapping_product(base, base)) {
    if ((bits & 1) != 0) power = wrapping_product(power, base);
  }
  return power;
}

double logistic(double x) { return 1 / (1 + exp(-x)); }
double smooth_ramp(double x) { return std::max(x, 0.0) + log1p(exp(-std::abs(x))); }
double unit_ramp(double x) { return std::min(std::max(x, 0.0), 1.0); }

double log_of_base(const OpCall& call) {
  return call.attr<double>("base") == -1 ? 1 : log(call.attr<double>("base"));
}

double scaled_and_shifted(double x, const OpCall& call) {
  return call.attr<double>("scale") * x + call.attr<double>("shift");
}

// A gate that is shut gives the limit, 0, even for an infinite x.
double gated(double x, double gate) { return gate == 0 ? 0 : x * gate; }

double swish(double x, const OpCall& call) {
  const double scale = call.attr<double>("scale");
  return gated(x, scale == 0 ? 0.5 : logistic(scale * x));
}

double gelu(double x, const OpCall& call) {
  if (call.attr<std::string>("approximate") != "tanh")
    return gated(x, erfc(-x / std::numbers::sqrt2) / 2);
  return gated(
      x, logistic(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi * (x + 0.044715 * x * x * x)));
}

// Each input, broadcast to the shape of them all.
WideTensors aligned(const OpCall& call, const WideTensors& inputs) {
  Shape whole;
  for (const auto& [name, desc] : call.inputs)
    whole = broadcast_shapes(whole, desc.shape).value_or(whole);
  WideTensors all;
  for (const auto& [name, desc] : call.inputs)
    all[name] = picked(inputs.at(name), broadcast_places(desc.shape, whole));
  return all;
}

struct UnaryRow {
  const char* name;
  double (*real)(double, const OpCall&);
  int64_t (*integer)(int64_t) = nullptr;
};

std::vector<UnaryRow> cpu_unary_rows() {
  using Call = const OpCall&;
  return {
      {"Neg", [](double x, Call) { return -x; },
       [](int64_t x) { return wrapping_difference(0, x); }},
      {"Abs", [](double x, Call) { return std::abs(x); },
       [](int64_t x) { return x < 0 ? wrapping_difference(0, x) : x; }},
      {"Relu", [](double x, Call) { return x < 0 ? 0 : x; },
       [](int64_t x) { return std::max<int64_t>(x, 0); }},
      {"Sign",
       [](double x, Call) { return std::abs(x) > 0 ? std::clamp(x * HUGE_VAL, -1.0, 1.0) : x; },
       [](int64_t x) { return std::clamp<int64_t>(x, -1, 1); }},
      {"Square", [](double x, Call) { return x * x; },
       [](int64_t x) { return wrapping_product(x, x); }},
      {"Invert", nullptr, [](int64_t x) { return ~x; }},
      {"Floor", [](double x, Call) { return std::floor(x); }},
      {"Ceil", [](double x, Call) { return std::ceil(x); }},
      {"Round", [](double x, Call) { return std::isinf(x) ? x : x - std::remainder(x, 1); }},
      {"Reciprocal", [](double x, Call) { return 1 / x; }},
      {"Sqrt", [](double x, Call) { return std::sqrt(x); }},
      {"Rsqrt", [](double x, Call) { return 1 / std::sqrt(x); }},
      {"Exp",
       [](double x, Call call) { return exp(scaled_and_shifted(x, call) * log_of_base(call)); }},
      {"Log",
       [](double x, Call call) { return log(scaled_and_shifted(x, call)) / log_of_base(call); }},
      {"Expm1", [](double x, Call) { return expm1(x); }},
      {"Log1p", [](double x, Call) { return log1p(x); }},
      {"Sin", [](double x, Call) { return sine(x, 0); }},
      {"Cos", [](double x, Call) { return sine(x, 1); }},
      {"Tan", [](double x, Call) { return sine(x, 0) / sine(x, 1); }},
      {"Tanh", [](double x, Call) { return tanh(x); }},
      {"Erf", [](double x, Call) { return erf(x); }},
      {"Sigmoid", [](double x, Call) { return logistic(x); }},
      {"Swish", swish},
      {"Gelu", gelu},
      {"Softplus", [](double x, Call) { return smooth_ramp(x); }},
      {"Softsign", [](double x, Call) { return x / (std::abs(x) + 1); }},
      {"Mish", [](double x, Call) { return x * tanh(smooth_ramp(x)); }},
      {"HardSwish", [](double x, Call) { return x * unit_ramp((x + 3) / 6); }},
      {"HardSigmoid",
       [](double x, Call call) {
         return unit_ramp(x * call.attr<double>("alpha") + call.attr<double>("beta"));
       }},
      {"LeakyRelu",
       [](double x, Call call) { return x < 0 ? x * call.attr<double>("negative_slope") : x; }},
      {"Elu",
       [](double x, Call call) {
         const double tail =
             call.attr<double>("alpha") * expm1(x * call.attr<double>("input_scale"));
         return call.attr<double>("scale") * (x > 0 ? x : tail);
       }},
  };
}

struct BinaryRow {
  const char* name;
  double (*real)(double, double);
  int64_t (*integer)(int64_t, int64_t);
  bool needs_sign = true;  // it would take a large uint64 for negative
  std::vector<DType> also;
};

std::vector<BinaryRow> cpu_binary_rows() {
  return {
      {"Add", [](double a, double b) { return a + b; }, wrapping_sum, false},
      {"Sub", [](double a, double b) { return a - b; }, wrapping_difference, false},
      {"Mul", [](double a, double b) { return a * b; }, wrapping_product, false},
      {"RealDiv", [](double a, double b) { return a / b; }, nullptr},
      {"Div", [](double a, double b) { return a / b; }, quotient},
      {"Maximum", [](double a, double b) { return std::isnan(b) ? b : std::max(a, b); },
       [](int64_t a, int64_t b) { return std::max(a, b); }},
      {"Minimum", [](double a, double b) { return std::isnan(b) ? b : std::min(a, b); },
       [](int64_t a, int64_t b) { return std::min(a, b); }},
      {"Pow", pow, whole_power, true, {DType::Int16, DType::Int64}},
      {"Mod", [](double a, double b) { return std::fmod(a, b); }, remainder, true, float_dtypes()},
      {"FloorMod", [](double a, double b) { return with_divisors_sign(std::fmod(a, b), b); },
       [](int64_t a, int64_t b) { return b == 0 ? 0 : with_divisors_sign(remainder(a, b), b); },
       true, float_dtypes()},
      {"BitwiseAnd", nullptr, [](int64_t a, int64_t b) { return a & b; }, false},
      {"BitwiseOr", nullptr, [](int64_t a, int64_t b) { return a | b; }, false},
      {"BitwiseXor", nullptr, [](int64_t a, int64_t b) { return a ^ b; }, false},
      {"LeftShift", nullptr,
       [](int64_t a, int64_t b) {
         return b < 0 || b > 63 ? 0 : wrapping_product(a, whole_power(2, b));
       },
       false},
      {"RightShift", nullptr,
       [](int64_t a, int64_t b) {
         return b < 0 || b > 63 ? 0 : static_cast<int64_t>(Word(a) / Word(whole_power(2, b)));
       },
       false},
  };
}

std::vector<DType> dtypes_served(bool has_reals, bool has_integers,
                                 std::vector<DType> dtypes = {}) {
  for (const DType dtype : wide_dtypes()) {
    if (is_float(dtype) ? has_reals : has_integers) dtypes.push_back(dtype);
  }
  return dtypes;
}

CpuKernel unary_kernel(const UnaryRow& row) {
  const auto run = [row](const OpCall& call, const WideTensors& inputs) {
    require_signed_range(call, inputs);
    WideTensor y = inputs.at("x");
    for (double& x : y.reals) x = row.real(x, call);
    for (int64_t& x : y.integers) x = row.integer(x);
    return result(std::move(y));
  };
  return {.run = run, .more_dtypes = dtypes_served(row.real != nullptr, row.integer != nullptr)};
}

CpuKernel binary_kernel(const BinaryRow& row) {
  const auto run = [row](const OpCall& call, const WideTensors& inputs) {
    if (row.needs_sign) require_signed_range(call, inputs);
    WideTensors both = aligned(call, inputs);
    WideTensor& y = both.at("x1");
    std::ranges::transform(y.reals, both.at("x2").reals, y.reals.begin(), row.real);
    std::ranges::transform(y.integers, both.at("x2").integers, y.integers.begin(), row.integer);
    return result(std::move(y));
  };
  return {.run = run,
          .more_dtypes = dtypes_served(row.real != nullptr, row.integer != nullptr, row.also)};
}

// What it gives when x1 is less, equal, greater, and unordered.
CpuKernel comparison_kernel(std::array<int64_t, 4> answers) {
  const auto run = [answers](const OpCall& call, const WideTensors& inputs) {
    require_signed_range(call, inputs);
    const WideTensors both = aligned(call, inputs);
    WideTensor y;
    const auto compare = [&](const auto& a, const auto& b) {
      for (size_t i = 0; i < a.size(); ++i) {
        const size_t otherwise = a[i] > b[i] ? 2 : 3;
        y.integers.push_back(
            answers.at(a[i] <= b[i] ? static_cast<size_t>(a[i] == b[i]) : otherwise));
      }
    };
    compare(both.at("x1").reals, both.at("x2").reals);
    compare(both.at("x1").integers, both.at("x2").integers);
    return result(std::move(y));
  };
  return {.run = run, .more_dtypes = wide_dtypes()};
}

CpuKernel test_kernel(bool (*holds)(double)) {
  const auto run = [holds](const OpCall&, const WideTensors& inputs) {
    WideTensor y;
    for (const double x : inputs.at("x").reals) y.integers.push_back(holds(x) ? 1 : 0);
    return result(std::move(y));
  };
  return {.run = run, .more_dtypes = {DType::Float64}};
}

std::vector<WideTensor> select_on_cpu(const OpCall& call, const WideTensors& inputs) {
  if (call.input("condition").dtype != DType::Bool)
    throw KeyError("inputs.condition.dtype", "condition must be bool");
  WideTensors all = aligned(call, inputs);
  WideTensor& y = all.at("x1");
  const WideTensor& otherwise = all.at("x2");
  const std::vector<int64_t>& condition = all.at("condition").integers;
  for (size_t i = 0; i < condition.size(); ++i) {
    if (condition[i] != 0) continue;
    if (y.reals.empty()) {
      y.integers[i] = otherwise.integers[i];
    } else {
      y.reals[i] = otherwise.reals[i];
    }
  }
  return result(std::move(y));
}

std::vector<WideTensor> clip_on_cpu(const OpCall& call, const WideTensors& inputs) {
  require_signed_range(call, inputs);
  WideTensors all = aligned(call, inputs);
  WideTensor& y = all.at("x");
  for (const std::string side : {"min", "max"}) {
    const bool is_lower = side == "min";
    const double fixed =
        call.defaulted_attrs.contains(side) ? call.attr<double>(side) * 2 : call.attr<double>(side);
    const auto whole = static_cast<int64_t>(
        isa::encode_element(DType::Int64, is_lower ? std::ceil(fixed) : std::floor(fixed)));
    const WideTensor bounds = all.contains("clip_value_" + side) ? all.at("clip_value_" + side)
                                                                 : WideTensor{{fixed}, {whole}};
    const auto apply = [&](auto& values, const auto& limits) {
      for (size_t i = 0; i < values.size(); ++i) {
        const auto limit = limits[i % limits.size()];
        if (std::isnan(limit) || (is_lower ? values[i] < limit : values[i] > limit))
          values[i] = limit;
      }
    };
    apply(y.reals, bounds.reals);
    apply(y.integers, bounds.integers);
  }
  return result(std::move(y));
}

std::vector<WideTensor> cast_on_cpu(const OpCall& call, const WideTensors& inputs) {
  const DType from = call.input("x").dtype;
  const DType to = call.attr<DType>("dst_type");
  if (call.attr<bool>("truncate")) throw KeyError("attrs.truncate", "the AI CPU only rounds");
  WideTensor x = inputs.at("x");
  if (!is_float(from) && !is_float(to) && to != DType::Bool) return result(std::move(x));
  for (const int64_t whole : x.integers) x.reals.push_back(isa::decode_element(from, Word(whole)));
  if (is_float(to)) return result({std::move(x.reals)});
  WideTensor y;
  for (const double real : x.reals) {
    const Word bits = to == DType::Bool ? Word(real != 0) : isa::encode_element(to, real);
    y.integers.push_back(static_cast<int64_t>(isa::widen_element(to, bits)));
  }
  return result(std::move(y));
}

std::vector<WideTensor> broadcast_on_cpu(const OpCall& call, const WideTensors& inputs) {
  return result(
      picked(inputs.at("x"), broadcast_places(call.input("x").shape, call.attr<Shape>("shape"))));
}

}  // namespace
}  // namespace cpu

void attach_cpu_elementwise(std::vector<Operator>& all) {
  const auto kernel_of = [&](const char* name) -> auto& {
    return operator_called(all, name).ai_cpu;
  };
  for (const cpu::UnaryRow& row : cpu::cpu_unary_rows()) kernel_of(row.name) = unary_kernel(row);
  for (const cpu::BinaryRow& row : cpu::cpu_binary_rows()) kernel_of(row.name) = binary_kernel(row);
  kernel_of("Less") = cpu::comparison_kernel({1, 0, 0, 0});
  kernel_of("LessEqual") = cpu::comparison_kernel({1, 1, 0, 0});
  kernel_of("Equal") = cpu::comparison_kernel({0, 1, 0, 0});
  kernel_of("NotEqual") = cpu::comparison_kernel({1, 0, 1, 1});
  kernel_of("GreaterEqual") = cpu::comparison_kernel({0, 1, 1, 0});
  kernel_of("Greater") = cpu::comparison_kernel({0, 0, 1, 0});
  kernel_of("IsNan") = cpu::test_kernel([](double x) { return std::fpclassify(x) == FP_NAN; });
  kernel_of("IsFinite") = cpu::test_kernel([](double x) { return std::abs(x) < HUGE_VAL; });
  kernel_of("Select") = CpuKernel{.run = cpu::select_on_cpu, .more_dtypes = cpu::wide_dtypes()};
  kernel_of("Clip") = CpuKernel{.run = cpu::clip_on_cpu, .more_dtypes = cpu::wide_dtypes()};
  kernel_of("Cast") = CpuKernel{.run = cpu::cast_on_cpu, .more_dtypes = cpu::wide_dtypes()};
  kernel_of("BroadcastTo") =
      CpuKernel{.run = cpu::broadcast_on_cpu, .more_dtypes = cpu::wide_dtypes()};
}

}  // namespace aicsim::kernels::ops
