#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "isa/program.h"
#include "kernels/ir/tile_op.h"
#include "kernels/tensor_desc.h"

namespace aicsim::kernels::dsl {

using Where = isa::SourceLine;

// As a default argument, the line of the call.
inline Where here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  return {file, line};
}

struct Node;
struct Product;

// A value in a computation. It holds no data, only how to compute it.
class Tensor {
 public:
  explicit Tensor(Node node);

  const Shape& shape() const;
  DType dtype() const;
  const Node& node() const { return *node_; }

 private:
  std::shared_ptr<const Node> node_;
};

struct Node {
  enum class Kind : uint8_t {
    Placeholder,
    Constant,
    Alias,  // its input's bits, broadcast to `shape` or under another type's name
    Map,    // `op` on inputs that broadcast as in NumPy
    Reduce,
    Product,  // of matrices, on the cube
  };

  Kind kind = Kind::Placeholder;
  Shape shape;
  DType dtype = DType::Float32;
  Where where;
  std::vector<Tensor> inputs;
  ir::Op op = ir::Op::Copy;
  std::string mode;
  // A placeholder has one if it is that half of each of its argument's rows.
  std::optional<uint64_t> literal;
  std::string name;           // of a placeholder
  std::vector<bool> reduced;  // for each axis of a reduction's input
  std::shared_ptr<const Product> product;
};

inline Tensor::Tensor(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}
inline const Shape& Tensor::shape() const { return node_->shape; }
inline DType Tensor::dtype() const { return node_->dtype; }

}  // namespace aicsim::kernels::dsl
