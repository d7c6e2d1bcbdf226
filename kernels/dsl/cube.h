// The DSL's calls for the cube. They sum in float32 or int32, and whatever is computed element by
// element from their result is fused with them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "kernels/dsl/tensor.h"

namespace aicsim::kernels::dsl {

struct MatmulOptions {
  bool trans_a = false;
  bool trans_b = false;
  // ND, or FRACTAL_NZ as [..., columns / C0, rows / 16, 16, C0] with zeros for padding.
  Format format_a = Format::ND;
  Format format_b = Format::ND;
  Format format_out = Format::ND;
  std::optional<Tensor> bias;      // one element for each column of the result
  std::optional<DType> dst_dtype;  // the operands' type by default, or int32 for int8
};

// The last two axes are the matrices, and the others broadcast as in NumPy.
Tensor matmul(const Tensor& a, const Tensor& b, const MatmulOptions& options = {},
              const Where& where = here());

struct ConvOptions {
  std::array<int64_t, 2> kernel{1, 1};  // rows, columns
  std::array<int64_t, 2> strides{1, 1};
  std::array<int64_t, 2> dilations{1, 1};
  std::array<int64_t, 4> pads{};  // top, bottom, left, right
  int64_t groups = 1;
  // Or NHWC. In NC1HWC0 each group's channels are padded on their own.
  Format format = Format::NC1HWC0;
  Format format_out = Format::NC1HWC0;
  int64_t out_c0 = 16;                  // or 8, for float32
  std::optional<int64_t> out_channels;  // of an NHWC result, if the filter's are padded
  std::optional<Tensor> bias;           // one element for each channel of the result
  std::optional<DType> dst_dtype;
};

// The filter is in FRACTAL_Z: [groups * C1 * kh * kw, O / groups / 16, 16, C0].
Tensor conv(const Tensor& x, const Tensor& filter, const ConvOptions& options = {},
            const Where& where = here());

}  // namespace aicsim::kernels::dsl
