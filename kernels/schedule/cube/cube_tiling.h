// Cube tiling: from a product and its tiling to the loop IR.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/compiled.h"
#include "kernels/ir/kernel.h"
#include "kernels/schedule/cube/results.h"
#include "kernels/schedule/cube/tail.h"
#include "kernels/schedule/cube/tiled_product.h"

namespace aicsim::kernels::schedule::cube {

struct CubeKernel {
  std::string name;
  std::vector<dsl::Tensor> operands;  // the placeholders for A, B and what the bias table adds
  Tail tail;
  dsl::Where where;
};

struct TiledKernel {
  ir::Kernel cube;
  std::optional<ir::Kernel> vector;  // of a mixed launch
  std::vector<std::string> arguments;
  std::vector<Workspace> workspaces;
};

// `slab` matters only if the vector unit has a part in it.
TiledKernel tile_for_cube(const CubeKernel& kernel, const TiledProduct& tiled, const Slab& slab);

}  // namespace aicsim::kernels::schedule::cube
