// The work on constants that the passes do, in loops that are quick enough for whole models.
#pragma once

#include <cstdint>
#include <span>

#include "host/graphs/graph.h"

namespace aicsim::host::graphs {

// Multiplies each run of `run` floats by the next of `scales`, going round them. Null if a finite
// element would overflow.
Data scaled_weights(DType dtype, const Data& data, std::span<const double> scales, int64_t run);

// From float32. Null if a finite element would overflow.
Data float16_weights(const Data& data);

inline constexpr double kLeastNormalFloat16 = 0x1p-14;
double largest_magnitude(DType dtype, const Data& data);

// From NCHW to NC1HWC0, with zeros for padding.
kernels::TensorDesc blocked_desc(const kernels::TensorDesc& nchw, int64_t c0);
Data blocked_weights(const kernels::TensorDesc& nchw, const Data& data, int64_t c0);

// A convolution's filter, in NCHW, NHWC or HWCN.
struct Filter {
  kernels::Format format = kernels::Format::NCHW;
  int64_t groups = 1;
  int64_t outputs = 1;  // of a group, as is the next
  int64_t channels = 1;
  int64_t taps = 1;
};
// In FRACTAL_Z.
Data fractal_weights(DType dtype, const Data& data, const Filter& filter);

}  // namespace aicsim::host::graphs
