// One function for each way of running a tile operation.
#pragma once

#include <cstdint>
#include <string>

#include "kernels/passes/mapping/mapper.h"

namespace aicsim::kernels::passes {

void map_transfer(Mapper& mapper, ir::Op op, const StridedLoop& loop);
// For a core that copies only whole blocks. Neither touches a byte outside the tensor, and a store
// writes none outside its rows.
void map_block_load(Mapper& mapper, const StridedLoop& loop);
void map_block_store(Mapper& mapper, const StridedLoop& loop);

// An element-wise vector instruction. `fixed` are its operands other than addresses and strides.
void map_elementwise(ir::Builder& builder, const std::string& opcode, const StridedLoop& loop,
                     const ir::NamedOperands& fixed, const configs::CoreKind& core);

void map_splat(Mapper& mapper, const StridedLoop& loop);
void map_row_reduction(Mapper& mapper, ir::Op combine, const StridedLoop& loop);
void map_select(Mapper& mapper, const Operation& select, const StridedLoop& loop);

// Copies that move elements within their blocks. Each returns false if it is not of that kind.
// The source is contiguous along the innermost outer dimension, and both extents are whole squares.
bool map_transposition(Mapper& mapper, const StridedLoop& loop);
// Rows are packed end to end on one side, and start on blocks on the other.
bool map_packing(Mapper& mapper, const StridedLoop& loop);

// For what the vector unit cannot do: an element at a time, on the scalar unit.
bool scalar_unit_can(const Operation& operation, const StridedLoop& loop);
void map_to_scalar_unit(ir::Builder& builder, const Operation& operation, const StridedLoop& loop);

// Normal mask mode, with the first `lanes` on.
void enable_lanes(ir::Builder& builder, int64_t lanes);
// Normal mask mode, with the lanes of `pattern` on in each of the first blocks.
void enable_in_blocks(ir::Builder& builder, DType dtype, uint64_t pattern,
                      int64_t blocks = kBlocksPerRepeat);
// Counter mask mode.
void enable_elements(ir::Builder& builder, const ir::Expr& count);

}  // namespace aicsim::kernels::passes
