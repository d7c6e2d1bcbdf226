#include "traces/recorder.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "traces/tally.h"

namespace aicsim::traces {
namespace {

// Faulting in fresh memory costs more than packing, so a record is a row of numbers that mostly
// take 2 bytes. A larger one is this mark and 8 more.
constexpr uint16_t kLongNumber = UINT16_MAX;
constexpr size_t kLongNumberBytes = sizeof(uint16_t) + sizeof(uint64_t);
constexpr size_t kLongestRecordBytes = (13 + isa::kMaxOperands) * kLongNumberBytes +
                                       sizeof(isa::ControlRegisters) + sizeof(isa::CubeRegisters);
// A record's first number is its pipe, and which of these have changed and follow.
constexpr uint64_t kPipeBits = 7;
constexpr uint64_t kNewBlock = 8;
constexpr uint64_t kNewControl = 16;
constexpr uint64_t kNewCubeRegisters = 32;
// Added to the step from a core's last record, so that a step back is a small number too.
constexpr Cycle kStepBias = 1 << 14;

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

template <typename T>
bool differ(const T& a, const T& b) {
  return std::memcmp(&a, &b, sizeof a) != 0;
}

constexpr std::array kDelays{&Delays::blocked, &Delays::conflict, &Delays::overhead,
                             &Delays::contention, &Delays::latency};

void unpack_instruction(const std::byte*& at, isa::Instruction& instruction, Record& record) {
  record.instruction = &instruction;
  if (is_pipe_work(*instruction.opcode)) {
    record.bytes = take_number(at);
    for (const auto delay : kDelays) record.delays.*delay = static_cast<uint32_t>(take_number(at));
  } else {
    record.flag_serial = take_number(at);
  }
  const size_t operands = instruction.opcode->operands.size();
  for (size_t i = 0; i < operands; ++i) {
    instruction.operands[i] = static_cast<int64_t>(take_number(at));
  }
}

}  // namespace

Recorder::Recorder(Retention retention)
    : retention_(std::move(retention)), dropped_(std::make_unique<Tally>()) {}

Recorder::~Recorder() = default;

void Recorder::begin_launch(const isa::Kernel& kernel, Cycle offset) {
  launches_.push_back({&kernel, offset});
  for (CoreLog& log : cores_) {
    log.page = nullptr;
    log.previous = {};
  }
}

void Recorder::on_record(const Record& record) {
  if (record.core >= cores_.size()) [[unlikely]]
    cores_.resize(record.core + 1);
  CoreLog& log = cores_[record.core];
  ++log.seen;
  if (kept_ == retention_.records && !log.is_closed) [[unlikely]]
    make_room(record.core);
  if (log.is_closed) [[unlikely]] {
    dropped_->add(record, launches_.size() - 1, launches_.back());
    return;
  }
  if (log.page == nullptr || log.page->used > sizeof(Page::bytes) - kLongestRecordBytes)
      [[unlikely]] {
    log.pages.resize(launches_.size());
    log.page = log.pages.back().emplace_back(std::make_unique_for_overwrite<Page>()).get();
  }
  pack(record, log);
  ++log.kept;
  ++kept_;
}

inline void Recorder::pack(const Record& record, CoreLog& log) {
  Previous& previous = log.previous;
  const isa::Instruction* instruction = record.instruction;
  const isa::Opcode* opcode = instruction ? instruction->opcode : nullptr;
  std::byte* head = log.page->bytes.data() + log.page->used;
  std::byte* at = head + sizeof(uint16_t);
  uint64_t news = 0;
  if (record.block != previous.block) [[unlikely]] {
    news |= kNewBlock;
    put_number(at, previous.block = record.block);
  }
  // Only these registers change a footprint.
  if (opcode && opcode->action == isa::Action::Vector &&
      differ(instruction->control, previous.control)) {
    news |= kNewControl;
    put_bytes(at, previous.control = instruction->control);
  }
  if (opcode && opcode->uses_cube_registers && differ(instruction->cube, previous.cube)) {
    news |= kNewCubeRegisters;
    put_bytes(at, previous.cube = instruction->cube);
  }
  put_number(head, news | index_of(record.pipe));
  put_number(at, record.pc);
  put_number(at, record.end - std::exchange(previous.end, record.end) + kStepBias);
  put_number(at, record.end - record.start);
  put_number(at, record.start - record.dispatched);
  if (opcode == nullptr) {
    put_number(at, 0);
    put_number(at, record.count);
  } else {
    put_number(at, opcode - opcodes_ + 1);
    if (is_pipe_work(*opcode)) {
      put_number(at, record.bytes);
      for (const auto delay : kDelays) put_number(at, record.delays.*delay);
    } else {
      put_number(at, record.flag_serial);
    }
    const size_t operands = opcode->operands.size();
    for (size_t i = 0; i < operands; ++i) put_number(at, instruction->operands[i]);
  }
  log.page->used = at - log.page->bytes.data();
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
  if (least_wanted == arriving && log.kept == kept_) return;
  kept_ -= std::exchange(log.kept, 0);
  log.pages.clear();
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
  if (core >= core_count() || launch >= cores_[core].pages.size()) return 0;
  isa::Instruction instruction{};
  Cycle end = 0;
  uint32_t block = 0;
  uint64_t count = 0;
  for (const auto& page : cores_[core].pages[launch]) {
    const std::byte* at = page->bytes.data();
    for (; at != page->bytes.data() + page->used && count < most; ++count) {
      const uint64_t head = take_number(at);
      if ((head & kNewBlock) != 0) block = static_cast<uint32_t>(take_number(at));
      if ((head & kNewControl) != 0) take_bytes(at, instruction.control);
      if ((head & kNewCubeRegisters) != 0) take_bytes(at, instruction.cube);
      Record record{.block = block,
                    .core = static_cast<uint16_t>(core),
                    .pipe = static_cast<Pipe>(head & kPipeBits)};
      record.pc = instruction.pc = static_cast<uint32_t>(take_number(at));
      record.end = end += take_number(at) - kStepBias;
      record.start = record.end - take_number(at);
      record.dispatched = record.start - take_number(at);
      if (const uint64_t opcode = take_number(at); opcode == 0) {
        record.count = take_number(at);
      } else {
        instruction.opcode = opcodes_ + (opcode - 1);
        unpack_instruction(at, instruction, record);
      }
      visit(record);
    }
  }
  return count;
}

}  // namespace aicsim::traces
