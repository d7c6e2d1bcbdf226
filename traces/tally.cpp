#include "traces/tally.h"

#include <algorithm>
#include <bit>

#include "isa/cross_core_message.h"

namespace aicsim::traces {
namespace {

using isa::Action;

constexpr size_t kMostSignals = 1'000'000;

template <typename T>
T& grow_to(std::vector<T>& items, size_t index) {
  if (index >= items.size()) items.resize(index + 1);
  return items[index];
}

template <typename T>
const T& item_or_empty(const std::vector<T>& items, size_t index) {
  static const T kEmpty{};
  return index < items.size() ? items[index] : kEmpty;
}

template <typename Array>
void add_each(Array& sum, const Array& part) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += part[i];
}

void add_arithmetic(ArithmeticTally& sum, const ArithmeticTally& part) {
  add_each(sum.cycles, part.cycles);
  sum.float_instructions += part.float_instructions;
  sum.integer_instructions += part.integer_instructions;
  sum.float_operations += part.float_operations;
  sum.operations += part.operations;
  add_each(sum.bytes_read, part.bytes_read);
  add_each(sum.bytes_written, part.bytes_written);
}

uint64_t bytes_touched(const isa::Access& access) {
  return access.run_bytes * access.runs * access.repeats;
}

uint64_t count_operations(const isa::Instruction& instruction, const isa::Footprint& footprint) {
  const isa::Opcode& opcode = *instruction.opcode;
  const auto per_block = static_cast<uint64_t>(kBlockBytes * 8 / bits_of(opcode.dtype));
  if (opcode.action == Action::Matrix) {
    const isa::Work& work = footprint.work;
    return 2 * per_block * kFractalRows * kFractalRows * work.m * work.k * work.n;
  }
  const isa::ControlRegisters& control = instruction.control;
  const uint64_t lanes = kRepeatBytes * 8 / std::max(bits_of(opcode.dtype), bits_of(opcode.result));
  if ((control.ctrl & isa::kCtrlCounterMask) != 0) {
    return std::min(control.mask_low, footprint.steps * lanes);
  }
  const int enabled =
      std::popcount(control.mask_low) + (lanes > 64 ? std::popcount(control.mask_high) : 0);
  return footprint.steps * std::min<uint64_t>(lanes, enabled);
}

void count_arithmetic(ArithmeticTally& tally, const isa::Instruction& instruction,
                      const isa::Footprint& footprint, Cycle cycles) {
  const isa::Opcode& opcode = *instruction.opcode;
  bool reads = false;
  for (const isa::Access& access : footprint) {
    const bool is_read = access.kind == isa::AccessKind::Read;
    (is_read ? tally.bytes_read : tally.bytes_written)[index_of(access.space)] +=
        bytes_touched(access);
    reads = reads || is_read;
  }
  const uint64_t operations = count_operations(instruction, footprint);
  const bool converts = opcode.action == Action::Vector && opcode.dtype != opcode.result;
  tally.cycles[static_cast<size_t>(opcode.dtype)] += cycles;
  ++(is_float(opcode.dtype) ? tally.float_instructions : tally.integer_instructions);
  tally.operations += operations;
  if (is_float(opcode.dtype) && reads && !converts) tally.float_operations += operations;
}

void count_work(const Record& record, Cycle added, CoreTally& core, StatementTally& statement) {
  const isa::Opcode& opcode = *record.instruction->opcode;
  PipeTally& pipe = core.pipes[index_of(record.pipe)];
  const Cycle duration = record.end - std::min(record.end, record.start + record.delays.blocked);
  if (added > duration) {
    pipe.waiting[index_of(record.pipe == Pipe::M ? Pipe::FIX : Pipe::M)] += added - duration;
    added = duration;
  }
  split_work(opcode, record.delays, duration, added,
             [&](Cause cause, Cycle cycles) { pipe.busy[cause] += cycles; });
  ++pipe.work_instructions;
  pipe.bytes += record.bytes;
  statement.conflict_cycles += record.delays.conflict;
  statement.overhead_cycles += record.delays.overhead;
  statement.bytes += record.bytes;

  isa::Footprint footprint;
  find_footprint(*record.instruction, footprint);
  if (footprint.count == 0) return;
  if (opcode.action == Action::Vector || opcode.action == Action::Matrix) {
    count_arithmetic(opcode.action == Action::Vector ? core.vector : core.cube, *record.instruction,
                     footprint, added);
  } else if (opcode.action == Action::Move) {
    core.path_bytes[index_of(footprint.work.from)][index_of(footprint.work.to)] += record.bytes;
  } else {
    const isa::Access& to = footprint.accesses[0];
    const isa::Access& from = footprint.accesses[1];
    const isa::Access& global = to.space == Space::GM ? to : from;
    core.path_bytes[index_of(from.space)][index_of(to.space)] += record.bytes;
    statement.bursts += uint64_t{global.runs} * global.repeats;
  }
}

void count_scalar_access(const isa::Instruction& instruction, CoreTally& core) {
  isa::Footprint footprint;
  find_footprint(instruction, footprint);
  for (const isa::Access& access : footprint) {
    if (access.space != Space::UB) continue;
    (access.kind == isa::AccessKind::Read ? core.scalar_bytes_read : core.scalar_bytes_written) +=
        bytes_touched(access);
  }
}

}  // namespace

