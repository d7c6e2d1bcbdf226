// Public header: the tensors of a graph that is being imported. See docs/import.md.
//
// These functions are for a mapping to call while it runs, and add to the graph of that import. A
// value knows its type and shape as soon as it is made. Whatever finds fault throws InputError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::host::importer {

using kernels::Shape;
using kernels::TensorDesc;
using Ints = std::vector<int64_t>;
using Reals = std::vector<double>;
using Attrs = std::map<std::string, kernels::AttrValue>;

// Row-major and little-endian.
struct Constant {
  TensorDesc desc;
  std::shared_ptr<const std::vector<std::byte>> bytes;
};

class Value {
 public:
  Value() = default;  // an optional tensor that is left out
  explicit Value(size_t id);

  explicit operator bool() const { return id_.has_value(); }
  size_t id() const;  // in the graph

  const TensorDesc& desc() const;
  DType dtype() const { return desc().dtype; }
  const Shape& shape() const { return desc().shape; }
  int64_t rank() const { return std::ssize(shape()); }
  int64_t elements() const { return desc().elements(); }
  // Counted from 0. A negative axis counts from the end.
  int64_t axis(int64_t signed_axis) const;
  int64_t extent(int64_t signed_axis) const { return shape()[axis(signed_axis)]; }

  // Whether it depends on none of the model's inputs.
  bool is_constant() const;
  // The elements, worked out now, for an operand that decides a shape or an attribute. If they
  // depend on inputs of the model, the graph holds only for the values that those were given.
  Ints integers() const;
  Reals reals() const;
  // The same for a tensor of one element.
  int64_t integer() const;
  double real() const;

 private:
  std::optional<size_t> id_;
  TensorDesc desc_;
};

using Values = std::vector<Value>;

Value constant(Constant tensor);
// One element for each of the shape's, or one for all.
Value constant(const TensorDesc& desc, const Reals& elements);
Value integer_constant(const TensorDesc& desc, const Ints& elements);

// A node of a registered operator, and its outputs. `inputs` are in the order of the prototype; a
// variadic input takes all that are left.
Values add_node(const std::string& op, const Values& inputs, Attrs attrs = {});
// The first of those outputs.
Value emit(const std::string& op, const Values& inputs, Attrs attrs = {});
// The same elements under another shape, at no cost. One extent may be -1, for the rest.
Value reshape(const Value& x, Shape shape);

}  // namespace aicsim::host::importer
