// What `matmul` and `conv` leave in a node: a batch of matrix products, and where their elements
// lie.
#pragma once

#include <cstdint>
#include <optional>

#include "kernels/tensor_desc.h"

namespace aicsim::kernels::dsl {

inline constexpr int64_t kFractalRows = 16;  // and the columns of a fractal of results

// The elements in a fractal's row: K0, or C0.
constexpr int64_t fractal_depth(DType dtype) { return 256 / bits_of(dtype); }

// The type that the cube sums in.
constexpr DType accumulator_of(DType dtype) {
  return is_float(dtype) ? DType::Float32 : DType::Int32;
}

// In elements, (row, column) is at row * row_stride + column / group * group_stride + column %
// group.
struct MatrixLayout {
  int64_t row_stride = 0;
  int64_t group = 0;  // 0 if a whole row lies together
  int64_t group_stride = 0;
  Shape batch_strides;  // 0 along an axis that it is broadcast over
};

// How a filter slides along one axis of a feature map.
struct WindowAxis {
  int64_t size = 1;  // of the map
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;  // padding
  int64_t after = 0;

  int64_t reach() const { return dilation * (kernel - 1) + 1; }
  int64_t outputs() const { return (size + before + after - reach()) / stride + 1; }
};

struct Window {
  WindowAxis rows;
  WindowAxis columns;
  int64_t channels = 0;  // of one group
};

// C (m x n) = A (m x k) B (k x n) + bias (n). The node's inputs are A, B and perhaps the bias.
struct Product {
  Shape batch;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  MatrixLayout a;
  MatrixLayout b;
  MatrixLayout c;
  Shape bias_strides;    // along the batch
  bool trans_a = false;  // stored as k x m
  bool trans_b = false;  // stored as n x k
  int64_t row_axes = 1;  // how many axes of the result make up m
  // With a window, `a` is a feature map, a row for each pixel and a column for each channel, and A
  // is its img2col matrix.
  std::optional<Window> window;
};

}  // namespace aicsim::kernels::dsl
