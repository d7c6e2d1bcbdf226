// Element-wise logic, bits, signs and integer division.
#include <cmath>
#include <limits>

#include "kernels/ops/elementwise.h"
#include "kernels/ops/families/families.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {
namespace logic {
namespace {

using dsl::Tensor;

std::vector<DType> integer_dtypes() {
  std::vector<DType> dtypes = arithmetic_dtypes();
  std::erase_if(dtypes, is_float);
  return dtypes;
}

uint64_t truncated_quotient(int64_t a, int64_t b) {
  if (b == -1) return 0 - bits_in(a);
  return b == 0 ? 0 : bits_in(a / b);
}

uint64_t floored_remainder(int64_t a, int64_t b) {
  const int64_t rest = b == 0 || b == -1 ? 0 : a % b;
  return bits_in(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest);
}

double floored_real_remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

Tensor sign_of(const Tensor& x) {
  if (!is_float(x.dtype())) return clip(x, 1, -1);
  return vcmpsel(x, 0.0, "gt", 1.0, vcmpsel(x, 0.0, "lt", -1.0, x));
}

// A test of each float, with a bool result.
Operator float_test(const Unary& test) {
  Operator op = unary_operator(test);
  op.outputs = {{"y", "bool, of x's shape"}};
  op.infer = [](const OpCall& call) {
    return std::vector<TensorDesc>{{DType::Bool, call.input("x").shape, call.input("x").format}};
  };
  op.reference = [holds = test.real](const OpCall&, const WideTensors& inputs) {
    WideTensor y;
    for (const double x : inputs.at("x").reals)
      y.integers.push_back(static_cast<int64_t>(holds(x)));
    return only(std::move(y));
  };
  return op;
}

// No AI Core has shifts by a tensor, or these types.
Operator shift_operator(const std::string& name, const std::string& description,
                        uint64_t (*integer)(int64_t, int64_t)) {
  Operator op =
      binary_operator({.name = name,
                       .description = description,
                       .dtypes = {DType::UInt8, DType::UInt16, DType::UInt32, DType::UInt64},
                       .x1_fill = {0, 100},
                       .x2_fill = {0, 7},
                       .compute = nullptr,
                       .real = nullptr,
                       .integer = integer});
  op.algorithms.clear();
  op.least_vector_bytes = nullptr;
  return op;
}

std::vector<Unary> unary_rows() {
  return {
      {.name = "Square",
       .description = "y = x * x",
       .dtypes = arithmetic_dtypes(),
       .compute = [](const Tensor& x) { return vmul(x, x); },
       .real = [](double x) { return x * x; },
       .integer = [](int64_t x) { return bits_in(x) * bits_in(x); }},
      {.name = "Sign",
       .description = "-1, 0 or 1; NaN stays",
       .dtypes = arithmetic_dtypes(),
       .compute = sign_of,
       .real = [](double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1, x); },
       .integer = [](int64_t x) { return bits_in(x == 0 ? 0 : x >> 63 | 1); }},
      {.name = "LogicalNot",
       .description = "Whether x does not hold",
       .dtypes = {DType::Bool},
       .compute = [](const Tensor& x) { return vlogic(x, std::nullopt, "logic_not"); },
       .real = nullptr,
       .integer = [](int64_t x) { return bits_in(1 - x); }},
      {.name = "Invert",
       .description = "Flips every bit",
       .dtypes = integer_dtypes(),
       .fill = {-100, 100},
       .compute = [](const Tensor& x) { return vnot(x); },
       .real = nullptr,
       .integer = [](int64_t x) { return ~bits_in(x); }},
  };
}

std::vector<Binary> binary_rows() {
  constexpr Range kMany{-100, 100};
  constexpr Range kDivisors{1, 9};
  return {
      {"LogicalAnd",
       {},
       "Whether both hold",
       {DType::Bool},
       {},
       {},
       [](const Tensor& a, const Tensor& b) { return vlogic(a, b, "logic_and"); },
       nullptr,
       [](int64_t a, int64_t b) { return bits_in(a * b); }},
      {"LogicalOr",
       {},
       "Whether either holds",
       {DType::Bool},
       {},
       {},
       [](const Tensor& a, const Tensor& b) { return vlogic(a, b, "logic_or"); },
       nullptr,
       [](int64_t a, int64_t b) { return bits_in(a + b - a * b); }},
      {"BitwiseAnd",
       {},
       "The bits that both have",
       integer_dtypes(),
       kMany,
       kMany,
       [](const Tensor& a, const Tensor& b) { return vand(a, b); },
       nullptr,
       [](int64_t a, int64_t b) { return bits_in(a) & bits_in(b); }},
      {"BitwiseOr",
       {},
       "The bits that either has",
       integer_dtypes(),
       kMany,
       kMany,
       [](const Tensor& a, const Tensor& b) { return vor(a, b); },
       nullptr,
       [](int64_t a, int64_t b) { return bits_in(a) | bits_in(b); }},
      {"BitwiseXor",
       {},
       "The bits that just one has",
       integer_dtypes(),
       kMany,
       kMany,
       [](const Tensor& a, const Tensor& b) { return vand(vor(a, b), vnot(vand(a, b))); },
       nullptr,
       [](int64_t a, int64_t b) { return bits_in(a) ^ bits_in(b); }},
      {"Div",
       {"TruncateDiv"},
       "y = x1 / x2. Integers truncate, and give 0 for a divisor of 0",
       arithmetic_dtypes(),
       kMany,
       kDivisors,
       [](const Tensor& a, const Tensor& b) { return vdiv(a, b); },
       [](double a, double b) { return a / b; },
       truncated_quotient},
      // The remainder of floats is exact only on the AI CPU.
      {"Mod",
       {"TruncateMod"},
       "The remainder of x1 / x2, with x1's sign",
       integer_dtypes(),
       kMany,
       kDivisors,
       [](const Tensor& a, const Tensor& b) { return vsub(a, vmul(vdiv(a, b), b)); },
       [](double a, double b) { return std::fmod(a, b); },
       [](int64_t a, int64_t b) { return bits_in(a) - truncated_quotient(a, b) * bits_in(b); }},
      {"FloorMod",
       {},
       "The remainder of x1 / x2, with x2's sign",
       integer_dtypes(),
       kMany,
       kDivisors,
       [](const Tensor& a, const Tensor& b) { return vmod(a, b); },
       floored_real_remainder,
       floored_remainder},
  };
}

}  // namespace
}  // namespace logic

