// The atomic mode of stores to GM, which lives in the CTRL register.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/core_state.h"

namespace aicsim::isa {

enum class AtomicOperation : uint8_t { None, Add, Max, Min };
enum class AtomicType : uint8_t { F32, F16, BF16, S32, S16, S8 };

inline constexpr uint64_t kAtomicOperationMask = 3;
inline constexpr uint64_t kAtomicTypeMask = 7;

inline AtomicOperation atomic_operation(uint64_t ctrl) {
  return static_cast<AtomicOperation>(ctrl >> kCtrlAtomicOperationShift & kAtomicOperationMask);
}

// Throws Fault if CTRL names no type.
uint64_t atomic_element_bytes(uint64_t ctrl);

// Combines `bytes` of elements at `from` into those at `to`.
void combine_atomically(uint64_t ctrl, std::byte* to, const std::byte* from, uint64_t bytes);

}  // namespace aicsim::isa
