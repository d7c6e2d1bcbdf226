#include "cores/vector_costs.h"

#include <algorithm>

namespace aicsim::cores {
namespace {

bool writes_partial_block(const isa::Footprint& footprint) {
  return std::ranges::any_of(footprint, [](const isa::Access& access) {
    return access.kind != isa::AccessKind::Read && (access.base + access.extent) % kBlockBytes != 0;
  });
}

}  // namespace

VectorCosts::VectorCosts(const configs::CoreKind& kind)
    : first_opcode_(isa::all_opcodes().data()),
      banks_(kind.buffers[index_of(Space::UB)], kind.vector.write_delay) {
  for (const isa::Opcode& opcode : isa::all_opcodes()) {
    const configs::VectorTiming& timing = kind.vector.timing_of(opcode.family);
    const bool narrow = bits_of(opcode.dtype) <= 16;
    timings_.push_back({memory::to_fine(narrow ? timing.repeat_cycles_b16 : timing.repeat_cycles),
                        timing.fixed_cycles, timing.partial_block_cycles, timing.min_cycles,
                        timing.latency});
  }
}

VectorCosts::Cost VectorCosts::cost_of(const isa::Opcode& opcode, const isa::Footprint& footprint) {
  const Timing& timing = timings_[static_cast<size_t>(&opcode - first_opcode_)];
  Cycle fixed = timing.fixed;
  if (timing.partial_block != 0 && writes_partial_block(footprint)) fixed += timing.partial_block;
  const Cycle unhindered =
      std::max(timing.least, fixed + memory::whole_cycles(footprint.steps * timing.step_time));
  const Cycle occupancy = std::max(unhindered, fixed + banks_.cycles(footprint, timing.step_time));
  return {occupancy, timing.latency, occupancy - unhindered};
}

}  // namespace aicsim::cores
