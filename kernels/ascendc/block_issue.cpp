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
constexpr size_t kIdOperand = 2;  // of a flag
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

std::string explain_refusal(const isa::Opcode& opcode, const isa::OperandSpec& spec,
                            Operand operand) {
  if (operand.memory == Memory::Number) {
    return fmt::format("{} of `{}` is {}, but must be {}", spec.name, opcode.name, operand.value,
                       isa::range_text(spec));
  }
  if (operand.memory == Memory::Unbound) {
    return fmt::format("{} of `{}` is a LocalTensor that was never given a buffer", spec.name,
                       opcode.name);
  }
  return fmt::format("{} of `{}` must be in {}, and this tensor is in {}", spec.name, opcode.name,
                     name_of(spec.space), name_of(static_cast<Space>(operand.memory)));
}

void follow_control(const isa::Opcode& opcode, std::span<const int64_t> operands,
                    isa::CoreState& state) {
  static isa::Instruction control;  // making one would take longer than all the rest
  control.opcode = &opcode;
  for (size_t i = 0; i < operands.size(); ++i) control.operands[i] = operands[i];
  opcode.execute(control, state);
}

[[gnu::cold]] void report_set_twice(isa::CoreView& core, uint32_t pc, Pipe from, Pipe to,
                                    int64_t id) {
  core.report("flag", true, pc,
              fmt::format("flag {} from {} to {} is set again with no wait in between, and it is "
                          "one bit",
                          id, name_of(from), name_of(to)));
}

}  // namespace

[[gnu::always_inline]] inline Call& Block::find_call(Site site, const Mnemonic& mnemonic,
                                                     Origin origin) {
  if (references_made_ > 0) store_changed_references();
  last_site_ = site;
  return statements_.find(site, mnemonic, origin == Origin::Implied || composites_ > 0);
}

bool Block::issue(Site site, const Mnemonic& mnemonic, std::span<const Operand> operands,
                  Origin origin) {
  Call& call = find_call(site, mnemonic, origin);
  if ((call.needs & ~parts_) != 0 && skip(site, call)) return false;
  if (call.is_short) {
    issue_short(site, call, operands);
  } else {
    issue_long(site, call, operands);
  }
  return true;
}

void Block::issue_short(Site site, Call& call, std::span<const Operand> operands) {
  const isa::Opcode& opcode = *call.opcode;
  std::array<int64_t, Call::kFewOperands> values;
  std::copy_n(call.defaults.begin(), values.size(), values.begin());
  fill(site, call, operands, values.data());
  const auto pipe = [&](size_t operand) { return static_cast<Pipe>(values[operand]); };
  if (opcode.action == Action::Control && !opcode.has_result()) {
    follow_control(opcode, values, shadow_);
  } else if (opcode.action == Action::Barrier) {
    dependences_.note_barrier(pipe(0));
  } else if (opcode.action == Action::SetFlag || opcode.action == Action::WaitFlag) {
    follow_flag(site, opcode.action == Action::SetFlag, pipe(0), pipe(1), values[kIdOperand]);
  }
  if (call.pc == Call::kNoPc) statements_.number(call, values);
  make_room();
  batch_.push(call, call.first_source,
              std::span(values).subspan(call.first_source, operands.size()));
}

void Block::issue_long(Site site, Call& call, std::span<const Operand> operands) {
  const isa::Opcode& opcode = *call.opcode;
  isa::Instruction instruction;
  instruction.opcode = &opcode;
  instruction.operands = call.defaults;
  const uint32_t addresses = fill(site, call, operands, instruction.operands.data());
  if (opcode.action == Action::Control ? !opcode.has_result() : opcode.steers_addresses) {
    opcode.execute(instruction, shadow_);
  }
  if (opcode.footprint != nullptr && has(Unit::V)) follow_access(site, instruction);
  if (call.pc == Call::kNoPc) {
    if (std::ranges::any_of(call.specs, &isa::OperandSpec::is_address)) {
      call.scalar_pc = statements_.scalar_pc(site);
    }
    statements_.number(call, instruction.operands);
  }
  make_room();
  Batch::Entry& entry =
      batch_.push(call, call.first_source,
                  std::span(instruction.operands).subspan(call.first_source, operands.size()));
  // Scalar work waits for an instruction with an address, so that it makes few records.
  if (addresses > 0)
    entry.scalar_work = std::exchange(scalar_work_, 0) + addresses * kWorkPerAddress;
}

