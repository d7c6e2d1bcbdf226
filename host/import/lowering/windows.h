// Convolution, pooling and resizing over any number of axes, from the operators for two. Feature
// maps are [N, C, ...].
#pragma once

#include "host/import/lowering/algebra.h"

namespace aicsim::host::importer {

// One spatial axis.
struct Window {
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;
  int64_t after = 0;

  int64_t reach() const { return (kernel - 1) * dilation + 1; }
  // Pads so that there are ceil(size / stride) outputs, with any odd element at the end or not.
  void pad_to_same(int64_t size, bool is_odd_one_last);
};
using Windows = std::vector<Window>;

// Each list has an entry for each axis; `pads` has all the starts and then all the ends.
Windows make_windows(const Ints& kernel, const Ints& strides, const Ints& dilations,
                     const Ints& pads);

// The filter is [O, C / groups, ...]. The bias may be absent.
Value convolve(const Value& x, const Value& filter, const Value& bias, const Windows& windows,
               int64_t groups);
// Of a feature map [N, ..., C], with a filter [O, ..., C / groups].
Value convolve_channels_last(const Value& x, const Value& filter, const Windows& windows,
                             int64_t groups);
// The transpose of `convolve`, with a filter of [C, O / groups, ...]. The windows' padding is
// cropped from the result, and so extends it where it is negative.
Value convolve_transposed(const Value& x, const Value& filter, const Value& bias,
                          const Windows& windows, int64_t groups);

struct Pooling {
  bool is_max = true;
  bool ceil_mode = false;
  bool counts_padding = false;
};

Value pool(const Value& x, const Windows& windows, const Pooling& pooling);
Value pool_channels_last(const Value& x, const Windows& windows, const Pooling& pooling);
// Where in all of x each maximum is, as int64. `is_column_major` reverses the spatial axes' order.
Value max_pool_indices(const Value& x, const Windows& windows, bool ceil_mode,
                       bool is_column_major);

// x / (bias + alpha * the sum of squares of the channels from `before` back to `after` on)^beta
Value local_response(const Value& x, int64_t axis, int64_t before, int64_t after, double alpha,
                     double beta, double bias);

// With ONNX's names for the choices.
struct Resampling {
  std::string mode = "nearest";
  std::string coordinates = "half_pixel";
  std::string rounding = "round_prefer_floor";
  double cubic_coefficient = -0.75;
  bool excludes_outside = false;
  bool antialias = false;
  double extrapolation = 0;
};

struct ResizedAxis {
  int64_t axis = 0;
  int64_t size = 1;
  double scale = 1;
  double start = 0;  // of the region, for tf_crop_and_resize
  double end = 1;
};

Value resize(const Value& x, const std::vector<ResizedAxis>& axes, const Resampling& how);

}  // namespace aicsim::host::importer