void add_logic_and_division(std::vector<Operator>& all) {
  using namespace logic;
  for (const Unary& row : unary_rows()) all.push_back(unary_operator(row));
  for (const Binary& row : binary_rows()) all.push_back(binary_operator(row));
  all.push_back(float_test({.name = "IsNan",
                            .description = "Whether x is NaN",
                            .compute = [](const Tensor& x) { return vcmp(x, x, "ne"); },
                            .real = [](double x) { return std::isnan(x) ? 1.0 : 0.0; }}));
  all.push_back(float_test({.name = "IsFinite",
                            .description = "Whether x is neither infinite nor NaN",
                            .compute =
                                [](const Tensor& x) {
                                  return vcmp(vabs(x), std::numeric_limits<double>::infinity(),
                                              "lt");
                                },
                            .real = [](double x) { return std::isfinite(x) ? 1.0 : 0.0; }}));
  all.push_back(
      shift_operator("LeftShift", "x1's bits, x2 places to the left",
                     [](int64_t a, int64_t b) { return bits_in(b) < 64 ? bits_in(a) << b : 0; }));
  all.push_back(
      shift_operator("RightShift", "x1's bits, x2 places to the right",
                     [](int64_t a, int64_t b) { return bits_in(b) < 64 ? bits_in(a) >> b : 0; }));
}

}  // namespace aicsim::kernels::ops
