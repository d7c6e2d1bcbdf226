// A tile operation as loops over strided addresses, which each kind of instruction then absorbs as
// many of as it can.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "kernels/ir/builder.h"

namespace aicsim::kernels::passes {

using Addresses = std::vector<ir::Expr>;  // the destination's, then each source's

struct Dimension {
  ir::Extent extent;
  std::vector<int64_t> strides;  // in bytes, for each operand
};

// Where one operand's elements are.
struct Strided {
  DType dtype = DType::UInt16;
  ir::Expr base;
  std::vector<int64_t> strides;  // in bytes, for each dimension

  Strided from(const ir::Expr& bytes) const { return {dtype, base + bytes, strides}; }
};

struct StridedLoop {
  std::vector<DType> dtypes;
  Addresses bases;
  std::vector<Dimension> outer;
  Dimension row;  // the innermost dimension

  // Drops outer dimensions of one element, and merges those that continue the one inside them.
  void merge_dimensions();
  std::vector<Dimension> outer_without(size_t index) const;
  std::vector<ir::Extent> extents() const;
  Strided operand(size_t index) const;
};

// Both merge what dimensions they can.
StridedLoop loop_over(const std::vector<ir::Extent>& extents, const std::vector<Strided>& operands);
StridedLoop to_strided_loop(const ir::TileOp& tile, const ir::Kernel& kernel);

// The dimension in steps of `size`, the last of which may be partial.
Dimension in_steps_of(const Dimension& dimension, int64_t size);

// Writes loops over the dimensions.
void for_each_point(ir::Builder& builder, const std::vector<Dimension>& dimensions,
                    const Addresses& bases, const std::function<void(const Addresses&)>& body);

// Writes a loop over the dimension in pieces of at most `limit` steps.
void for_each_piece(ir::Builder& builder, const Dimension& dimension, int64_t limit,
                    const Addresses& bases,
                    const std::function<void(const Addresses&, const ir::Expr& steps)>& body);

// The largest value that an instruction's operand can hold.
int64_t operand_limit(std::string_view opcode, std::string_view operand);

}  // namespace aicsim::kernels::passes
