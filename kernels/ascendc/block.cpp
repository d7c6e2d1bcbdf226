// A block's coroutine, and the batch of instructions between it and the core.
#include "kernels/ascendc/block.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <utility>

#include "kernels/ascendc/crash_line.h"

namespace aicsim::ascendc {
namespace {

constexpr size_t kMostBufferedText = size_t{1} << 16;

int32_t core_type_of(const isa::CoreView& core) {
  return core.has(Pipe::V) == core.has(Pipe::M) ? 0 : core.has(Pipe::M) ? 1 : 2;
}

}  // namespace

Registers registers;

Block::Block(const KernelDefinition& definition, Statements& statements,
             const isa::BlockContext& place, std::unique_ptr<isa::CoreView> core)
    : definition_(definition),
      statements_(statements),
      core_(std::move(core)),
      // If scalar work were free, an endless loop would never reach the cycle limit.
      cycles_per_work_(std::max(place.costs.alu, 1U)),
      registers_{.block = place.index,
                 .blocks = place.count,
                 .subblock = place.subblock,
                 .subblocks = place.subblocks,
                 .core_type = core_type_of(*core_),
                 .is_mixed = definition.type >= KernelType::Mixed1To1 && core_type_of(*core_) != 0,
                 .tiling_key = definition.tiling_key},
      last_site_(definition.source.file.c_str(), definition.source.line),
      pools_(*this),
      products_(*this),
      coroutine_([this] { run_body(); }, definition.patience_seconds) {
  parts_ = part(Space::GM) | part(Pipe::All);
  for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
    if (core_->has(static_cast<Pipe>(pipe))) parts_ |= part(static_cast<Pipe>(pipe));
  }
  for (size_t space = 0; space < kSpaceCount; ++space) {
    buffers_[space] = core_->buffer(static_cast<Space>(space));
    if (!buffers_[space].empty()) parts_ |= part(static_cast<Space>(space));
  }
  shadow_.buffers = buffers_;
  for (const uint64_t address : place.arguments) {
    const isa::TensorPlace tensor = core_->tensor_near(address);
    const uintptr_t pointer = reinterpret_cast<uintptr_t>(tensor.data) + (address - tensor.address);
    arguments_.push_back(reinterpret_cast<void*>(pointer));
  }
  const size_t workspace = definition.workspace_argument.value_or(arguments_.size());
  if (workspace < arguments_.size() && arguments_[workspace] != nullptr) {
    registers_.system_workspace = static_cast<uint8_t*>(arguments_[workspace]);
    arguments_[workspace] = registers_.system_workspace + kSystemWorkspaceBytes;
  }
}

Block::~Block() { flush_text(); }

void Block::refuse_call_from_host() {
  throw std::logic_error("an Ascend C call was made outside a kernel's launch");
}

void Block::run_body() {
  const bool is_cube = registers_.core_type == 1;
  (is_cube && definition_.cube_body ? definition_.cube_body : definition_.body)(arguments_);
  store_changed_references();
  products_.drain();
  if (scalar_work_ > 0) push_scalar_work();
}

[[gnu::noinline]] isa::ScalarRun Block::refill_and_take(isa::Instruction& out) {
  while (batch_.is_empty()) {
    if (coroutine_.is_finished()) {
      flush_text();
      if (const auto accident = coroutine_.accident()) failure_ = failure_of(*accident);
      if (failure_) throw_failure(out);
      return {.stop = isa::ScalarRun::Stop::Finished};
    }
    batch_.clear();
    if (std::exchange(wants_bytes_, false)) core_->settle();
    running_block = this;
    registers = registers_;
    coroutine_.resume();
    registers_ = std::exchange(registers, {});
    running_block = nullptr;
  }
  return take(out);
}

isa::ScalarRun Block::next(isa::Instruction& out, Cycle /*budget*/) {
  return batch_.is_empty() ? refill_and_take(out) : take(out);
}