// Both kinds of core run all of a mixed kernel, and each leaves out the other's work.
bool Block::skip(Site site, const Call& call) {
  if (call.opcode == nullptr) fail(site, "illegal", explain_absence(call.mnemonic));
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
inline uint32_t Block::fill(Site site, const Call& call, std::span<const Operand> operands,
                            int64_t* values) {
  if (call.first_source + operands.size() > call.specs.size()) refuse_count(site, call);
  const isa::OperandSpec* spec = call.specs.data() + call.first_source;
  values += call.first_source;
  uint32_t addresses = 0;
  for (const Operand& operand : operands) {
    int64_t value = operand.value;
    if (operand.memory != Memory::Number) {
      ++addresses;
      if (operand.memory == Memory::Pointer) {
        value = static_cast<int64_t>(address_in(spec->space, static_cast<uint64_t>(value)));
      } else if (operand.memory != static_cast<Memory>(spec->space)) {
        refuse(site, call, *spec, operand);
      }
    }
    if (!spec->accepts(value)) refuse(site, call, *spec, value);
    *values++ = value;
    ++spec;
  }
  return addresses;
}

void Block::refuse_count(Site site, const Call& call) {
  fail(site, "illegal", fmt::format("`{}` has too many operands", call.opcode->name));
}

void Block::refuse(Site site, const Call& call, const isa::OperandSpec& spec, Operand operand) {
  // No temporary may be alive when the coroutine is abandoned.
  std::string cause = explain_refusal(*call.opcode, spec, operand);
  fail(site, "illegal", std::move(cause));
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

[[gnu::always_inline]] inline void Block::follow_flag(Site site, bool is_set, Pipe from, Pipe to,
                                                      int64_t id) {
  uint8_t& unawaited = unawaited_[index_of(from) * kPipeCount + index_of(to)];
  const auto bit = static_cast<uint8_t>(1U << id);
  if (!is_set) {
    unawaited &= static_cast<uint8_t>(~bit);
    return dependences_.note_wait(from, to, id);
  }
  if ((unawaited & bit) != 0) report_set_twice(*core_, statements_.scalar_pc(site), from, to, id);
  unawaited |= bit;
  dependences_.note_set(from, to, id);
}

void Block::follow_access(Site site, isa::Instruction& instruction) {
  const isa::Opcode& opcode = *instruction.opcode;
  if (!Dependences::follows(opcode.pipe)) return;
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
    if (is_seen) touches[count++] = {first, first + access.extent, writes, 0};
  }
  while (indirect_count_ > 0) touches[count++] = indirect_[--indirect_count_];
  if (definition_.auto_sync || composites_ > 0) {
    keep_order(site, opcode.pipe, std::span(touches).first(count));
  }
}

void Block::keep_order(Site site, Pipe pipe, std::span<const Touch> touches) {
  const auto follow = [&](Pipe earlier) {
    if (!dependences_.conflicts(earlier, pipe, touches)) return;
    const Event event{static_cast<Unit>(earlier), static_cast<Unit>(pipe)};
    set_flag(site, event, kAutomaticFlag, Origin::Implied);
    wait_flag(site, event, kAutomaticFlag, Origin::Implied);
  };
  if (pipe == Pipe::S) {
    for (const Pipe earlier : {Pipe::V, Pipe::MTE2, Pipe::MTE3}) follow(earlier);
  } else if (dependences_.has_scalar_accesses()) {
    follow(Pipe::S);
  }
  if (pipe == Pipe::V && !is_independent_ && dependences_.conflicts(pipe, pipe, touches)) {
    barrier(site, Unit::V, Origin::Implied);
  }
  dependences_.note_access(pipe, touches);
}

void Block::also_touches(const Local& local, bool writes) {
  if (indirect_count_ == indirect_.size()) return;
  indirect_[indirect_count_++] = {local.address,
                                  uint64_t{local.address} + std::max(local.bytes, 1U), writes, 0};
}

void Block::enter_composite() {
  if (composites_++ == 0 && !definition_.auto_sync) dependences_.forget();
}

[[gnu::always_inline]] inline void Block::push_control(const Call& call,
                                                       std::span<const int64_t> operands) {
  follow_control(*call.opcode, operands, shadow_);
  make_room();
  batch_.push(call, 0, operands);
}

void Block::set_mask(Site site, uint64_t high, uint64_t low) {
  Call& call = find_call(site, "set_vector_mask", Origin::Written);
  if (call.pc == Call::kNoPc) return issue_short(site, call, std::array<Operand, 2>{high, low});
  push_control(call, std::array{static_cast<int64_t>(high), static_cast<int64_t>(low)});
}

void Block::set_mask_mode(Site site, bool counts) {
  Call& call = find_call(site, counts ? "set_mask_count" : "set_mask_norm", Origin::Written);
  if (call.pc == Call::kNoPc) return issue_short(site, call, {});
  push_control(call, {});
}

// Returns false if the core has no such flag.
[[gnu::always_inline]] inline bool Block::issue_flag(Site site, bool is_set, Event event, int id,
                                                     Origin origin) {
  if (event.from == event.to || !has(event.from) || !has(event.to)) {
    charge(site, 1);
    return false;
  }
  Call& call = find_call(site, name_for(is_set, event), origin);
  // Its pipes are part of its name, so only the id can differ from the first time.
  if (call.pc == Call::kNoPc || static_cast<size_t>(id) >= Dependences::kIds) [[unlikely]] {
    call.defaults = {static_cast<int64_t>(event.from), static_cast<int64_t>(event.to)};
    issue_short(site, call, std::array<Operand, 3>{event.from, event.to, id});
    return true;
  }
  follow_flag(site, is_set, static_cast<Pipe>(event.from), static_cast<Pipe>(event.to), id);
  make_room();
  batch_.push(call, kIdOperand, std::array<int64_t, 1>{id});
  return true;
}

void Block::set_flag(Site site, Event event, int id, Origin origin) {
  issue_flag(site, true, event, id, origin);
}

void Block::wait_flag(Site site, Event event, int id, Origin origin) {
  if (event.from == event.to && event.to != Unit::S) return barrier(site, event.to, origin);
  if (issue_flag(site, false, event, id, origin) && event.to == Unit::S &&
      origin == Origin::Written) {
    catch_up();
  }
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
  batch_.back().has_unknown_data = !bits;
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
