#pragma once

#include "kernels/dsl/dsl.h"

namespace aicsim::kernels::dsl {

// The mean of some of a float32 tensor's elements along the axes, which are kept: at least about
// one in `sparsity`, and so within sqrt(sparsity) standard deviations of the mean of all. The
// tiling decides which, so it suits a pivot that cancels out. It spares most of a pass over x.
Tensor estimate_mean(const Tensor& x, const Axes& axes, uint64_t sparsity,
                     const Where& where = here());

}  // namespace aicsim::kernels::dsl
