#include "traces/recorder.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "traces/page_pool.h"
#include "traces/tally.h"

namespace aicsim::traces {
namespace {

// Faulting in fresh memory costs more than packing. Every record starts with this, and most of them
// have nothing more.
struct [[gnu::packed]] Head {
  uint32_t pc;
  uint16_t opcode;  // counted from 1, or 0 for a scalar run
  Pipe pipe;
  uint8_t parts;  // which of those below follow, in their order
  // The low halves.
  uint32_t start;
  uint32_t duration;
  uint32_t queued;
  uint32_t detail;  // a scalar run's count, work's bytes or a flag's serial
};
constexpr uint8_t kHighHalves = 1;
constexpr uint8_t kNewBlock = 2;
constexpr uint8_t kNewControl = 4;
constexpr uint8_t kNewCubeRegisters = 8;
// The rest are numbers that mostly take 2 bytes: work's delays, and the operands. A larger one is
// this mark and 8 more.
constexpr uint16_t kLongNumber = UINT16_MAX;
constexpr size_t kLongNumberBytes = sizeof(uint16_t) + sizeof(uint64_t);
constexpr size_t kLongestRecordBytes = 2 * sizeof(Head) +
                                       (5 + isa::kMaxOperands) * kLongNumberBytes +
                                       sizeof(isa::ControlRegisters) + sizeof(isa::CubeRegisters);

constexpr size_t kLastStart = PagePool::kPageBytes - kLongestRecordBytes;
constexpr size_t kFlagOperands = 3;
constexpr size_t kPrefetchedBytes = 256;  // about what a core writes in its next turn

using Halves = std::array<uint32_t, 4>;

constexpr uint32_t high_half(uint64_t number) { return static_cast<uint32_t>(number >> 32); }

inline void put_number(std::byte*& at, uint64_t value) {
  const auto head = static_cast<uint16_t>(std::min<uint64_t>(value, kLongNumber));
  std::memcpy(at, &head, sizeof head);
  at += sizeof head;
  if (value >= kLongNumber) [[unlikely]] {
    std::memcpy(at, &value, sizeof value);
    at += sizeof value;
  }
}

uint64_t take_number(const std::byte*& at) {
  uint16_t head = 0;
  std::memcpy(&head, at, sizeof head);
  at += sizeof head;
  if (head != kLongNumber) return head;
  uint64_t value = 0;
  std::memcpy(&value, at, sizeof value);
  at += sizeof value;
  return value;
}

template <typename T>
void put_bytes(std::byte*& at, const T& value) {
  std::memcpy(at, &value, sizeof value);
  at += sizeof value;
}

template <typename T>
void take_bytes(const std::byte*& at, T& value) {
  std::memcpy(&value, at, sizeof value);
  at += sizeof value;
}

Head* put_head(std::byte*& at, const Record& record, uint64_t detail) {
  __builtin_prefetch(at + kPrefetchedBytes, 1);
  return new (std::exchange(at, at + sizeof(Head)))
      Head{.pc = record.pc,
           .pipe = record.pipe,
           .start = static_cast<uint32_t>(record.start),
           .duration = static_cast<uint32_t>(record.end - record.start),
           .queued = static_cast<uint32_t>(record.start - record.dispatched),
           .detail = static_cast<uint32_t>(detail)};
}

template <typename T>
bool differ(const T& a, const T& b) {
  return std::memcmp(&a, &b, sizeof a) != 0;
}

constexpr std::array kDelays{&Delays::blocked, &Delays::conflict, &Delays::overhead,
                             &Delays::contention, &Delays::latency};

void unpack_instruction(const std::byte*& at, isa::Instruction& instruction, uint64_t detail,
                        Record& record) {
  record.instruction = &instruction;
  if (is_pipe_work(*instruction.opcode)) {
    record.bytes = detail;
    for (const auto delay : kDelays) record.delays.*delay = static_cast<uint32_t>(take_number(at));
  } else {
    record.flag_serial = detail;
  }
  const size_t operands = instruction.opcode->operands.size();
  for (size_t i = 0; i < operands; ++i) {
    instruction.operands[i] = static_cast<int64_t>(take_number(at));
  }
}

}  // namespace

Recorder::Recorder(Retention retention)
    : retention_(std::move(retention)),
      pool_(std::make_unique<PagePool>()),
      dropped_(std::make_unique<Tally>()) {}

Recorder::~Recorder() = default;

void Recorder::begin_launch(const isa::Kernel& kernel, Cycle offset) {
  launches_.push_back({&kernel, offset});
  for (CoreLog& log : cores_) {
    log.next = log.last = nullptr;
    log.previous = {};
  }
}

[[gnu::noinline]] bool Recorder::prepare_for(const Record& record) {
  if (record.core >= core_count_) cores_.resize(core_count_ = record.core + 1);
  CoreLog& log = cores_[record.core];
  if (kept_ == retention_.records && !log.is_closed) make_room(record.core);
  if (log.is_closed) {
    ++log.dropped;
    dropped_->add(record, launches_.size() - 1, launches_.back());
    return false;
  }
  if (log.next >= log.last) {
    while (log.launches.size() < launches_.size()) log.launches.push_back({{}, log.kept});
    log.next = log.launches.back().pages.emplace_back(pool_->take());
    log.last = log.next + kLastStart;
  }
  return true;
}

// Scalar runs and flags are most of the records, and take a way of their own with no loop.
void Recorder::on_record(const Record& record) {
  if (record.core >= core_count_) return keep_any(record);
  CoreLog& log = cores_[record.core];
  const isa::Instruction* instruction = record.instruction;
  const uint64_t detail = instruction == nullptr ? record.count : record.flag_serial;
  if (log.next >= log.last || kept_ == retention_.records || record.block != log.previous.block ||
      detail == 0 || high_half(record.end | detail) != 0) {
    return keep_any(record);
  }
  ++log.kept;
  ++kept_;
  std::byte* at = log.next;
  Head* head = put_head(at, record, detail);
  if (instruction != nullptr) {
    head->opcode = static_cast<uint16_t>(instruction->opcode - opcodes_ + 1);
    for (size_t i = 0; i < kFlagOperands; ++i)
      put_bytes(at, static_cast<uint16_t>(instruction->operands[i]));
  }
  log.next = at;
}

[[gnu::noinline]] void Recorder::keep_any(const Record& record) {
  if (record.core >= core_count_ || cores_[record.core].next >= cores_[record.core].last ||
      kept_ == retention_.records) [[unlikely]] {
    if (!prepare_for(record)) return;
  }
  CoreLog& log = cores_[record.core];
  ++log.kept;
  ++kept_;
  const isa::Instruction* instruction = record.instruction;
  const uint64_t detail = instruction == nullptr ? record.count : record.bytes | record.flag_serial;
  std::byte* at = log.next;
  Head* head = put_head(at, record, detail);
  if (high_half(record.end | detail) != 0) [[unlikely]] {
    head->parts |= kHighHalves;
    put_bytes(at, Halves{high_half(record.start), high_half(record.end - record.start),
                         high_half(record.start - record.dispatched), high_half(detail)});
  }
  Previous& previous = log.previous;
  if (record.block != previous.block) [[unlikely]] {
    head->parts |= kNewBlock;
    put_bytes(at, previous.block = record.block);
  }
  if (instruction != nullptr) {
    const isa::Opcode& opcode = *instruction->opcode;
    head->opcode = static_cast<uint16_t>(&opcode - opcodes_ + 1);
    if (is_pipe_work(opcode)) {
      // Only these registers change a footprint.
      if (opcode.action == isa::Action::Vector && differ(instruction->control, previous.control)) {
        head->parts |= kNewControl;
        put_bytes(at, previous.control = instruction->control);
      }
      if (opcode.uses_cube_registers && differ(instruction->cube, previous.cube)) {
        head->parts |= kNewCubeRegisters;
        put_bytes(at, previous.cube = instruction->cube);
      }
      for (const auto delay : kDelays) put_number(at, record.delays.*delay);
    }
    const size_t operands = opcode.operands.size();
    for (size_t i = 0; i < operands; ++i) put_number(at, instruction->operands[i]);
  }
  log.next = at;
}

void Recorder::make_room(int arriving) {
  const std::vector<int>& first = retention_.first_cores;
  const auto rank = [&](int core) {
    return std::pair(std::ranges::find(first, core) - first.begin(), core);
  };
  int least_wanted = arriving;
  for (int core = 0; core < core_count(); ++core) {
    if (cores_[core].kept > 0 && rank(core) > rank(least_wanted)) least_wanted = core;
  }
  CoreLog& log = cores_[least_wanted];
  if (!std::exchange(log.is_closed, true)) tally_core(least_wanted, *dropped_);
  log.next = log.last = nullptr;
  if (least_wanted == arriving && log.kept == kept_) return;
  kept_ -= log.kept;
  log.dropped += std::exchange(log.kept, 0);
  for (const Pages& launch : std::exchange(log.launches, {})) {
    for (std::byte* page : launch.pages) pool_->give_back(page);
  }
}

void Recorder::tally_core(int core, Tally& tally) const {
  for (size_t launch = 0; launch < launches_.size(); ++launch) {
    replay(core, launch,
           [&](const Record& record) { tally.add(record, launch, launches_[launch]); });
  }
}

Tally Recorder::tally() const {
  Tally tally = *dropped_;
  for (int core = 0; core < core_count(); ++core) {
    if (!cores_[core].is_closed) tally_core(core, tally);
  }
  return tally;
}

uint64_t Recorder::replay(int core, size_t launch, const Visit& visit, uint64_t most) const {
  if (core >= core_count() || launch >= cores_[core].launches.size()) return 0;
  const std::vector<Pages>& launches = cores_[core].launches;
  const uint64_t until =
      launch + 1 < launches.size() ? launches[launch + 1].records_before : cores_[core].kept;
  const uint64_t count = std::min(most, until - launches[launch].records_before);
  auto page = launches[launch].pages.begin();
  const std::byte* at = nullptr;
  const std::byte* last = nullptr;
  isa::Instruction instruction{};
  uint32_t block = 0;
  for (uint64_t i = 0; i < count; ++i) {
    if (at >= last) {
      at = *page++;
      last = at + kLastStart;
    }
    Head head;
    take_bytes(at, head);
    Halves high{};
    if ((head.parts & kHighHalves) != 0) take_bytes(at, high);
    if ((head.parts & kNewBlock) != 0) take_bytes(at, block);
    if ((head.parts & kNewControl) != 0) take_bytes(at, instruction.control);
    if ((head.parts & kNewCubeRegisters) != 0) take_bytes(at, instruction.cube);
    const Cycle start = Cycle{high[0]} << 32 | head.start;
    const uint64_t detail = uint64_t{high[3]} << 32 | head.detail;
    Record record{.pc = head.pc,
                  .block = block,
                  .core = static_cast<uint16_t>(core),
                  .pipe = head.pipe,
                  .dispatched = start - (Cycle{high[2]} << 32 | head.queued),
                  .start = start,
                  .end = start + (Cycle{high[1]} << 32 | head.duration)};
    if (head.opcode == 0) {
      record.count = detail;
    } else {
      instruction.opcode = opcodes_ + (head.opcode - 1);
      instruction.pc = head.pc;
      unpack_instruction(at, instruction, detail, record);
    }
    visit(record);
  }
  return count;
}

}  // namespace aicsim::traces
