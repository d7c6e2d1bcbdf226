// What the semantics and footprints of all rows share.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "isa/opcode.h"

namespace aicsim::isa {

static_assert(std::endian::native == std::endian::little, "simulated memory is host memory");

// Counts and strides are never negative, and a negative address is one far out of bounds.
inline uint64_t operand_of(const Instruction& in, size_t index) {
  return static_cast<uint64_t>(in.operands[index]);
}

inline uint64_t element_bytes(const Instruction& in) {
  return static_cast<uint64_t>(bytes_of(in.opcode->dtype));
}

template <class T>
T read_as(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void write_as(std::byte* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

// For an address that the footprint lists, which the core has checked.
inline std::byte* ub_at(const CoreState& state, uint64_t address) {
  return state.buffers[index_of(Space::UB)].data() + address;
}

// Where an address operand points, in whichever of the core's buffers it names.
inline std::byte* bytes_at(const Instruction& in, const CoreState& state, size_t operand) {
  return state.buffers[index_of(in.opcode->operands[operand].space)].data() +
         operand_of(in, operand);
}

// For an address that comes from data. Throws Fault, naming `what`.
std::byte* checked_ub_at(const CoreState& state, std::string_view what, uint64_t address,
                         uint64_t bytes, uint64_t alignment);

// `count` things, `stride` bytes from start to start.
struct Spaced {
  uint64_t count = 1;
  uint64_t stride = 0;
};

inline void clear(Footprint& footprint) {
  footprint.count = 0;
  footprint.steps = 0;
}

// Adds an access at an address operand, which gives its base, space and kind. No count may be 0.
[[gnu::always_inline]] inline Access& add_access(Footprint& footprint, const Instruction& in,
                                                 size_t operand, uint64_t alignment,
                                                 uint64_t run_bytes, Spaced runs = {},
                                                 Spaced repeats = {}) {
  const OperandSpec& spec = in.opcode->operands[operand];
  return footprint.accesses[footprint.count++] = {
             .space = spec.space,
             .kind = spec.role == OperandRole::Reads ? AccessKind::Read : AccessKind::Write,
             .operand = static_cast<uint8_t>(operand),
             .alignment = static_cast<uint16_t>(alignment),
             .runs = static_cast<uint32_t>(runs.count),
             .repeats = static_cast<uint32_t>(repeats.count),
             .base = operand_of(in, operand),
             .run_bytes = run_bytes,
             .run_stride = runs.stride,
             .repeat_stride = repeats.stride,
             .extent =
                 (repeats.count - 1) * repeats.stride + (runs.count - 1) * runs.stride + run_bytes};
}

}  // namespace aicsim::isa
