#include "cores/scalar_memory.h"

#include <cstring>

#include "cores/access_check.h"
#include "cores/effects.h"
#include "isa/opcode.h"

namespace aicsim::cores {
namespace {

// Does a load or a store on the bytes at its address. Returns what a load read.
uint64_t move_element(const isa::Instruction& instruction, const isa::Access& access,
                      std::byte* bytes) {
  uint64_t value = 0;
  if (access.kind == isa::AccessKind::Read) {
    std::memcpy(&value, bytes, access.run_bytes);
  } else {
    std::memcpy(bytes, &instruction.operands[1], access.run_bytes);
  }
  return value;
}

}  // namespace

ScalarMemory::ScalarMemory(Context& context)
    : context_(context), cache_(context.kind.data_cache, context.port) {}

std::optional<ScalarMemory::Outcome> ScalarMemory::perform(const Slot& slot, Cycle now) {
  const isa::Instruction& instruction = slot.instruction;
  context_.task->effects->settle();
  if (instruction.opcode->action == isa::Action::CleanCache) {
    context_.observe_control(slot, Pipe::S);
    return clean(instruction, now);
  }
  isa::Footprint footprint;
  memory::Allocation* tensor = check_footprint(instruction, context_, now, footprint);
  const isa::Access& access = footprint.accesses[0];
  if (tensor != nullptr) return access_global(slot, footprint, *tensor, now);
  context_.observe_access(slot, Pipe::S, footprint);

  const configs::ScalarUnitDescription& costs = context_.kind.scalar_unit;
  Outcome outcome{now +
                  (access.kind == isa::AccessKind::Read ? costs.buffer_load : costs.buffer_store)};
  if (context_.with_values) {
    outcome.value = move_element(instruction, access,
                                 &context_.state.buffers[index_of(access.space)][access.base]);
  }
  return outcome;
}

Cycle ScalarMemory::flush(Cycle now) {
  if (!cache_.is_empty()) context_.task->effects->settle();
  return cache_.clean_all(now);
}

std::optional<ScalarMemory::Outcome> ScalarMemory::clean(const isa::Instruction& instruction,
                                                         Cycle now) {
  if (!context_.is_turn(now)) return std::nullopt;
  const auto address = static_cast<uint64_t>(instruction.operands[0]) & ~memory::kBypassL2;
  const Cycle done =
      instruction.operands[1] != 0 ? cache_.clean_all(now) : cache_.clean(address, now);
  return Outcome{done + context_.kind.data_cache.latency};
}

std::optional<ScalarMemory::Outcome> ScalarMemory::access_global(const Slot& slot,
                                                                 const isa::Footprint& footprint,
                                                                 memory::Allocation& tensor,
                                                                 Cycle now) {
  const isa::Instruction& instruction = slot.instruction;
  const isa::Access& access = footprint.accesses[0];
  const isa::Action action = instruction.opcode->action;
  const bool cached = action == isa::Action::Load || action == isa::Action::Store;
  const bool write = access.kind != isa::AccessKind::Read;
  const uint64_t address = access.base & ~memory::kBypassL2;
  if (!(cached && cache_.holds(address)) && !context_.is_turn(now)) return std::nullopt;
  context_.observe_access(slot, Pipe::S, footprint, &tensor);
  if (write) tensor.note_kernel_write(!context_.with_values);

  Outcome outcome{};
  std::byte* bytes = nullptr;
  if (cached) {
    const memory::DataCache::Found found = cache_.access(address, write, now);
    outcome.end = found.done;
    bytes = found.bytes;
  } else {
    outcome.end =
        context_.port.transact({.kind = access.kind, .runs = {access.base, access.run_bytes}}, now);
  }
  // Without values the cache holds none, but what no kernel has written is still in memory.
  if (context_.with_values || tensor.values == memory::Allocation::Values::Known) {
    if (!cached || !context_.with_values) bytes = context_.port.bytes_at(address);
    outcome.value = move_element(instruction, access, bytes);
  }
  return outcome;
}

}  // namespace aicsim::cores
