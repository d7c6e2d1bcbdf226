// Windows of the im2col matrix of a feature map in L1, which is laid out as C1 x H x W x C0. The
// matrix has a row for each output position, and its columns run over C1, then the filter's
// positions, then C0.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/cube/fractals.h"

namespace aicsim::isa {

// The height or the width of a convolution.
struct ConvolutionAxis {
  int64_t size;
  int64_t before;  // padding
  int64_t after;
  int64_t filter;
  int64_t stride;
  int64_t dilation;

  int64_t reach() const { return dilation * (filter - 1) + 1; }
  int64_t padded() const { return before + size + after; }
  int64_t outputs() const { return (padded() - reach()) / stride + 1; }
  // Where the filter starts for an output.
  int64_t start_of(int64_t output) const { return output * stride - before; }
};

struct FeatureMap {
  ConvolutionAxis y;
  ConvolutionAxis x;
  int64_t element;  // bytes
  int64_t groups;   // of a whole block of channels
  int64_t tail;     // bytes of the channels in a last, narrower group

  int64_t rows() const { return y.outputs() * x.outputs(); }
  int64_t taps() const { return y.filter * x.filter; }
  int64_t row_bytes() const { return taps() * (groups * kBlockBytes + tail); }
};

// Whatever it holds beyond the matrix is padding.
struct Window {
  int64_t first_row;
  int64_t rows;
  int64_t first_block;  // along a row
  int64_t blocks;

  int64_t row_fractals() const { return (rows + kFractalRows - 1) / kFractalRows; }
};

// How a window is cut into fractals and laid out.
struct WindowLayout {
  bool transposed;  // a row of a fractal is part of a column of the window
  int64_t down;     // fractals along the window's rows, and bytes from one to the next
  int64_t down_stride;
  int64_t across;  // and along its columns
  int64_t across_stride;
};

// The stretch of each group of channels that a window reads from.
struct WindowSource {
  int64_t first_group = 0;
  int64_t groups = 0;  // whole ones
  bool has_tail = false;
  int64_t first_pixel = 0;
  int64_t pixels = 0;
};

WindowSource source_of(const FeatureMap& map, const Window& window);

// The rows of the output that each 16 rows of the window span, summed where that is more than one.
int64_t output_rows_spanned(const FeatureMap& map, const Window& window);

void load_window(const FeatureMap& map, const Window& window, const WindowLayout& layout,
                 const BlockBytes& padding, const std::byte* from, std::byte* to);

}  // namespace aicsim::isa
