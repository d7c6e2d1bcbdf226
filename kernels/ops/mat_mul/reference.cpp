#include "kernels/ops/reference.h"

#include <algorithm>
#include <array>

#include "kernels/ops/mat_mul/mat_mul.h"

namespace aicsim::kernels::ops::mat_mul {
namespace {

// Of the element (i, j) once transposed.
size_t place_in(const Matrices& x, size_t matrix, int64_t i, int64_t j) {
  if (x.is_transposed) std::swap(i, j);
  const int64_t within = x.c0 == 0 ? i * x.columns + j : (j / x.c0 * x.rows + i) * x.c0 + j % x.c0;
  return matrix * static_cast<size_t>(x.rows * x.columns) + static_cast<size_t>(within);
}

// Takes the columns a strip at a time, so that large products run from the host's cache.
template <typename T>
std::vector<T> multiply(const Geometry& sizes, const std::vector<T>& x1, const std::vector<T>& x2,
                        const std::vector<T>& bias) {
  constexpr int64_t kStrip = 16;
  const Matrices& y = sizes.y;
  const auto matrices = static_cast<size_t>(element_count(y.batch));
  std::vector<T> result(matrices * static_cast<size_t>(y.rows * y.columns));
  std::vector<T> a(static_cast<size_t>(y.rows * sizes.k));
  std::vector<std::array<T, kStrip>> b(static_cast<size_t>(sizes.k));
  BroadcastCursor left(sizes.x1.batch, y.batch);
  BroadcastCursor right(sizes.x2.batch, y.batch);
  for (size_t matrix = 0; matrix < matrices; ++matrix, left.advance(), right.advance()) {
    for (int64_t at = 0; at < std::ssize(a); ++at) {
      a[at] = x1[place_in(sizes.x1, *left, at / sizes.k, at % sizes.k)];
    }
    for (int64_t first = 0; first < y.columns; first += kStrip) {
      const int64_t width = std::min(kStrip, y.columns - first);
      for (int64_t at = 0; at < sizes.k * width; ++at) {
        b[at / width][at % width] = x2[place_in(sizes.x2, *right, at / width, first + at % width)];
      }
      for (int64_t i = 0; i < y.rows; ++i) {
        std::array<T, kStrip> sums{};
        const T* row = &a[i * sizes.k];
        for (const std::array<T, kStrip>& strip : b) {
          const T factor = *row++;
#pragma GCC unroll 16
          for (size_t j = 0; j < kStrip; ++j) sums[j] += factor * strip[j];
        }
        for (int64_t j = 0; j < width; ++j) {
          result[place_in(y, matrix, i, first + j)] =
              sums[j] + (bias.empty() ? 0 : bias[first + j]);
        }
      }
    }
  }
  return result;
}

}  // namespace

std::vector<WideTensor> reference(const OpCall& call, const WideTensors& inputs) {
  const Geometry sizes = geometry_of(call);
  const WideTensor& x1 = inputs.at("x1");
  const WideTensor& x2 = inputs.at("x2");
  const WideTensor bias = inputs.contains("bias") ? inputs.at("bias") : WideTensor{};
  if (is_float(call.input("x1").dtype)) {
    return only({.reals = multiply(sizes, x1.reals, x2.reals, bias.reals)});
  }
  return only({.integers = multiply(sizes, x1.integers, x2.integers, bias.integers)});
}

}  // namespace aicsim::kernels::ops::mat_mul
