#pragma once

#include <cstdint>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops {

// x is [batches, outer, entries, inner], indices is [batches, picks], and y is
// [batches, outer, picks, inner].
struct GatherGeometry {
  int64_t batches = 1;
  int64_t outer = 1;
  int64_t entries = 1;
  int64_t inner = 1;
  int64_t picks = 1;
  Shape result;
};

// Throws KeyError.
GatherGeometry gather_geometry(const OpCall& call);

Algorithm vector_gather_algorithm();

}  // namespace aicsim::kernels::ops
