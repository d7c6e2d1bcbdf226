// The template for computations with a `matmul` or a `conv`. docs/cube.md explains it.
#pragma once

#include <string>
#include <vector>

#include "configs/chip.h"
#include "kernels/compiled.h"
#include "kernels/schedule/dataflow.h"

namespace aicsim::kernels::schedule::cube {

bool has_product(const std::vector<Output>& outputs);

std::vector<Knob> tiling_knobs(const configs::Chip& chip);

// The knobs that `build` would use for the first product, without compiling it.
Tiling preview_tiling(const std::vector<Output>& outputs, const configs::Chip& chip,
                      const Tiling& tiling = {});

// A rough estimate of that product, for choosing between algorithms.
double preview_cycles(const std::vector<Output>& outputs, const configs::Chip& chip);

// A launch for each product with what can be fused with it, and launches on the vector cores for
// the rest. `tiling` holds for every product. Throws KeyError.
Compiled build(const std::vector<Output>& outputs, const std::string& name,
               const configs::Chip& chip, const Tiling& tiling = {},
               const IrObserver& observer = {});

}  // namespace aicsim::kernels::schedule::cube
