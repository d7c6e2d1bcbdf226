// From a call's operands to an instruction, and the synchronisation that it brings with it.
#include <fmt/format.h>

#include <algorithm>

#include "isa/text/operand_text.h"
#include "kernels/ascendc/block.h"

namespace aicsim::ascendc {
namespace {

using isa::Action;

// The vendor's compiler keeps this id for the flags that it inserts.
constexpr int kAutomaticFlag = 7;
constexpr Parts kCoupledCore = part(Pipe::V) | part(Pipe::M);

// A name for each pair of pipes, so that the flags of one line stay separate statements.
const char* name_for(bool is_set, Event event) {
  using Name = std::array<char, 10>;
  constexpr size_t kPairs = (kPipeCount + 1) * (kPipeCount + 1);
  static constexpr auto kNames = [] {
    std::array<Name, 2 * kPairs> names{};
    for (size_t i = 0; i < names.size(); ++i) {
      names[i] = i < kPairs ? Name{"wait_flag"} : Name{"set_flag"};
    }
    return names;
  }();
  const size_t pair =
      static_cast<size_t>(event.from) * (kPipeCount + 1) + static_cast<size_t>(event.to);
  return kNames[(is_set ? kPairs : 0) + pair].data();
}

const char* name_for_barrier(Unit unit) {
  static constexpr auto kNames = [] {
    std::array<std::array<char, 13>, kPipeCount + 1> names{};
    names.fill({"pipe_barrier"});
    return names;
  }();
  return kNames[static_cast<size_t>(unit)].data();
}

// The scalar unit only moves an element's bits, so its width is all that matters.
Type scalar_type(Type type) {
  return type == Type::U64 || type == Type::F64 ? Type::S64 : type == Type::S4 ? Type::U8 : type;
}

std::string explain_memory(const isa::Opcode& opcode, const isa::OperandSpec& spec, Memory memory) {
  if (memory == Memory::Unbound) {
    return fmt::format("{} of `{}` is a LocalTensor that was never given a buffer", spec.name,
                       opcode.name);
  }
  return fmt::format("{} of `{}` must be in {}, and this tensor is in {}", spec.name, opcode.name,
                     name_of(spec.space), name_of(static_cast<Space>(memory)));
}

}  // namespace

bool Block::issue(Site site, const Mnemonic& mnemonic, std::span<const Operand> operands,
                  Origin origin) {
  if (references_made_ > 0) store_changed_references();
  last_site_ = site;
  Call& call = statements_.find(site, mnemonic, origin == Origin::Implied || composites_ > 0);
  if (call.opcode == nullptr) fail(site, "illegal", explain_absence(mnemonic));
  if ((call.needs & ~parts_) != 0 && skip(site, call)) return false;

  isa::Instruction instruction;
  instruction.opcode = call.opcode;
  instruction.operands = call.defaults;
  const uint32_t addresses = fill(site, call, operands, instruction);
  follow(site, instruction);
  scalar_work_ += addresses * kWorkPerAddress;
  if (addresses > 0 && call.scalar_pc == Call::kNoPc) {
    call.scalar_pc = statements_.scalar_pc(site);
  }
  if (call.pc == Call::kNoPc) statements_.number(call, instruction);

  Pending& pending = push();
  // Scalar work waits for an instruction with an address, so that it makes few records.
  if (addresses == 0) scalar_work_ = std::exchange(pending.scalar_work, 0);
  pending.opcode = call.opcode;
  pending.pc = call.pc;
  pending.scalar_pc = pending.scalar_work > 0 ? call.scalar_pc : call.pc;
  pending.has_unknown_data = false;
  pending.operands = instruction.operands;
  return true;
}

// Both kinds of core run all of a mixed kernel, and each leaves out the other's work.
bool Block::skip(Site site, const Call& call) {
  if ((parts_ & kCoupledCore) == kCoupledCore) return false;
  indirect_count_ = 0;
  charge(site, kWorkPerAddress);
  if (definition_.type == KernelType::Vector || definition_.type == KernelType::Cube) {
    warn(site, "wrong_core",
         fmt::format("`{}` does nothing, as the kernel runs on {} cores only", call.opcode->name,
                     has(Unit::V) ? "vector" : "cube"));
  }
  return true;
}

// Returns how many of the operands are addresses.
uint32_t Block::fill(Site site, const Call& call, std::span<const Operand> operands,
                     isa::Instruction& instruction) {
  const isa::Opcode& opcode = *call.opcode;
  size_t index = opcode.has_result() ? 1 : 0;
  if (index + operands.size() > opcode.operands.size()) {
    fail(site, "illegal", fmt::format("`{}` has too many operands", opcode.name));
  }
  uint32_t addresses = 0;
  for (const Operand& operand : operands) {
    const isa::OperandSpec& spec = opcode.operands[index];
    int64_t value = operand.value;
    if (operand.memory != Memory::Number) {
      ++addresses;
      if (operand.memory == Memory::Pointer) {
        value = static_cast<int64_t>(address_in(spec.space, static_cast<uint64_t>(value)));
      } else if (operand.memory != static_cast<Memory>(spec.space)) {
        fail(site, "illegal", explain_memory(opcode, spec, operand.memory));
      }
    }
    if (!spec.accepts(value)) {
      // No temporary may be alive when the coroutine is abandoned.
      std::string cause = fmt::format("{} of `{}` is {}, but must be {}", spec.name, opcode.name,
                                      value, isa::range_text(spec));
      fail(site, "illegal", std::move(cause));
    }
    instruction.operands[index++] = value;
  }
  return addresses;
}

// A pointer that is near nothing stays as it is: it is an address already, or the core refuses it.
uint64_t Block::address_in(Space space, uint64_t pointer) {
  if (space != Space::GM) {
    const std::span<std::byte> bytes = buffers_[index_of(space)];
    const uint64_t offset = pointer - reinterpret_cast<uintptr_t>(bytes.data());
    if (pointer < bytes.size()) return pointer;
    // On the device these pointers fit in 32 bits, and some kernels keep them so.
    const uint64_t kept = pointer >> 32 == 0 ? static_cast<uint32_t>(offset) : offset;
    return kept < kSystemWorkspaceBytes ? kept : pointer;
  }
  const uint64_t around_l2 = pointer & kAroundL2;
  pointer -= around_l2;
  const auto offset_in = [&](const isa::TensorPlace& tensor) {
    return pointer - reinterpret_cast<uintptr_t>(tensor.data);
  };
  for (const isa::TensorPlace& tensor : recent_tensors_) {
    if (offset_in(tensor) < tensor.bytes) return (tensor.address + offset_in(tensor)) | around_l2;
  }
  const isa::TensorPlace tensor = core_->tensor_near(reinterpret_cast<const std::byte*>(pointer));
  recent_tensors_[tensors_seen_++ % recent_tensors_.size()] = tensor;
  return (tensor.address + offset_in(tensor)) | around_l2;
}

void Block::follow(Site site, isa::Instruction& instruction) {
  const isa::Opcode& opcode = *instruction.opcode;
  const auto pipe = [&](size_t operand) {
    return static_cast<Pipe>(instruction.operands[operand]);
  };
  const auto pair = [&] { return index_of(pipe(0)) * kPipeCount + index_of(pipe(1)); };
  const auto id_bit = [&] { return static_cast<uint8_t>(1U << instruction.operands[2]); };
  switch (opcode.action) {
    case Action::Control:
      if (!opcode.has_result()) opcode.execute(instruction, shadow_);
      break;
    case Action::SetFlag:
      if ((unawaited_[pair()] & id_bit()) != 0) {
        core_->report("flag", true, statements_.scalar_pc(site),
                      fmt::format("flag {} from {} to {} is set again with no wait in between, and "
                                  "it is one bit",
                                  instruction.operands[2], name_of(pipe(0)), name_of(pipe(1))));
      }
      unawaited_[pair()] |= id_bit();
      dependences_.note_set(pipe(0), pipe(1), instruction.operands[2]);
      break;
    case Action::WaitFlag:
      unawaited_[pair()] &= static_cast<uint8_t>(~id_bit());
      dependences_.note_wait(pipe(0), pipe(1), instruction.operands[2]);
      break;
    case Action::Barrier:
      dependences_.note_barrier(pipe(0));
      break;
    default:
      if (opcode.steers_addresses) opcode.execute(instruction, shadow_);
      if (opcode.footprint != nullptr && has(Unit::V)) follow_access(site, instruction);
  }
}

void Block::follow_access(Site site, isa::Instruction& instruction) {
  const isa::Opcode& opcode = *instruction.opcode;
  if (std::ranges::find(Dependences::kPipes, opcode.pipe) == Dependences::kPipes.end()) return;
  isa::Footprint footprint;
  isa::latch_registers(instruction, shadow_);
  try {
    opcode.footprint(instruction, shadow_, footprint);
  } catch (const isa::Fault&) {
    return;  // the core will find the same
  }

  std::array<Touch, isa::Footprint::kMostAccesses + 2> touches;
  size_t count = 0;
  for (const isa::Access& access : footprint) {
    const bool writes = access.kind != isa::AccessKind::Read;
    const uint64_t first = access.base & ~kAroundL2;
    if (access.space == Space::UB && writes) pools_.check_write(site, first, first + access.extent);
    // Of GM, the vendor's compiler sees only a scalar read and a copy that writes.
    const bool is_seen =
        access.space == Space::GM ? writes != (opcode.pipe == Pipe::S) : access.space == Space::UB;
    if (is_seen) touches[count++] = {first, first + access.extent, writes};
  }
  while (indirect_count_ > 0) touches[count++] = indirect_[--indirect_count_];
  if (definition_.auto_sync || composites_ > 0) {
    keep_order(site, opcode.pipe, std::span(touches).first(count));
  }
}

void Block::keep_order(Site site, Pipe pipe, std::span<const Touch> touches) {
  for (const Pipe earlier : Dependences::kPipes) {
    if ((earlier == Pipe::S) == (pipe == Pipe::S)) continue;
    if (!dependences_.conflicts(earlier, pipe, touches)) continue;
    const Event event{static_cast<Unit>(earlier), static_cast<Unit>(pipe)};
    set_flag(site, event, kAutomaticFlag, Origin::Implied);
    wait_flag(site, event, kAutomaticFlag, Origin::Implied);
  }
  if (pipe == Pipe::V && !is_independent_ && dependences_.conflicts(pipe, pipe, touches)) {
    barrier(site, Unit::V, Origin::Implied);
  }
  dependences_.note_access(pipe, touches);
}

void Block::also_touches(const Local& local, bool writes) {
  if (indirect_count_ == indirect_.size()) return;
  indirect_[indirect_count_++] = {local.address,
                                  uint64_t{local.address} + std::max(local.bytes, 1U), writes};
}

void Block::enter_composite() {
  if (composites_++ == 0 && !definition_.auto_sync) dependences_.forget();
}

void Block::set_flag(Site site, Event event, int id, Origin origin) {
  if (event.from == event.to || !has(event.from) || !has(event.to)) return charge(site, 1);
  issue(site, name_for(true, event), {event.from, event.to, id}, origin);
}

void Block::wait_flag(Site site, Event event, int id, Origin origin) {
  if (event.from == event.to && event.to != Unit::S) return barrier(site, event.to, origin);
  if (event.from == event.to || !has(event.from) || !has(event.to)) return charge(site, 1);
  issue(site, name_for(false, event), {event.from, event.to, id}, origin);
  if (event.to == Unit::S && origin == Origin::Written) catch_up();
}

void Block::barrier(Site site, Unit unit, Origin origin) {
  if (!has(unit)) return charge(site, 1);
  issue(site, name_for_barrier(unit), {unit}, origin);
  if (unit == Unit::All && origin == Origin::Written) catch_up();
}

uint64_t Block::load(Site site, Type type, Operand address) {
  charge(site, kWorkPerElement - kWorkPerAddress);
  const char* name = address.memory == Memory::Pointer ? "ld_gm" : "ld_ub";
  return require(site, ask(site, {name, scalar_type(type)}, {address}));
}

void Block::store(Site site, Type type, Operand address, std::optional<uint64_t> bits) {
  charge(site, kWorkPerElement - kWorkPerAddress);
  const char* name = address.memory == Memory::Pointer ? "st_gm" : "st_ub";
  if (!issue(site, {name, scalar_type(type)}, {address, bits.value_or(0)})) return;
  batch_[pushed_ - 1].has_unknown_data = !bits;
}

void* Block::reference(Site site, Type type, Operand address) {
  const uint64_t bits = load(site, type, address);
  auto* slot = std::ranges::find_if(references_, [&](const Reference& other) {
    return other.type == type && other.address.value == address.value;
  });
  if (slot == references_.end()) slot = &references_[references_made_++ % kReferences];
  *slot = {bits, bits, site, type, address};
  return &slot->bits;
}

void Block::store_changed_references() {
  if (std::exchange(is_storing_references_, true)) return;
  // What the coming instruction touches is not the store's.
  const size_t indirect = std::exchange(indirect_count_, 0);
  for (Reference& reference : references_) {
    if (reference.bits == reference.stored) continue;
    reference.stored = reference.bits;
    store(reference.site, reference.type, reference.address, reference.bits);
  }
  indirect_count_ = indirect;
  is_storing_references_ = false;
}

}  // namespace aicsim::ascendc
