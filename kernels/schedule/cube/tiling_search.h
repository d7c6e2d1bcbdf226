// Chooses the knobs that a job leaves out.
#pragma once

#include <vector>

#include "kernels/compiled.h"
#include "kernels/schedule/cube/tiled_product.h"

namespace aicsim::kernels::schedule::cube {

// Of the tilings that agree with `fixed` and fit the buffers, the one that looks fastest. Sizes in
// `fixed` are rounded down to whole fractals. Throws KeyError.
CubeTiling choose_tiling(const Workload& work, const CubeFeatures& features, const Tiling& fixed);

// The tuner's view of that choice.
std::shared_ptr<const TilingModel> product_model(const Workload& work, const Tiling& fixed);

Tiling to_knobs(const CubeTiling& tiling);

// Rough figures in cycles, for ranking only. No reported cycle comes from them.
double estimate_cycles(const TiledProduct& tiled);
double estimate_repacking(int64_t bytes, const configs::Chip& chip);

}  // namespace aicsim::kernels::schedule::cube
