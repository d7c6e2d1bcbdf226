// Which lanes of which repeats a vector instruction runs, and where they are in UB.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "isa/table/semantics.h"

namespace aicsim::isa {

using LaneMask = __uint128_t;

inline constexpr unsigned kBlockBits = 8 * kBlockBytes;
inline constexpr unsigned kRepeatBits = 8 * kRepeatBytes;
// Far more than UB holds. Without a limit, a stray count would keep one instruction going for ever.
inline constexpr uint64_t kMostCountedElements = uint64_t{1} << 24;

// For 1 to 128 lanes.
constexpr LaneMask first_lanes(unsigned count) { return ~LaneMask{0} >> (128 - count); }
constexpr bool has_lane(LaneMask mask, unsigned lane) { return (mask >> lane & 1) != 0; }

// One more than the highest lane.
constexpr unsigned lanes_spanned(LaneMask mask) {
  const auto high = static_cast<uint64_t>(mask >> 64);
  return high != 0 ? 128 - std::countl_zero(high)
                   : 64 - std::countl_zero(static_cast<uint64_t>(mask));
}

constexpr unsigned lanes_before_first(LaneMask mask) {
  const auto low = static_cast<uint64_t>(mask);
  return low != 0 ? std::countr_zero(low)
                  : 64 + std::countr_zero(static_cast<uint64_t>(mask >> 64));
}

// The wider of the two types fills a repeat.
constexpr unsigned lanes_of(DType source, DType result) {
  const auto widest = static_cast<unsigned>(std::max(bits_of(source), bits_of(result)));
  return kRepeatBits >> std::countr_zero(widest);
}
inline unsigned lanes_of(const Instruction& in) {
  return lanes_of(in.opcode->dtype, in.opcode->result);
}

struct Repeats {
  LaneMask body = 0;   // the lanes of every repeat but the last: the same, or else all
  LaneMask last = 0;   // neither is empty, unless count is 0
  uint64_t count = 0;  // 0 for an instruction that does nothing
  unsigned lanes = 0;

  LaneMask mask(uint64_t repeat) const { return repeat + 1 == count ? last : body; }
};

inline Repeats unmasked_repeats(uint64_t count, unsigned lanes) {
  return {first_lanes(lanes), first_lanes(lanes), count, lanes};
}

[[noreturn]] void throw_count_too_large(uint64_t elements);

inline uint64_t counted_elements(const ControlRegisters& control) {
  if (control.mask_low > kMostCountedElements) throw_count_too_large(control.mask_low);
  return control.mask_low;
}

inline Repeats counted_repeats(uint64_t elements, unsigned lanes) {
  const auto tail = static_cast<unsigned>((elements - 1) & (lanes - 1)) + 1;
  return {first_lanes(lanes), first_lanes(tail), (elements + lanes - 1) >> std::countr_zero(lanes),
          lanes};
}

// As MASK and its mode decide. `repeat` is the index of that operand.
inline Repeats masked_repeats(const Instruction& in, size_t repeat, unsigned lanes) {
  const ControlRegisters& control = in.control;
  if ((control.ctrl & kCtrlCounterMask) != 0) {
    return counted_repeats(counted_elements(control), lanes);
  }
  const LaneMask mask = (LaneMask{control.mask_high} << 64 | control.mask_low) & first_lanes(lanes);
  return {mask, mask, mask == 0 ? 0 : operand_of(in, repeat), lanes};
}

// Where an instruction keeps a vector operand's address and strides.
struct Slot {
  static constexpr uint8_t kNone = UINT8_MAX;
  uint8_t address = kNone;
  uint8_t block_stride = kNone;  // without one, the blocks are contiguous
  uint8_t repeat_stride = kNone;

  constexpr bool exists() const { return address != kNone; }
};

// A vector operand. Strides are in bytes.
struct Strided {
  uint8_t operand;
  unsigned bits;  // of an element
  uint64_t base;
  uint64_t block_stride;
  uint64_t repeat_stride;

