#include <cmath>

#include "kernels/ops/elementwise.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {
namespace {

uint64_t wrapped_power(int64_t base, int64_t exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? wrapped_power(base, exponent & 1) : 0;
  if (exponent == 0) return 1;
  const uint64_t root = wrapped_power(base, exponent / 2);
  return root * root * (exponent % 2 == 1 ? bits_in(base) : 1);
}

}  // namespace

Operator make_pow() {
  return binary_operator({
      .name = "Pow",
      .description = "x1 to the power of x2, with the special cases of C's pow",
      .dtypes = {DType::Float16, DType::BFloat16, DType::Float32, DType::Int8, DType::UInt8,
                 DType::Int32},
      .x1_fill = {0.25, 3},
      .x2_fill = {-2, 4},
      .compute = [](const dsl::Tensor& a, const dsl::Tensor& b) { return vpow(a, b); },
      .real = [](double a, double b) { return std::pow(a, b); },
      .integer = wrapped_power,
  });
}

}  // namespace aicsim::kernels::ops
