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
  std::vector<int64_t> source_strides;  // rows start on blocks, or lie end to end
  std::string result;
  std::vector<int64_t> result_strides;  // 0 along the axes to reduce
};

// Folds a tile in half again and again, which keeps rounding errors small, and then reduces what is
// left along its rows.
void write_reduction_tree(ir::Builder& builder, TileReduction reduction);

}  // namespace aicsim::kernels::schedule