  unsigned lanes_per_block() const { return kBlockBits >> std::countr_zero(bits); }
};

inline Strided strided(const Instruction& in, Slot slot, DType dtype) {
  const uint64_t blocks = slot.block_stride == Slot::kNone ? 1 : operand_of(in, slot.block_stride);
  return {slot.address, static_cast<unsigned>(bits_of(dtype)), operand_of(in, slot.address),
          blocks * kBlockBytes, operand_of(in, slot.repeat_stride) * kBlockBytes};
}

// An operand whose repeats of `lanes` elements follow one another.
inline Strided packed(const Instruction& in, uint8_t operand, DType dtype, unsigned lanes) {
  const auto bits = static_cast<unsigned>(bits_of(dtype));
  return {operand, bits, operand_of(in, operand), kBlockBytes, lanes * bits / 8};
}

// From the start of a repeat to just past the last byte that `mask` touches.
inline uint64_t repeat_extent(const Strided& operand, LaneMask mask) {
  if (operand.block_stride == 0) {
    const unsigned per_block = operand.lanes_per_block();
    for (unsigned shift = 64; shift >= per_block; shift /= 2) mask |= mask >> shift;
    mask &= first_lanes(per_block);
  }
  const unsigned last_bit = lanes_spanned(mask) * operand.bits - 1;
  return last_bit / kBlockBits * operand.block_stride + last_bit % kBlockBits / 8 + 1;
}

// Adds the operand's access, with an extent that leaves out disabled lanes.
[[gnu::always_inline]] inline Access& add_lanes(Footprint& footprint, const Instruction& in,
                                                const Strided& operand, const Repeats& repeats) {
  Access& access = add_access(footprint, in, operand.operand, kBlockBytes, kBlockBytes,
                              {repeats.lanes * operand.bits / kBlockBits, operand.block_stride},
                              {repeats.count, operand.repeat_stride});
  if (repeats.last == first_lanes(repeats.lanes)) return access;

  if (repeats.body == repeats.last) access.masked_bits = static_cast<uint8_t>(operand.bits);
  // A whole repeat can reach further than the partial one after it.
  const uint64_t before_last =
      repeats.count > 1 && repeats.body != repeats.last ? access.extent - operand.repeat_stride : 0;
  access.extent = std::max(before_last, (repeats.count - 1) * operand.repeat_stride +
                                            repeat_extent(operand, repeats.last));
  return access;
}

// One repeat of an operand, its lanes side by side.
struct RepeatData {
  alignas(kBlockBytes) std::array<std::byte, kRepeatBytes> bytes{};

  template <class T>
  typename T::Value get(size_t lane) const {
    using Bits = typename T::Bits;
    if constexpr (T::kType == DType::Int4) {
      return T::load(read_as<Bits>(&bytes[lane / 2]) >> 4 * (lane % 2));
    } else {
      return T::load(read_as<Bits>(&bytes[lane * sizeof(Bits)]));
    }
  }

  void fill(uint64_t element, uint64_t size) {
    for (size_t at = 0; at < bytes.size(); at += size) std::memcpy(&bytes[at], &element, size);
  }

  template <class T>
  void set(size_t lane, typename T::Bits bits) {
    if constexpr (T::kType == DType::Int4) {
      std::byte& pair = bytes[lane / 2];
      pair = lane % 2 == 0 ? (pair & std::byte{0xF0}) | std::byte{bits}
                           : (pair & std::byte{0x0F}) | std::byte{bits} << 4;
    } else {
      write_as(&bytes[lane * sizeof bits], bits);
    }
  }
};

// These touch only the lanes in `mask`, and go through the blocks in order.
void read_repeat(const CoreState& state, const Strided& operand, uint64_t repeat, LaneMask mask,
                 RepeatData& data);
void write_repeat(CoreState& state, const Strided& operand, uint64_t repeat, LaneMask mask,
                  const RepeatData& data);

}  // namespace aicsim::isa
