#include "cores/access_check.h"

#include <fmt/format.h>

#include "isa/opcode.h"

namespace aicsim::cores {
namespace {

using isa::Access;
using isa::Fault;

// "dst writes 256 bytes of UB at 0x40"
std::string describe_access(const isa::Instruction& instruction, const Access& access) {
  return fmt::format("{} {} {} bytes of {} at {:#x}",
                     instruction.opcode->operands[access.operand].name,
                     access.kind == isa::AccessKind::Read ? "reads" : "writes", access.extent,
                     name_of(access.space), access.base);
}

std::string describe_tensor(const memory::Allocation& tensor) {
  return fmt::format("'{}' ({} bytes at {:#x})", tensor.name, tensor.bytes, tensor.address);
}

std::string describe_stray(const Access& access, const memory::GlobalMemory& tensors) {
  const uint64_t address = access.base & ~memory::kBypassL2;
  const memory::Allocation* tensor = tensors.find_near(address);
  if (tensor == nullptr) return "which is in no tensor";
  if (address < tensor->address) {
    return fmt::format("starting {} bytes before {}", tensor->address - address,
                       describe_tensor(*tensor));
  }
  return fmt::format("ending {} bytes past the end of {}",
                     address - tensor->address + access.extent - tensor->bytes,
                     describe_tensor(*tensor));
}

[[noreturn, gnu::cold]] void fail_alignment(const isa::Instruction& instruction,
                                            const Access& access) {
  throw Fault(Fault::Kind::Misaligned,
              fmt::format("{}, which is not a multiple of {}", describe_access(instruction, access),
                          access.alignment));
}

[[noreturn, gnu::cold]] void fail_local_bounds(const isa::Instruction& instruction,
                                               const Access& access, uint64_t buffer_bytes) {
  throw Fault(Fault::Kind::OutOfBounds, fmt::format("{}, but this core has {} bytes of {}",
                                                    describe_access(instruction, access),
                                                    buffer_bytes, name_of(access.space)));
}

// Kernels often round a copy up to whole blocks, and ignore what they read past the tensor.
[[gnu::cold]] void excuse_or_fail_global_bounds(const isa::Instruction& instruction,
                                                const Access& access,
                                                const memory::Allocation* tensor, Context& context,
                                                Cycle now) {
  const auto cause = [&] {
    return describe_access(instruction, access) + ", " + describe_stray(access, context.tensors);
  };
  const uint64_t offset = tensor ? (access.base & ~memory::kBypassL2) - tensor->address : 0;
  const isa::Kernel* kernel = context.task->kernel;
  const bool may_overrun = access.kind == isa::AccessKind::Read || kernel->is_padded();
  const bool rounded_up = tensor != nullptr && offset < tensor->bytes && may_overrun &&
                          access.run_bytes % kBlockBytes == 0 &&
                          access.extent - (tensor->bytes - offset) < kBlockBytes;
  const bool is_in_padding = tensor != nullptr && offset <= tensor->mapped_bytes &&
                             access.extent <= tensor->mapped_bytes - offset &&
                             kernel->counts_on_padding();
  if (!rounded_up && !is_in_padding) throw Fault(Fault::Kind::OutOfBounds, cause());
  context.report("out_of_bounds", traces::Severity::Warning, now, [&] {
    return cause() + (rounded_up ? "; the last block is only partly in the tensor"
                                 : "; only the allocation's padding makes that harmless");
  });
}

bool fits_within(uint64_t offset, uint64_t extent, uint64_t bytes) {
  return offset <= bytes && extent <= bytes - offset;
}

}  // namespace

memory::Allocation* check_footprint(const isa::Instruction& instruction, Context& context,
                                    Cycle now, isa::Footprint& footprint) {
  footprint.count = 0;
  footprint.steps = 0;
  if (instruction.opcode->footprint == nullptr) return nullptr;
  instruction.opcode->footprint(instruction, context.state, footprint);

  memory::Allocation* tensor = nullptr;
  for (const Access& access : footprint) {
    if (access.alignment > 1 && (access.base & (access.alignment - 1U)) != 0) {
      fail_alignment(instruction, access);
    }
    if (access.space != Space::GM) {
      const size_t bytes = context.state.buffers[index_of(access.space)].size();
      if (!fits_within(access.base, access.extent, bytes)) {
        fail_local_bounds(instruction, access, bytes);
      }
      continue;
    }
    const uint64_t address = access.base & ~memory::kBypassL2;
    tensor = context.tensors.find_below(address);
    if (tensor == nullptr ||
        !fits_within(address - tensor->address, access.extent, tensor->bytes)) {
      excuse_or_fail_global_bounds(instruction, access, tensor, context, now);
    }
  }
  return tensor;
}

void add_indirect_access(const isa::Instruction& instruction, const isa::CoreState& state,
                         isa::Footprint& footprint) {
  const uint32_t known = footprint.count;
  instruction.opcode->indirect_footprint(instruction, state, footprint);
  const Access& added = footprint.accesses[known];
  if (footprint.count > known &&
      !fits_within(added.base, added.extent, state.buffers[index_of(Space::UB)].size())) {
    footprint.count = known;
  }
}

}  // namespace aicsim::cores
