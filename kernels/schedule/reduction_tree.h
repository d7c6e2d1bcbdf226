#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/ir/builder.h"

namespace aicsim::kernels::schedule {

struct TileReduction {
  ir::Op combine = ir::Op::Add;
  std::string source;
  bool may_overwrite_source = false;
  std::vector<int64_t> extents;
  std::vector<int64_t> source_strides;
  std::string result;
  std::vector<int64_t> result_strides;  // 0 along the axes to reduce
};

// Reduces a tile by folding it in half again and again. That runs at the speed of an element-wise
// instruction, several times that of the reduction instructions, and keeps rounding errors small.
void write_reduction_tree(ir::Builder& builder, TileReduction reduction);

}  // namespace aicsim::kernels::schedule