void find_footprint(const isa::Instruction& instruction, isa::Footprint& footprint) {
  static const isa::CoreState kBlank;
  footprint.count = 0;
  footprint.steps = 0;
  if (instruction.opcode->footprint == nullptr) return;
  try {
    instruction.opcode->footprint(instruction, kBlank, footprint);
  } catch (const isa::Fault&) {
    footprint.count = 0;
  }
}

CoreTally& CoreTally::operator+=(const CoreTally& other) {
  for (size_t i = 0; i < kPipeCount; ++i) {
    pipes[i].busy += other.pipes[i].busy;
    add_each(pipes[i].waiting, other.pipes[i].waiting);
    add_each(pipes[i].waits, other.pipes[i].waits);
    pipes[i].work_instructions += other.pipes[i].work_instructions;
    pipes[i].bytes += other.pipes[i].bytes;
  }
  add_arithmetic(vector, other.vector);
  add_arithmetic(cube, other.cube);
  for (size_t i = 0; i < kSpaceCount; ++i) add_each(path_bytes[i], other.path_bytes[i]);
  scalar_bytes_read += other.scalar_bytes_read;
  scalar_bytes_written += other.scalar_bytes_written;
  return *this;
}

size_t Tally::line_of(size_t index, const RecordedLaunch& launch, uint32_t pc) {
  size_t& number = grow_to(grow_to(lines_, index), pc);
  if (number == 0) {
    const isa::SourceLine source = launch.kernel->source_of(pc);
    number = line_numbers_.try_emplace({source.file, source.line}, line_numbers_.size() + 1)
                 .first->second;
  }
  return number;
}

void Tally::add(const Record& record, size_t index, const RecordedLaunch& launch) {
  LaunchTally& tally = grow_to(launches_, index);
  CoreTally& core = grow_to(tally.cores, record.core);
  PipeTally& pipe = core.pipes[index_of(record.pipe)];
  const auto extend = [&](Cycle& covered_to, Cycle shift) {
    const Cycle from = std::max(covered_to, record.start + shift);
    covered_to = std::max(from, record.end + shift);
    return covered_to - from;
  };
  const Cycle added = extend(pipe.counted_to, 0);

  StatementTally& statement = grow_to(tally.statements, record.pc);
  statement.pipe = record.pipe;
  ++statement.calls;
  statement.cycles += record.end - record.start;
  CoreHistory& history = grow_to(histories_, record.core);
  statement.union_cycles += extend(grow_to(history.last_ends, record.pc), launch.offset);
  statement.line_cycles += grow_to(history.lines, line_of(index, launch, record.pc))
                               .add(launch.offset + record.start, launch.offset + record.end);
  statement.added_cycles += added;
  if (record.instruction == nullptr) return;

  const isa::Instruction& instruction = *record.instruction;
  const auto count_wait = [&](size_t awaited) {
    pipe.waiting[awaited] += added;
    ++pipe.waits[awaited];
  };
  switch (instruction.opcode->action) {
    case Action::WaitFlag:
    case Action::Barrier:
      count_wait(static_cast<size_t>(instruction.operands[0]));
      break;
    case Action::WaitCores:
      count_wait(kOtherCores);
      break;
    case Action::SignalCores:
      if (tally.signals.size() == kMostSignals) break;
      tally.signals.push_back({record.end, record.core, record.pipe,
                               static_cast<uint8_t>(isa::CrossCoreMessage::of(instruction).flag)});
      break;
    case Action::Load:
    case Action::Store:
      count_scalar_access(instruction, core);
      break;
    default:
      if (is_pipe_work(*instruction.opcode)) count_work(record, added, core, statement);
  }
}

const LaunchTally& Tally::launch(size_t index) const { return item_or_empty(launches_, index); }

const CoreTally& Tally::core(size_t launch_index, int core) const {
  return item_or_empty(launch(launch_index).cores, core);
}

const StatementTally& Tally::statement(size_t launch_index, uint32_t pc) const {
  return item_or_empty(launch(launch_index).statements, pc);
}

}  // namespace aicsim::traces
