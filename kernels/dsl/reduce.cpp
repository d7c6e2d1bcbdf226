#include <fmt/format.h>

#include <bit>

#include "kernels/dsl/dsl.h"
#include "kernels/dsl/estimate.h"
#include "kernels/dsl/nodes.h"

namespace aicsim::kernels::dsl {
namespace {

Tensor reduce_node(ir::Op op, const Tensor& x, const Axes& axes, bool keepdims,
                   const Where& where) {
  const auto rank = static_cast<int64_t>(x.shape().size());
  Node node{Node::Kind::Reduce, {}, x.dtype(), where, {x}, op};
  node.reduced.assign(x.shape().size(), false);
  for (const int64_t axis : axes) {
    if (axis < -rank || axis >= rank) {
      refuse(where, fmt::format("{} has no axis {}", to_string(x.shape()), axis));
    }
    node.reduced[static_cast<size_t>(axis < 0 ? axis + rank : axis)] = true;
  }
  for (size_t axis = 0; axis < x.shape().size(); ++axis) {
    if (!node.reduced[axis] || keepdims) {
      node.shape.push_back(node.reduced[axis] ? 1 : x.shape()[axis]);
    }
  }
  return Tensor(std::move(node));
}

Tensor reduce_widely(ir::Op op, const Tensor& x, const Axes& axes, bool keepdims,
                     const Where& where) {
  DType wide = DType::Int32;
  if (x.dtype() == DType::Int64) wide = DType::Int64;
  // Only floats have reduction instructions, and fp32 holds every 16-bit integer.
  const bool picks_an_element = op == ir::Op::Max || op == ir::Op::Min;
  if (is_float(x.dtype()) || (picks_an_element && bytes_of(x.dtype()) < 4)) wide = DType::Float32;
  return cast_to(reduce_node(op, cast_to(x, wide, where), axes, keepdims, where), x.dtype(), where);
}

}  // namespace

Tensor sum(const Tensor& x, const Axes& axes, bool keepdims, const Where& where) {
  return reduce_widely(ir::Op::Add, x, axes, keepdims, where);
}

Tensor reduce_sum(const Tensor& x, const Axes& axes, bool keepdims, const Where& where) {
  return sum(x, axes, keepdims, where);
}

Tensor reduce_prod(const Tensor& x, const Axes& axes, bool keepdims, const Where& where) {
  return reduce_widely(ir::Op::Mul, x, axes, keepdims, where);
}

Tensor reduce_mean(const Tensor& x, const Axes& axes, bool keepdims, const Where& where) {
  const int64_t count =
      element_count(x.shape()) / element_count(sum(x, axes, keepdims, where).shape());
  // An integer sum must not wrap if the mean is to be right.
  const bool needs_64_bits = bits_of(x.dtype()) + std::bit_width(static_cast<uint64_t>(count)) > 31;
  DType wide = needs_64_bits ? DType::Int64 : DType::Int32;
  if (is_float(x.dtype())) wide = DType::Float32;
  const Tensor total = sum(cast_to(x, wide, where), axes, keepdims, where);
  // A true division, so that equal values have exactly that mean.
  const Tensor divisor = broadcast(static_cast<double>(count), {}, wide, where);
  return cast_to(vdiv(total, divisor, where), x.dtype(), where);
}

Tensor estimate_mean(const Tensor& x, const Axes& axes, uint64_t sparsity, const Where& where) {
  Node node = reduce_node(ir::Op::Add, x, axes, true, where).node();
  node.literal = sparsity;
  return Tensor(std::move(node));
}

Tensor reduce_max(const Tensor& x, const Axes& axes, bool keepdims, const Where& where) {
  return reduce_widely(ir::Op::Max, x, axes, keepdims, where);
}

Tensor reduce_min(const Tensor& x, const Axes& axes, bool keepdims, const Where& where) {
  return reduce_widely(ir::Op::Min, x, axes, keepdims, where);
}

Tensor reduce_all(const Tensor& x, const Axes& axes, bool keepdims, const Where& where) {
  return reduce_min(cast_to(x, DType::Bool, where), axes, keepdims, where);
}

Tensor reduce_any(const Tensor& x, const Axes& axes, bool keepdims, const Where& where) {
  return reduce_max(cast_to(x, DType::Bool, where), axes, keepdims, where);
}

// The least of the indices at which x equals its maximum.
Tensor arg_max(const Tensor& x, int64_t axis, bool keepdims, const Where& where) {
  const bool stays = !is_float(x.dtype()) && bytes_of(x.dtype()) >= 4;
  const Tensor wide = stays ? x : cast_to(x, DType::Float32, where);
  const Tensor largest = reduce_max(wide, {axis}, true, where);
  const int64_t count = element_count(x.shape()) / element_count(largest.shape());
  // Only floats have a reduction instruction.
  const Tensor index = cast_to(iota(x.shape(), axis, where),
                               count <= 1 << 24 ? DType::Float32 : DType::Int32, where);
  TensorOrScalar otherwise = static_cast<double>(count);
  if (is_float(x.dtype())) otherwise = vcmpsel(wide, wide, "eq", otherwise, index, where);
  const Tensor found = vcmpsel(wide, largest, "eq", index, otherwise, where);
  return cast_to(reduce_min(found, {axis}, keepdims, where), DType::Int32, where);
}

// The scheduler puts reductions over the same axes in one pass anyway.
std::vector<Tensor> tuple_sum(const std::vector<Tensor>& tensors, const Axes& axes, bool keepdims,
                              const Where& where) {
  std::vector<Tensor> sums;
  sums.reserve(tensors.size());
  for (const Tensor& tensor : tensors) sums.push_back(sum(tensor, axes, keepdims, where));
  return sums;
}

}  // namespace aicsim::kernels::dsl
