// The compute language, with the names of the vendor's TBE DSL.
//
// Operands have one type and broadcast as in NumPy. Where the vector unit lacks a type, a call
// computes in a wider one and converts back. Integers wrap. A call that cannot be computed throws
// InputError with the caller's line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels/dsl/tensor.h"

namespace aicsim::kernels::dsl {

using TensorOrScalar = std::variant<Tensor, double>;
using Axes = std::vector<int64_t>;  // negative ones count from the end

enum class ImplMode : uint8_t {
  HighPrecision,
  HighPerformance,  // the hardware's estimate, good to about 8 bits
};

// The kernel's argument `name`. Any shape with the right number of elements is a view of it.
Tensor placeholder(Shape shape, DType dtype, std::string name, const Where& where = here());
Tensor broadcast(const Tensor& x, const Shape& shape, const Where& where = here());
Tensor broadcast(double value, const Shape& shape, DType dtype, const Where& where = here());
// Each element's int32 index along `axis`. It has 1 for the other extents, so it broadcasts to
// `shape`.
Tensor iota(const Shape& shape, int64_t axis, const Where& where = here());

// Floats round to nearest even, and truncate and saturate into integers. Integers wrap.
Tensor cast_to(const Tensor& x, DType dtype, const Where& where = here());
// From a float to int32.
Tensor ceil(const Tensor& x, const Where& where = here());
Tensor floor(const Tensor& x, const Where& where = here());
Tensor trunc(const Tensor& x, const Where& where = here());
Tensor round(const Tensor& x, const Where& where = here());          // ties to even
Tensor round_half_up(const Tensor& x, const Where& where = here());  // ties away from zero

Tensor vadd(const Tensor& a, const Tensor& b, const Where& where = here());
Tensor vsub(const Tensor& a, const Tensor& b, const Where& where = here());
Tensor vmul(const Tensor& a, const Tensor& b, const Where& where = here());
// Integers truncate, and give 0 for a divisor of 0.
Tensor vdiv(const Tensor& a, const Tensor& b, const Where& where = here());
// a - floor(a / b) * b
Tensor vmod(const Tensor& a, const Tensor& b, const Where& where = here());
Tensor vmax(const Tensor& a, const Tensor& b, const Where& where = here());
Tensor vmin(const Tensor& a, const Tensor& b, const Where& where = here());

Tensor vadds(const Tensor& x, double scalar, const Where& where = here());
Tensor vmuls(const Tensor& x, double scalar, const Where& where = here());
Tensor vmaxs(const Tensor& x, double scalar, const Where& where = here());
Tensor vmins(const Tensor& x, double scalar, const Where& where = here());
Tensor clip(const Tensor& x, double max_value, double min_value, const Where& where = here());

Tensor vabs(const Tensor& x, const Where& where = here());
Tensor vexp(const Tensor& x, const Where& where = here());
Tensor vlog(const Tensor& x, const Where& where = here());
Tensor vsqrt(const Tensor& x, const Where& where = here());
Tensor vrec(const Tensor& x, ImplMode mode = ImplMode::HighPrecision, const Where& where = here());
Tensor vrsqrt(const Tensor& x, ImplMode mode = ImplMode::HighPrecision,
              const Where& where = here());

Tensor vrelu(const Tensor& x, const Where& where = here());
Tensor vlrelu(const Tensor& x, double alpha = 0, const Where& where = here());
Tensor vaddrelu(const Tensor& a, const Tensor& b, const Where& where = here());
Tensor vsubrelu(const Tensor& a, const Tensor& b, const Where& where = here());

// scalar * a + b
Tensor vaxpy(const Tensor& a, const Tensor& b, double scalar, const Where& where = here());
// a * b + c
Tensor vmla(const Tensor& a, const Tensor& b, const Tensor& c, const Where& where = here());
// a * c + b
Tensor vmadd(const Tensor& a, const Tensor& b, const Tensor& c, const Where& where = here());
Tensor vmaddrelu(const Tensor& a, const Tensor& b, const Tensor& c, const Where& where = here());

Tensor vand(const Tensor& a, const Tensor& b, const Where& where = here());
Tensor vor(const Tensor& a, const Tensor& b, const Where& where = here());
Tensor vnot(const Tensor& x, const Where& where = here());
// On bool tensors: "logic_and", "logic_or", or "logic_not" without `b`.
Tensor vlogic(const Tensor& a, const std::optional<Tensor>& b, std::string_view operation,
              const Where& where = here());

// "eq", "ne", "lt", "gt", "le" or "ge", as IEEE 754 has them. The result is bool.
Tensor vcmp(const Tensor& a, const TensorOrScalar& b, std::string_view operation = "lt",
            const Where& where = here());
// Between two scalars the result is float16.
Tensor vsel(const Tensor& condition, const TensorOrScalar& if_true, const TensorOrScalar& if_false,
            const Where& where = here());
// Between two scalars the result has the type of `a`.
Tensor vcmpsel(const Tensor& a, const TensorOrScalar& b, std::string_view operation,
               const TensorOrScalar& if_true, const TensorOrScalar& if_false,
               const Where& where = here());

// These accumulate in at least 32 bits.
Tensor sum(const Tensor& x, const Axes& axes, bool keepdims = false, const Where& where = here());
Tensor reduce_sum(const Tensor& x, const Axes& axes, bool keepdims = false,
                  const Where& where = here());
Tensor reduce_prod(const Tensor& x, const Axes& axes, bool keepdims = false,
                   const Where& where = here());
Tensor reduce_mean(const Tensor& x, const Axes& axes, bool keepdims = false,
                   const Where& where = here());
Tensor reduce_max(const Tensor& x, const Axes& axes, bool keepdims = false,
                  const Where& where = here());
Tensor reduce_min(const Tensor& x, const Axes& axes, bool keepdims = false,
                  const Where& where = here());
Tensor reduce_all(const Tensor& x, const Axes& axes, bool keepdims = false,
                  const Where& where = here());
Tensor reduce_any(const Tensor& x, const Axes& axes, bool keepdims = false,
                  const Where& where = here());
// The first int32 index of the largest element along `axis`. NaN counts as the largest.
Tensor arg_max(const Tensor& x, int64_t axis, bool keepdims = false, const Where& where = here());
std::vector<Tensor> tuple_sum(const std::vector<Tensor>& tensors, const Axes& axes,
                              bool keepdims = false, const Where& where = here());

}  // namespace aicsim::kernels::dsl
