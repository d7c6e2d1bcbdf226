// A `mad`, decoded for its plain definition and for its SIMD kernels.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "isa/support/arithmetic.h"
#include "isa/table/semantics.h"

namespace aicsim::isa {

struct Product {
  enum Operand : size_t { C, A, B, M, K, N, Init, UseBias, Bias, Flag, AlignK };
  enum class Start : uint8_t { Zero, Bias, Held };

  explicit Product(const Instruction& in)
      : m(operand_of(in, M)),
        k(operand_of(in, K)),
        n(operand_of(in, N)),
        per_block(8 * kBlockBytes / bits_of(in.opcode->dtype)),
        m1(ceil_div(m, kFractalRows)),
        k1(ceil_div(k, per_block)),
        n1(ceil_div(n, kFractalRows)),
        a_pitch((per_block == 8 && in.operands[AlignK] != 0 ? round_up(k1, 2) : k1) *
                kFractalBytes),
        start(in.operands[Init] != 0      ? Start::Zero
              : in.operands[UseBias] != 0 ? Start::Bias
                                          : Start::Held),
        rounds_inputs(per_block == 8 && (in.control.ctrl & kCtrlHf32) != 0) {}

  uint64_t m;
  uint64_t k;
  uint64_t n;
  uint64_t per_block;  // elements
  uint64_t m1;         // fractals
  uint64_t k1;
  uint64_t n1;
  uint64_t a_pitch;  // bytes from one row of A's fractals to the next
  Start start;
  bool rounds_inputs;  // to HF32

  bool empty() const { return m == 0 || k == 0 || n == 0; }

  // Byte offsets of block `along` of a row of A or a column of B, and of a row of 16 sums.
  uint64_t a_offset(uint64_t row, uint64_t along) const {
    if (m == 1) return along * kBlockBytes;
    return row / kFractalRows * a_pitch + along * kFractalBytes + row % kFractalRows * kBlockBytes;
  }
  uint64_t b_offset(uint64_t column, uint64_t along) const {
    return along * n1 * kFractalBytes + column * kBlockBytes;
  }
  uint64_t c_offset(uint64_t row, uint64_t group) const {
    return group * m1 * kResultFractalBytes + row * (kResultFractalBytes / kFractalRows);
  }
};

// Keeps 10 bits of an f32's fraction.
inline float round_to_hf32(float value, uint64_t ctrl) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t odd = (ctrl & kCtrlHf32TiesToZero) != 0 ? 0 : bits >> 13 & 1;
  const bool is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
  return std::bit_cast<float>(is_nan ? bits : (bits + 0xFFF + odd) & 0xFFFFE000);
}

inline int32_t saturating_sum(int64_t a, int64_t b) {
  return static_cast<int32_t>(std::clamp<int64_t>(a + b, INT32_MIN, INT32_MAX));
}

// The rows of C's fractals that lie beyond m are 0, unless it accumulates.
inline void clear_padding_rows(const Product& product, std::byte* c) {
  if (product.start == Product::Start::Held || product.m % kFractalRows == 0) return;
  for (uint64_t group = 0; group < product.n1; ++group) {
    std::fill(c + product.c_offset(product.m, group), c + product.c_offset(0, group + 1),
              std::byte{0});
  }
}

}  // namespace aicsim::isa
