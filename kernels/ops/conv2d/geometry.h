#pragma once

#include <cstdint>

#include "kernels/dsl/product.h"
#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops {

// What a call of Conv2D means, whatever its layouts.
struct ConvGeometry {
  int64_t batch = 1;
  int64_t channels = 1;
  int64_t out_channels = 1;
  int64_t groups = 1;
  dsl::WindowAxis rows;
  dsl::WindowAxis columns;
  Format format = Format::NCHW;  // of x and y: NCHW, NHWC or NC1HWC0
  int64_t c0 = 0;                // of x in NC1HWC0
  int64_t out_c0 = 0;
  // NCHW is [O, C / groups, kh, kw] and NHWC [O, kh, kw, C / groups]. Or HWCN or FRACTAL_Z.
  Format filter_format = Format::NCHW;

  int64_t group_channels() const { return channels / groups; }
  int64_t group_out_channels() const { return out_channels / groups; }
  // Whether x and the filter both hold their padding, which then counts as channels.
  bool stores_padding() const {
    return format == Format::NC1HWC0 && filter_format == Format::FractalZ && groups == 1;
  }
  Shape output_shape() const;
  // The filter in FRACTAL_Z, where each group's channels are padded on their own.
  Shape fractal_filter_shape(DType dtype) const;
};

// Throws KeyError.
ConvGeometry conv_geometry(const OpCall& call);

}  // namespace aicsim::kernels::ops