[[gnu::always_inline]] inline isa::ScalarRun Block::take(isa::Instruction& out) {
  using Stop = isa::ScalarRun::Stop;
  const Batch::Entry entry = batch_.take(out);
  const Call& call = *entry.call;
  return {call.opcode->action == isa::Action::Compute ? Stop::OutOfBudget : Stop::Yielded,
          call.scalar_pc, entry.scalar_work, Cycle{entry.scalar_work} * cycles_per_work_};
}

void Block::throw_failure(isa::Instruction& out) {
  const Failure failure = failure_.value_or(Failure{});
  out.opcode = nullptr;
  out.pc = failure.pc;
  if (failure.kind.empty()) throw isa::Fault(isa::Fault::Kind::NeedsValues, failure.cause);
  throw isa::NativeFault(failure.kind, failure.cause);
}

Block::Failure Block::failure_of(const Coroutine::Accident& accident) {
  Failure failure{accident.is_endless ? "endless" : "crash", accident.cause};
  if (accident.address) {
    const isa::TensorPlace tensor =
        core_->tensor_near(reinterpret_cast<const std::byte*>(*accident.address));
    const auto offset =
        static_cast<int64_t>(*accident.address - reinterpret_cast<uintptr_t>(tensor.data));
    if (tensor.data != nullptr) {
      failure.cause += fmt::format(", to byte {} of a tensor of {} bytes", offset, tensor.bytes);
    } else if (*accident.address < kSystemWorkspaceBytes) {
      failure.cause += fmt::format(", {:#x}", *accident.address);
    }
  }
  if (const std::optional<isa::SourceLine> line = users_line(accident.frames)) {
    failure.pc = statements_.scalar_pc(as_calls_name_it(*line, statements_.all()));
  } else {
    failure.pc = statements_.scalar_pc(last_site_);
    failure.cause += " (somewhere after this line, which made its last call)";
  }
  return failure;
}

void Block::fail(Site site, const char* kind, std::string cause) {
  failure_ = {kind, std::move(cause), statements_.scalar_pc(site)};
  coroutine_.abandon();
}

void Block::warn(Site site, const char* kind, const std::string& cause) {
  core_->report(kind, false, statements_.scalar_pc(site), cause);
}

void Block::push_scalar_work() {
  const Call& call = statements_.scalar_code(last_site_);
  make_room();
  batch_.push({&call, std::exchange(scalar_work_, 0)});
}

void Block::report_scalar_work() {
  push_scalar_work();
  coroutine_.suspend();
}

void Block::catch_up() {
  // A core fetches as soon as it knows when its wait will end. This makes it go on to that time.
  push_scalar_work();
  wants_bytes_ = true;
  coroutine_.suspend();
}

void Block::lend_pointer() {
  if (!std::exchange(has_lent_pointer_, true)) catch_up();
}

std::span<const std::byte> Block::bytes_at(Operand address, size_t bytes) const {
  auto offset = static_cast<uint64_t>(address.value) & ~kAroundL2;
  std::span<const std::byte> all;
  if (address.memory == Memory::Pointer) {
    const isa::TensorPlace tensor = core_->tensor_near(reinterpret_cast<const std::byte*>(offset));
    all = {tensor.data, tensor.bytes};
    offset -= reinterpret_cast<uintptr_t>(tensor.data);
  } else {
    all = buffer(address.memory);
  }
  if (offset >= all.size()) return {};
  return all.subspan(offset, std::min<size_t>(bytes, all.size() - offset));
}

std::optional<uint64_t> Block::ask(Site site, const Mnemonic& mnemonic, Operands operands) {
  if (!issue(site, mnemonic, operands)) return 0;
  coroutine_.suspend();
  return result_;
}

uint64_t Block::require(Site site, std::optional<uint64_t> value) {
  if (!value) fail(site, "", "its scalar code reads data that a timing-only run does not compute");
  return value.value_or(0);
}

void Block::print(std::string_view text) {
  if (Silence::is_kept()) return;
  text_ += text;
  if (text_.size() >= kMostBufferedText) flush_text();
}

void Block::flush_text() {
  if (text_.empty()) return;
  if (definition_.print) {
    definition_.print(text_);
  } else {
    std::fwrite(text_.data(), 1, text_.size(), stdout);
  }
  text_.clear();
}

}  // namespace aicsim::ascendc
