// The worked example of docs/builder.md.
#pragma once

#include "configs/chip.h"
#include "kernels/tik/tik.h"

namespace aicsim::kernels::tik {

// clang-format off
// c[m, n] = a[m, k] b[n, k]^T in float16, for m a multiple of 128, and n and k of 256.
inline Compiled multiply(int64_t m, int64_t n, int64_t k, const configs::Chip& chip) {
  constexpr int64_t kM = 128;      // a tile of c, in L0C
  constexpr int64_t kN = 256;
  constexpr int64_t kChunk = 256;  // of k, in L1
  constexpr int64_t kStep = 64;    // of k, in L0A and L0B
  constexpr DType kHalf = DType::Float16;

  Kernel kernel("multiply", chip, {.core = Core::Cube});
  const Tensor a = kernel.global("a", kHalf, {m, k});
  const Tensor b = kernel.global("b", kHalf, {n, k});
  const Tensor c = kernel.global("c", kHalf, {m, n});
  const Tensor sums = kernel.tensor("sums", Space::L0C, DType::Float32, {kM, kN});

  // Rows become fractals on their way into L1.
  const auto load_chunk = [&](const Tensor& from, int64_t rows) {
    Tensor chunk = kernel.tensor("chunk", Space::L1, kHalf, {kChunk / 16, rows, 16});
    kernel.call("copy_gm_to_cbuf_multi_nd2nz",
                {{"dst", chunk}, {"src", from}, {"n", rows}, {"d", kChunk}, {"src_d", k},
                 {"dst_c0_stride", rows}});
    return chunk;
  };

  const auto add_step = [&](const Tensor& a1, const Tensor& b1, const Expr& is_first) {
    const Tensor a0 = kernel.tensor("a0", Space::L0A, kHalf, {kM / 16, kStep * 16});
    const Tensor b0 = kernel.tensor("b0", Space::L0B, kHalf, {kStep, kN});
    kernel.independent([&] {
      kernel.for_range(kStep / 16, [&](const Expr& column) {
        kernel.call("load_cbuf_to_ca", {{"dst", a0 + column * 256}, {"src", a1[column]},
                                        {"repeat", kM / 16}, {"dst_gap", kStep / 16 - 1}});
      });
    });
    kernel.call("load_cbuf_to_cb", {{"dst", b0}, {"src", b1}, {"repeat", kStep * kN / 256}});
    kernel.call("mad", {{"c", sums}, {"a", a0}, {"b", b0}, {"m", kM}, {"k", kStep}, {"n", kN},
                        {"init", is_first}});
  };

  const auto compute_tile = [&](const Expr& tile) {
    const Expr row = tile / (n / kN) * kM;
    const Expr column = tile % (n / kN) * kN;
    kernel.for_range(k / kChunk, [&](const Expr& i) {
      const Tensor a1 = load_chunk(a.at({row, i * kChunk}), kM);
      const Tensor b1 = load_chunk(b.at({column, i * kChunk}), kN);
      kernel.for_range(kChunk / kStep, [&](const Expr& j) {
        add_step(a1 + j * kStep * kM, b1 + j * kStep * kN, is_equal(i + j, 0));
      }, {.buffers = 2});
    }, {.buffers = 2});
    kernel.call("copy_matrix_cc_to_gm",
                {{"dst", c.at({row, column})}, {"src", sums}, {"m", kM}, {"n", kN},
                 {"dst_stride", n}, {"src_stride", kM}, {"nz2nd", 1}});
  };
  kernel.for_range(m / kM * (n / kN), compute_tile, {.blocks = chip.cube_cores().count});
  return kernel.compile();
}
// clang-format on

}  // namespace aicsim::kernels::tik
