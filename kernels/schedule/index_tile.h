// The vector unit has no instruction that counts. An element's index along an axis is its place in
// the tile, which is built once, plus the tile's start.
#pragma once

#include <string>
#include <vector>

#include "kernels/ir/builder.h"
#include "kernels/schedule/dataflow.h"

namespace aicsim::kernels::schedule {

// Adds the values whose sum is the int32 index along `axis`, which is a set of one.
ValueId add_index(Dataflow& flow, AxisSet axis, const isa::SourceLine& source);

// Writes one of those whose `op` is Index.
void write_index(ir::Builder& builder, const Value& value, const std::string& into,
                 const std::vector<ir::Expr>& tile_start);

}  // namespace aicsim::kernels::schedule
