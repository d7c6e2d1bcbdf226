#include "kernels/ops/reference.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

#include "isa/support/arithmetic.h"
#include "kernels/ops/mat_mul/mat_mul.h"

namespace aicsim::kernels::ops::mat_mul {
namespace {

// Of the element (i, j) once transposed.
size_t place_in(const Matrices& x, size_t matrix, int64_t i, int64_t j) {
  if (x.is_transposed) std::swap(i, j);
  const int64_t within = x.c0 == 0 ? i * x.columns + j : (j / x.c0 * x.rows + i) * x.c0 + j % x.c0;
  return matrix * static_cast<size_t>(x.rows * x.columns) + static_cast<size_t>(within);
}

// Sums are taken in the order of K, for a tile of y at a time, which fits in the host's registers.
constexpr int64_t kTileRows = 4;
constexpr int64_t kTileColumns = 8;
template <typename T>
using Tile = std::array<std::array<T, kTileColumns>, kTileRows>;

#ifdef __x86_64__
// The multiplications and additions of add_products, four at a time, and so its bits.
[[gnu::target("avx")]] void add_products_with_avx(const double* a, const double* b, int64_t depth,
                                                  Tile<double>& tile) {
  using Four = double __attribute__((vector_size(32)));
  struct Row {
    Four left;
    Four right;
  };
  std::array<Row, kTileRows> sums;
  std::memcpy(sums.data(), tile.data(), sizeof sums);
  for (int64_t k = 0; k < depth; ++k, a += kTileRows, b += kTileColumns) {
    Four left;
    Four right;
    std::memcpy(&left, b, sizeof left);
    std::memcpy(&right, b + 4, sizeof right);
#pragma GCC unroll 4
    for (int64_t i = 0; i < kTileRows; ++i) {
      sums[i].left += a[i] * left;
      sums[i].right += a[i] * right;
    }
  }
  std::memcpy(tile.data(), sums.data(), sizeof sums);
}
#endif

template <typename T>
void add_products(const T* a, const T* b, int64_t depth, Tile<T>& tile) {
#ifdef __x86_64__
  if constexpr (std::is_same_v<T, double>) {
    if (__builtin_cpu_supports("avx")) return add_products_with_avx(a, b, depth, tile);
  }
#endif
  Tile<T> sums = tile;
  for (int64_t k = 0; k < depth; ++k, a += kTileRows, b += kTileColumns) {
    for (int64_t i = 0; i < kTileRows; ++i) {
      for (int64_t j = 0; j < kTileColumns; ++j) sums[i][j] += a[i] * b[j];
    }
  }
  tile = sums;
}

// Lays element(line, k) out as [line / width][k][line % width]. Past the last line, it repeats.
template <int64_t Width, typename T, typename Element>
void lay_out(int64_t lines, int64_t depth, std::vector<T>& to, const Element& element) {
  to.resize(static_cast<size_t>(round_up(lines, Width) * depth));
  for (int64_t first = 0; first < lines; first += Width) {
    for (int64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 8
      for (int64_t i = 0; i < Width; ++i)
        to[first * depth + k * Width + i] = element(std::min(first + i, lines - 1), k);
    }
  }
}

template <typename T>
std::vector<T> multiply(const Geometry& sizes, const std::vector<T>& x1, const std::vector<T>& x2,
                        const std::vector<T>& bias) {
  constexpr int64_t kDepthInCache = 128;
  const Matrices& y = sizes.y;
  const auto matrices = static_cast<size_t>(element_count(y.batch));
  const int64_t down = ceil_div(y.rows, kTileRows);
  const int64_t across = ceil_div(y.columns, kTileColumns);
  std::vector<T> result(matrices * static_cast<size_t>(y.rows * y.columns));
  std::vector<Tile<T>> tiles;
  std::vector<T> a;
  std::vector<T> b;
  BroadcastCursor left(sizes.x1.batch, y.batch);
  BroadcastCursor right(sizes.x2.batch, y.batch);
  for (size_t matrix = 0; matrix < matrices; ++matrix, left.advance(), right.advance()) {
    tiles.assign(static_cast<size_t>(down * across), {});
    for (int64_t done = 0; done < sizes.k; done += kDepthInCache) {
      const int64_t depth = std::min(kDepthInCache, sizes.k - done);
      lay_out<kTileRows>(y.rows, depth, a, [&](int64_t i, int64_t k) {
        return x1[place_in(sizes.x1, *left, i, done + k)];
      });
      lay_out<kTileColumns>(y.columns, depth, b, [&](int64_t j, int64_t k) {
        return x2[place_in(sizes.x2, *right, done + k, j)];
      });
      for (int64_t j = 0; j < across; ++j) {
        for (int64_t i = 0; i < down; ++i) {
          add_products(&a[i * kTileRows * depth], &b[j * kTileColumns * depth], depth,
                       tiles[j * down + i]);
        }
      }
    }
    for (int64_t i = 0; i < y.rows; ++i) {
      for (int64_t j = 0; j < y.columns; ++j) {
        const Tile<T>& tile = tiles[j / kTileColumns * down + i / kTileRows];
        result[place_in(y, matrix, i, j)] =
            tile[i % kTileRows][j % kTileColumns] + (bias.empty() ? 0 : bias[j]);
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
