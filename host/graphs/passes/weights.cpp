#include "host/graphs/passes/weights.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "host/tensors/convert.h"
#include "isa/support/arithmetic.h"
#include "kernels/dsl/product.h"

namespace aicsim::host::graphs {
namespace {

// Calls change(position, piece) on each piece in turn, and rounds the pieces to the type `to`.
template <typename Transform>
Data transformed(DType from, const Data& data, DType to, const Transform& change) {
  const size_t count = data->size() / bytes_of(from);
  const double largest = to == DType::Float16 ? 0x1.ffcp15 : 0x1.fep127;
  std::vector<std::byte> bytes(count * bytes_of(to));
  std::array<double, kPieceElements> buffer{};
  for (size_t at = 0; at < count; at += kPieceElements) {
    const std::span piece = std::span(buffer).first(std::min(kPieceElements, count - at));
    widen(from, &(*data)[at * bytes_of(from)], piece);
    change(at, piece);
    const auto overflows = [&](double x) { return std::abs(x) > largest && std::isfinite(x); };
    if (std::ranges::count_if(piece, overflows) > 0) return nullptr;
    narrow(to, piece, &bytes[at * bytes_of(to)]);
  }
  return make_data(std::move(bytes));
}

template <size_t Size>
void copy_strided(const std::byte* from, int64_t stride, int64_t count, std::byte* to) {
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * Size, from + i * stride * Size, Size);
}

// `count` elements, `stride` apart, to lie together.
void gather_lanes(int64_t size, const std::byte* from, int64_t stride, int64_t count,
                  std::byte* to) {
  if (size == 2) return copy_strided<2>(from, stride, count, to);
  if (size == 4) return copy_strided<4>(from, stride, count, to);
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * size, from + i * stride * size, size);
}

}  // namespace

Data scaled_weights(DType dtype, const Data& data, std::span<const double> scales, int64_t run) {
  const auto length = static_cast<size_t>(run);
  return transformed(dtype, data, dtype, [&](size_t first, std::span<double> piece) {
    for (size_t at = 0; at < piece.size();) {
      const double scale = scales[(first + at) / length % scales.size()];
      const size_t end = std::min(piece.size(), at + length - (first + at) % length);
      for (; at < end; ++at) piece[at] *= scale;
    }
  });
}

Data float16_weights(const Data& data) {
  return transformed(DType::Float32, data, DType::Float16, [](size_t, std::span<double>) {});
}

double largest_magnitude(DType dtype, const Data& data) {
  const size_t count = data->size() / bytes_of(dtype);
  std::array<double, kPieceElements> buffer{};
  double largest = 0;
  for (size_t at = 0; at < count; at += kPieceElements) {
    const std::span piece = std::span(buffer).first(std::min(kPieceElements, count - at));
    widen(dtype, &(*data)[at * bytes_of(dtype)], piece);
    for (const double x : piece) largest = std::max(largest, std::abs(x));
  }
  return largest;
}

TensorDesc blocked_desc(const TensorDesc& nchw, int64_t c0) {
  const Shape& shape = nchw.shape;
  return {nchw.dtype,
          {shape[0], ceil_div(shape[1], c0), shape[2], shape[3], c0},
          kernels::Format::NC1HWC0};
}

Data blocked_weights(const TensorDesc& nchw, const Data& data, int64_t c0) {
  const int64_t size = bytes_of(nchw.dtype);
  const int64_t channels = nchw.shape[1];
  const int64_t pixels = nchw.shape[2] * nchw.shape[3];
  std::vector<std::byte> bytes(blocked_desc(nchw, c0).bytes());
  std::byte* to = bytes.data();
  for (int64_t image = 0; image < nchw.shape[0]; ++image) {
    for (int64_t first = 0; first < channels; first += c0) {
      for (int64_t pixel = 0; pixel < pixels; ++pixel, to += c0 * size) {
        gather_lanes(size, &(*data)[((image * channels + first) * pixels + pixel) * size], pixels,
                     std::min(c0, channels - first), to);
      }
    }
  }
  return make_data(std::move(bytes));
}

Data fractal_weights(DType dtype, const Data& data, const Filter& filter) {
  const auto [format, groups, outputs, channels, taps] = filter;
  const int64_t size = bytes_of(dtype);
  const int64_t c0 = kernels::dsl::fractal_depth(dtype);
  const int64_t blocks = ceil_div(channels, c0);
  const int64_t rows = round_up(outputs, kernels::dsl::kFractalRows);
  // Of the output channels, the channels and the taps.
  std::array<int64_t, 3> strides{channels * taps, taps, 1};
  if (format == kernels::Format::NHWC) strides = {channels * taps, 1, channels};
  if (format == kernels::Format::HWCN) strides = {1, groups * outputs, channels * groups * outputs};

  std::vector<std::byte> bytes(groups * blocks * taps * rows * c0 * size);
  // A fractal's rows at a time, so that both sides stay in the host's cache.
  for (int64_t band = 0; band < groups * rows; band += kernels::dsl::kFractalRows) {
    const int64_t group = band / rows;
    const int64_t end = std::min(band % rows + kernels::dsl::kFractalRows, outputs);
    for (int64_t plane = 0; plane < blocks * taps; ++plane) {
      const int64_t first = plane / taps * c0;
      const int64_t start = first * strides[1] + plane % taps * strides[2];
      for (int64_t row = band % rows; row < end; ++row) {
        gather_lanes(size, &(*data)[((group * outputs + row) * strides[0] + start) * size],
                     strides[1], std::min(c0, channels - first),
                     &bytes[((group * blocks * taps + plane) * rows + row) * c0 * size]);
      }
    }
  }
  return make_data(std::move(bytes));
}

}  // namespace aicsim::host::graphs
