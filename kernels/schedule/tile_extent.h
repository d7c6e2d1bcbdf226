#pragma once

#include <cstdint>

#include "kernels/ir/builder.h"

namespace aicsim::kernels::schedule {

// The extent of the tile at `start`, a multiple of `size`. Written so that instruction mapping can
// see how short it may be, and leave out the code for shorter rows.
inline ir::Expr tile_extent(ir::Builder& builder, int64_t whole, int64_t size,
                            const ir::Expr& start) {
  if (whole % size == 0) return size;
  return builder.let("extent", larger(smaller(whole - start, size), whole % size));
}

}  // namespace aicsim::kernels::schedule
