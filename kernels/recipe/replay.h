// The steps that are calls to the DSL, and those that are calls to the explicit builder.
#pragma once

#include <span>
#include <vector>

#include "configs/chip.h"
#include "kernels/compiled.h"
#include "kernels/dsl/tensor.h"
#include "kernels/recipe/step.h"

namespace aicsim::kernels::recipe {

// `%N` in the step is earlier[N].
dsl::Tensor replay_dsl(const Step& step, const std::vector<dsl::Tensor>& earlier);

// The first step is `kernel`, and the others are its body.
Compiled replay_builder(std::span<const Step> steps, const configs::Chip& chip,
                        const IrObserver& observer);

}  // namespace aicsim::kernels::recipe
