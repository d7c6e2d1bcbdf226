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

bool Block::issue(Site site, const Mnemonic& mnemonic, std::span<const Operand> operands,
                  Origin origin, bool has_unknown_data) {
  if (references_made_ > 0) store_changed_references();
  last_site_ = site;
  Call& call = statements_.find(site, mnemonic, operands.size(), counts_as_implied(origin));
  if ((call.needs & ~parts_) != 0 && skip(site, call)) return false;
  if (!call.has_usual) adopt(site, call, operands);

  Values values = call.usual;
  OperandSet unusual = 0;
  uint32_t addresses = 0;
  size_t index = call.first_source;
  for (const Operand& operand : operands) {
    int64_t value = operand.value;
    if (operand.memory != Memory::Number) {
      ++addresses;
      value = value_of(site, call, call.specs[index], operand);
    }
    if (value != values[index]) {
      if (!call.specs[index].accepts(value)) refuse(site, call, call.specs[index], value);
      values[index] = value;
      unusual |= static_cast<OperandSet>(1U << index);
    }
    ++index;
  }

  keep_up(site, call, values, unusual);
  if (call.pc == Call::kNoPc) {
    if (std::ranges::any_of(call.specs, &isa::OperandSpec::is_address)) {
      call.scalar_pc = statements_.scalar_pc(site);
    }
    statements_.number(call);
  }
  make_room();
  // Scalar work waits for an instruction with an address, so that it makes few records.
  const uint32_t work = addresses > 0 && !call.is_short
                            ? std::exchange(scalar_work_, 0) + addresses * kWorkPerAddress
                            : 0;
  batch_.push({&call, work, unusual, has_unknown_data}, values.data());
  return true;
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

inline int64_t Block::value_of(Site site, const Call& call, const isa::OperandSpec& spec,
                               Operand operand) {
  if (operand.memory == Memory::Pointer) {
    return static_cast<int64_t>(address_in(spec.space, static_cast<uint64_t>(operand.value)));
  }
  if (operand.memory != Memory::Number && operand.memory != static_cast<Memory>(spec.space)) {
    refuse(site, call, spec, operand);
  }
  return operand.value;
}

// Makes these the call's usual operands, which need no checking again.
[[gnu::noinline]] void Block::adopt(Site site, Call& call, std::span<const Operand> operands) {
  if (call.first_source + operands.size() > call.specs.size()) refuse_count(site, call);
  size_t index = call.first_source;
  for (const Operand& operand : operands) {
    const isa::OperandSpec& spec = call.specs[index];
    const int64_t value = value_of(site, call, spec, operand);
    if (!spec.accepts(value)) refuse(site, call, spec, value);
    call.usual[index++] = value;
  }
  call.has_usual = true;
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

// Follows the registers, flags and accesses of the program so far.
inline void Block::keep_up(Site site, Call& call, const Values& values, OperandSet unusual) {
  const isa::Opcode& opcode = *call.opcode;
  const auto operands = std::span(values).first(call.specs.size());
  const auto pipe = [&](size_t operand) { return static_cast<Pipe>(values[operand]); };
  if (opcode.action == Action::Control ? !opcode.has_result() : opcode.steers_addresses) {
    follow_control(opcode, operands, shadow_);
  } else if (opcode.action == Action::Barrier) {
    dependences_.note_barrier(pipe(0));
  } else if (opcode.action == Action::SetFlag || opcode.action == Action::WaitFlag) {
    const bool is_set = opcode.action == Action::SetFlag;
    const int64_t id = values[kIdOperand];
    if (is_set && (unawaited(pipe(0), pipe(1)) >> id & 1) != 0) {
      report_set_twice(*core_, statements_.scalar_pc(site), pipe(0), pipe(1), id);
    }
    follow_flag(is_set, pipe(0), pipe(1), id);
  }
  if (opcode.footprint == nullptr || !has(Unit::V) || !Dependences::follows(opcode.pipe)) return;

  const bool is_shaped_as_usual = (unusual & call.shaping) == 0;
  if (is_shaped_as_usual && call.usual_reach && call.usual_reach->holds_under(shadow_.control)) {
    return follow_access(site, opcode.pipe, *call.usual_reach, values);
  }
  const std::optional<Reach> reach = Reach::of(opcode, operands, shadow_);
  if (!reach) return;  // the core will find the fault
  if (is_shaped_as_usual) call.usual_reach = reach;
  follow_access(site, opcode.pipe, *reach, values);
}

[[gnu::always_inline]] inline void Block::follow_flag(bool is_set, Pipe from, Pipe to, int64_t id) {
  const auto bit = static_cast<uint8_t>(1U << id);
  if (is_set) {
    unawaited(from, to) |= bit;
    dependences_.note_set(from, to, id);
  } else {
    unawaited(from, to) &= static_cast<uint8_t>(~bit);
    dependences_.note_wait(from, to, id);
  }
}

void Block::follow_access(Site site, Pipe pipe, const Reach& reach, const Values& values) {
  std::array<Touch, isa::Footprint::kMostAccesses + 2> touches;
  size_t count = 0;
  for (const Reach::Part& part : reach.parts()) {
    const uint64_t first = (static_cast<uint64_t>(values[part.operand]) + part.offset) & ~kAroundL2;
    const uint64_t end = first + part.extent;
    if (part.space == Space::UB && part.writes) pools_.check_write(site, first, end);
    // Of GM, the vendor's compiler sees only a scalar read and a copy that writes.
    const bool is_seen =
        part.space == Space::GM ? part.writes != (pipe == Pipe::S) : part.space == Space::UB;
    if (is_seen) touches[count++] = {first, end, part.writes, 0};
  }
  while (indirect_count_ > 0) touches[count++] = indirect_[--indirect_count_];
  if (definition_.auto_sync || composites_ > 0) {
    keep_order(site, pipe, std::span(touches).first(count));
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

// Flags and writes of the mask are most of a kernel's instructions, and have a quicker way than
// issue() when they come just as they did the last time. Null if this call needs more.
[[gnu::always_inline]] inline Call* Block::routine_call(Site site, const char* row, size_t operands,
                                                        Origin origin) {
  Call* call = statements_.predict({site, row, operands, counts_as_implied(origin)});
  if (call == nullptr || call->pc == Call::kNoPc || references_made_ > 0 || batch_.is_full()) {
    return nullptr;
  }
  statements_.go_on_from(*call);
  last_site_ = site;
  return call;
}

[[gnu::always_inline]] inline void Block::write_control(Site site, const char* row,
                                                        std::span<const int64_t> operands) {
  const Call* call = routine_call(site, row, operands.size(), Origin::Written);
  if (call == nullptr) [[unlikely]] {
    operands.empty() ? issue(site, row) : issue(site, row, {operands[0], operands[1]});
    return;
  }
  const bool is_usual =
      std::equal(operands.begin(), operands.end(), call->usual.begin(), std::equal_to{});
  batch_.push({.call = call,
               .unusual = static_cast<OperandSet>(is_usual ? 0 : (1U << operands.size()) - 1)},
              operands.data());
  follow_control(*call->opcode, operands, shadow_);
}

void Block::set_mask(Site site, uint64_t high, uint64_t low) {
  write_control(site, "set_vector_mask",
                std::array{static_cast<int64_t>(high), static_cast<int64_t>(low)});
}

void Block::reset_mask(Site site) {
  // A name of its own, so that it is predicted apart from the line's set_mask().
  static constexpr auto kRow = std::to_array("set_vector_mask");
  write_control(site, kRow.data(), std::array<int64_t, 2>{-1, -1});
}

void Block::set_mask_mode(Site site, bool counts) {
  write_control(site, counts ? "set_mask_count" : "set_mask_norm", {});
}

[[gnu::always_inline]] inline bool Block::issue_routine_flag(Site site, bool is_set, Event event,
                                                             int id, Origin origin) {
  const auto from = static_cast<Pipe>(event.from);
  const auto to = static_cast<Pipe>(event.to);
  if (static_cast<size_t>(id) >= Dependences::kIds || !has(event.from) || !has(event.to) ||
      (is_set ? (unawaited(from, to) >> id & 1) != 0 : to == Pipe::S)) {
    return false;
  }
  // Its pipes are part of its name, so only the id can differ from the first time.
  const Call* call = routine_call(site, name_for(is_set, event), kIdOperand + 1, origin);
  if (call == nullptr) return false;
  batch_.push({.call = call, .unusual = 1U << kIdOperand}, std::array<int64_t, 3>{0, 0, id}.data());
  follow_flag(is_set, from, to, id);
  return true;
}

// Returns false if the core has no such flag.
[[gnu::noinline]] bool Block::issue_flag(Site site, bool is_set, Event event, int id,
                                         Origin origin) {
  if (event.from == event.to || !has(event.from) || !has(event.to)) {
    charge(site, 1);
    return false;
  }
  return issue(site, name_for(is_set, event), {event.from, event.to, id}, origin);
}

[[gnu::noinline]] void Block::await_flag(Site site, Event event, int id, Origin origin) {
  if (event.from == event.to && event.to != Unit::S) return barrier(site, event.to, origin);
  if (issue_flag(site, false, event, id, origin) && event.to == Unit::S &&
      origin == Origin::Written) {
    catch_up();
  }
}

void Block::set_flag(Site site, Event event, int id, Origin origin) {
  if (!issue_routine_flag(site, true, event, id, origin)) issue_flag(site, true, event, id, origin);
}

void Block::wait_flag(Site site, Event event, int id, Origin origin) {
  if (!issue_routine_flag(site, false, event, id, origin)) await_flag(site, event, id, origin);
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
  issue(site, {name, scalar_type(type)}, std::array<Operand, 2>{address, bits.value_or(0)},
        Origin::Written, !bits);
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
