// One function for each way of running a tile operation.
#pragma once

#include <cstdint>
#include <string>

#include "configs/chip.h"
#include "kernels/ir/builder.h"
#include "kernels/passes/mapping/strided_loop.h"

namespace aicsim::kernels::passes {

void map_transfer(ir::Builder& builder, ir::Op op, const StridedLoop& loop);

// An element-wise vector instruction. `fixed` are its operands other than addresses and strides.
void map_elementwise(ir::Builder& builder, const std::string& opcode, const StridedLoop& loop,
                     const ir::NamedOperands& fixed, const configs::CoreKind& core);

void map_splat(ir::Builder& builder, const StridedLoop& loop);
void map_row_reduction(ir::Builder& builder, ir::Op combine, const StridedLoop& loop);
void map_select(ir::Builder& builder, const ir::TileOp& tile, const StridedLoop& loop);

// For what the vector unit cannot do: an element at a time, on the scalar unit.
void map_to_scalar_unit(ir::Builder& builder, const ir::TileOp& tile, const StridedLoop& loop);

// Normal mask mode, with the first `lanes` on.
void enable_lanes(ir::Builder& builder, int64_t lanes);
// Counter mask mode.
void enable_elements(ir::Builder& builder, const ir::Expr& count);

}  // namespace aicsim::kernels::passes
