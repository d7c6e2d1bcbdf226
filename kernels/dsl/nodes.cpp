#include "kernels/dsl/nodes.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/element.h"
#include "isa/support/input_error.h"
#include "kernels/dsl/dsl.h"

namespace aicsim::kernels::dsl {
namespace {

Node leaf_node(Node::Kind kind, Shape shape, DType dtype, const Where& where) {
  if (shape.size() > kMaxRank) {
    refuse(where, fmt::format("{} has more than {} axes", to_string(shape), kMaxRank));
  }
  if (std::any_of(shape.begin(), shape.end(), [](int64_t extent) { return extent < 1; })) {
    refuse(where, fmt::format("{} has an empty axis", to_string(shape)));
  }
  if (dtype == DType::Float64 || dtype == DType::Int4 || dtype == DType::UInt64) {
    refuse(where, fmt::format("an AI Core cannot compute with {}", name_of(dtype)));
  }
  return {kind, std::move(shape), dtype, where};
}

}  // namespace

void refuse(const Where& where, const std::string& cause) {
  throw InputError({where.file, where.line}, cause);
}

void require_same_type(const Tensor& a, const Tensor& b, const Where& where) {
  if (a.dtype() == b.dtype()) return;
  refuse(where, fmt::format("the operands are {} and {}; use cast_to on one of them",
                            name_of(a.dtype()), name_of(b.dtype())));
}

void require_float(const Tensor& x, const Where& where) {
  if (is_float(x.dtype())) return;
  refuse(where, fmt::format("this call takes a float, not {}", name_of(x.dtype())));
}

Tensor map_node(ir::Op op, std::vector<Tensor> inputs, DType dtype, const Where& where,
                std::string mode, std::optional<uint64_t> literal) {
  Shape shape;
  for (const Tensor& input : inputs) {
    const auto wider = broadcast_shapes(shape, input.shape());
    if (!wider) {
      refuse(where, fmt::format("the shapes {} and {} do not broadcast", to_string(shape),
                                to_string(input.shape())));
    }
    shape = *wider;
  }
  return Tensor(
      {Node::Kind::Map, shape, dtype, where, std::move(inputs), op, std::move(mode), literal});
}

Tensor reinterpret(const Tensor& x, DType dtype, const Where& where) {
  return Tensor({Node::Kind::Alias, x.shape(), dtype, where, {x}});
}

Tensor placeholder(Shape shape, DType dtype, std::string name, const Where& where) {
  Node node = leaf_node(Node::Kind::Placeholder, std::move(shape), dtype, where);
  node.name = std::move(name);
  return Tensor(std::move(node));
}

Tensor iota(const Shape& shape, int64_t axis, const Where& where) {
  const int64_t rank = std::ssize(shape);
  if (axis < -rank || axis >= rank) {
    refuse(where, fmt::format("{} has no axis {}", to_string(shape), axis));
  }
  const auto along = static_cast<size_t>((axis + rank) % rank);
  if (shape[along] > INT32_MAX) {
    refuse(where, fmt::format("int32 cannot index {} elements", shape[along]));
  }
  Shape line(shape.size(), 1);
  line[along] = shape[along];
  if (line[along] == 1) return broadcast(0, line, DType::Int32, where);
  Node node = leaf_node(Node::Kind::Map, std::move(line), DType::Int32, where);
  node.op = ir::Op::Index;
  return Tensor(std::move(node));
}

Tensor broadcast(const Tensor& x, const Shape& shape, const Where& where) {
  if (broadcast_shapes(x.shape(), shape) != shape) {
    refuse(where,
           fmt::format("{} does not broadcast to {}", to_string(x.shape()), to_string(shape)));
  }
  Node node = leaf_node(Node::Kind::Alias, shape, x.dtype(), where);
  node.inputs = {x};
  return Tensor(std::move(node));
}

Tensor broadcast(double value, const Shape& shape, DType dtype, const Where& where) {
  // The vector unit cannot fill bytes.
  if (bytes_of(dtype) == 1) {
    return cast_to(broadcast(value, shape, DType::Float16, where), dtype, where);
  }
  Node node = leaf_node(Node::Kind::Constant, shape, dtype, where);
  node.literal = isa::encode_element(dtype, value);
  return Tensor(std::move(node));
}

}  // namespace aicsim::kernels::dsl
