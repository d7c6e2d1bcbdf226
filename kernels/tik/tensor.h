// Public header: see "What stays compatible" in docs/architecture.md.
//
// A strided view of a buffer, for the explicit builder.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/program.h"
#include "kernels/ir/tile_op.h"

namespace aicsim::kernels::tik {

using ir::Expr;
using Where = isa::SourceLine;

// As a default argument, the line of the call.
inline Where here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  return {file, line};
}

// A constant, or an expression with the most that it can be.
struct Count : ir::Extent {
  Count(int64_t fixed) : ir::Extent{fixed, fixed} {}       // NOLINT(google-explicit-constructor)
  Count(const ir::Extent& extent) : ir::Extent(extent) {}  // NOLINT(google-explicit-constructor)
  Count(const Expr& value, int64_t at_most)
      : ir::Extent{value, value.constant().value_or(at_most)} {}
};

// Offsets and strides are in elements. An instruction takes it as the address of its first element.
struct Tensor {
  std::string buffer;
  Space space = Space::GM;
  DType dtype = DType::Float32;
  Expr offset;
  std::vector<Count> shape;
  std::vector<int64_t> strides;

  Expr address() const;

  // The same shape, that many elements further on.
  Tensor operator+(const Expr& elements) const;
  // Drops the first axis.
  Tensor operator[](const Expr& index) const { return at({index}); }
  // Drops as many leading axes as there are indices.
  Tensor at(const std::vector<Expr>& indices, const Where& where = here()) const;
  Tensor slice(size_t axis, const Expr& first, const Count& count,
               const Where& where = here()) const;
  // Any shape from the same first element; packed row by row if there are no strides.
  Tensor view(std::vector<Count> new_shape, std::vector<int64_t> new_strides = {},
              const Where& where = here()) const;
  // The same bytes as another type. The last axis must be contiguous.
  Tensor as(DType other, const Where& where = here()) const;
  // In GM: accesses through it go round L2.
  Tensor bypassing_l2(const Where& where = here()) const;
};

}  // namespace aicsim::kernels::tik
