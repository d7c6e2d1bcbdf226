// Where vsel takes its selector bits from.
#pragma once

#include <cstring>

#include "isa/support/arithmetic.h"
#include "isa/vector/forms.h"

namespace aicsim::isa {

enum class SelectMode : uint8_t { FixedBits, StreamAndScalar, StreamAndTensor };

inline SelectMode select_mode(const Instruction& in) {
  return static_cast<SelectMode>(in.operands[kSelect.mode]);
}

inline LaneMask compare_mask(const CoreState& state) {
  return read_as<LaneMask>(reinterpret_cast<const std::byte*>(state.vector.compare_mask.data()));
}

// The bytes of a stream that has a bit for each lane, as far as the last enabled one.
inline uint64_t stream_bytes(const Repeats& repeats) {
  return (repeats.count - 1) * (repeats.lanes / 8) + ceil_div(lanes_spanned(repeats.last), 8);
}

class SelectorBits {
 public:
  // For an instruction that has repeats. Throws Fault.
  SelectorBits(const Instruction& in, const CoreState& state, const Repeats& repeats)
      : fixed_(compare_mask(state)), step_(repeats.lanes / 8), bytes_(stream_bytes(repeats)) {
    if (select_mode(in) == SelectMode::StreamAndScalar) {
      stream_ = ub_at(state, operand_of(in, kSelect.src1.address));
    } else if (select_mode(in) == SelectMode::StreamAndTensor) {
      stream_ = checked_ub_at(state, "the selector that CMPMASK points to",
                              static_cast<uint32_t>(fixed_), bytes_, kBlockBytes);
    }
  }

  // Bits beyond the enabled lanes are meaningless.
  LaneMask of_repeat(uint64_t repeat) const {
    if (stream_ == nullptr) return fixed_;
    const uint64_t start = repeat * step_;
    if (bytes_ - start >= sizeof(LaneMask)) return read_as<LaneMask>(stream_ + start);
    LaneMask bits = 0;
    std::memcpy(&bits, stream_ + start, bytes_ - start);
    return bits;
  }

 private:
  LaneMask fixed_;
  uint64_t step_;
  uint64_t bytes_;
  const std::byte* stream_ = nullptr;
};

}  // namespace aicsim::isa
