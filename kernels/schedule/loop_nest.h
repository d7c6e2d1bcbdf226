#pragma once

#include <string>
#include <vector>

#include "kernels/compiled.h"
#include "kernels/ir/kernel.h"
#include "kernels/schedule/tile_plan.h"

namespace aicsim::kernels::schedule {

struct LoopNest {
  ir::Kernel kernel;
  std::vector<std::string> arguments;
  std::vector<Workspace> workspaces;
};

// Writes the loops of tile_plan.h, sharing their iterations among the cores.
LoopNest write_loop_nest(const TiledFlow& tiled, const std::string& name);

}  // namespace aicsim::kernels::schedule
