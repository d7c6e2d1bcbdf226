// Fills, widening and transposes of blocks and fractals.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "isa/machine.h"

namespace aicsim::isa {

using BlockBytes = std::array<std::byte, kBlockBytes>;

// A block of copies of the low 2 or 4 bytes of `bits`.
inline BlockBytes block_of(uint64_t bits, uint64_t bytes) {
  const uint32_t word = bytes == 4 ? static_cast<uint32_t>(bits) : (bits & 0xFFFF) * 0x10001;
  BlockBytes block;
  for (size_t at = 0; at < block.size(); at += sizeof word)
    std::memcpy(&block[at], &word, sizeof word);
  return block;
}

// f16 to f32.
void widen_halves(const std::byte* from, std::byte* to, uint64_t count);

// Transposes a square whose rows are one block each: 32 x 32 elements of 1 byte, 16 x 16 of 2 or
// 8 x 8 of 4. The halves of the result go to `to` and `to_second_half`.
void transpose_square(uint64_t element_bytes, const std::byte* from, std::byte* to,
                      std::byte* to_second_half);

inline void transpose_square(uint64_t element_bytes, const std::byte* from, std::byte* to) {
  transpose_square(element_bytes, from, to, to + kBlockBytes * kBlockBytes / element_bytes / 2);
}

}  // namespace aicsim::isa
