// What instructions act on. Nothing here knows about time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "isa/machine.h"

namespace aicsim::isa {

// Bits of the CTRL register.
inline constexpr uint64_t kCtrlHf32 = uint64_t{1} << 46;
inline constexpr uint64_t kCtrlHf32TiesToZero = uint64_t{1} << 47;
inline constexpr uint64_t kCtrlKeepInfinity = uint64_t{1} << 48;
inline constexpr uint64_t kCtrlSaturateIntegers = uint64_t{1} << 53;
inline constexpr uint64_t kCtrlCounterMask = uint64_t{1} << 56;
inline constexpr uint64_t kCtrlWrapConversions = uint64_t{1} << 59;
inline constexpr int kCtrlAtomicTypeShift = 6;       // three bits
inline constexpr int kCtrlAtomicOperationShift = 9;  // two bits, 0 when stores are not atomic

// Written by the scalar unit in program order. Each instruction is dispatched with a copy, which
// is why changing one needs no flag.
struct ControlRegisters {
  uint64_t mask_low = ~uint64_t{0};
  uint64_t mask_high = ~uint64_t{0};
  uint64_t ctrl = kCtrlKeepInfinity;  // the atomic mode is in here too
  uint64_t deq_scale = 0;
  uint64_t pad_value = 0;
};

// More of the same, which only the instructions around the cube take a copy of.
struct CubeRegisters {
  uint64_t fmatrix = 0;  // img2col: the feature map's size and padding
  uint64_t fmatrix_b = 0;
  uint64_t padding = 0;
  uint64_t window_repeats = uint64_t{1} << 16;
  uint64_t nd_matrices = 1;  // FixPipe
  uint64_t quantisation = 0;
  uint64_t leaky_slope = 0;
  uint64_t column_tables = 0;
};

// Written by the vector unit as it executes.
struct VectorRegisters {
  std::array<uint64_t, 2> compare_mask{};
  uint64_t accumulator = 0;
  uint64_t extreme = 0;
  uint64_t kept_count = 0;
  uint64_t merge_status = 0;
};

using BlockAddresses = std::array<std::array<uint32_t, 8>, 8>;

struct CoreState {
  std::array<std::span<std::byte>, kSpaceCount> buffers;  // empty for GM and those the core lacks
  BlockAddresses block_addresses{};  // also the vector unit's, but footprints depend on them
  // Different threads of the host write these.
  alignas(64) VectorRegisters vector;
  alignas(64) ControlRegisters control;
  CubeRegisters cube;
};

}  // namespace aicsim::isa
