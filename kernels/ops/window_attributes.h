// What convolution and pooling read from a call in the same way. All throw KeyError.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops {

// Of x: NCHW, NHWC or NC1HWC0.
Format feature_format(const OpCall& call);
// The order of four-entry attributes, and of a filter that names no format.
Format axis_order(const OpCall& call, Format format);

const Shape& bounded_attribute(const OpCall& call, const std::string& name, int64_t least);
// For rows and columns.
std::array<int64_t, 2> spatial_attribute(const OpCall& call, const std::string& name, Format order);
// Top, bottom, left and right.
Shape pads_attribute(const OpCall& call);

}  // namespace aicsim::kernels::ops
