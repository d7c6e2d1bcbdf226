#pragma once

#include <string>
#include <vector>

#include "configs/chip.h"
#include "kernels/compiled.h"
#include "kernels/ir/kernel.h"
#include "kernels/schedule/tile_plan.h"

namespace aicsim::kernels::schedule {

struct LoopNest {
  ir::Kernel kernel;
  std::vector<std::string> arguments;
  std::vector<Workspace> workspaces;
  int64_t blocks = 1;
};

// Writes the loops of tile_plan.h, sharing their iterations among the cores.
// On cores that cannot signal each other, a launch ends wherever they would have to meet.
std::vector<LoopNest> write_loop_nests(const TiledFlow& tiled, const configs::CoreKind& core,
                                       const std::string& name);

}  // namespace aicsim::kernels::schedule
