#include "traces/recorder.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace aicsim::traces {
namespace {

// Faulting in fresh memory costs more than packing, so a record is a row of numbers that mostly
// take 2 bytes. A larger one is this mark and 8 more.
constexpr uint16_t kLongNumber = UINT16_MAX;
constexpr size_t kLongNumberBytes = sizeof(uint16_t) + sizeof(uint64_t);
constexpr size_t kLongestRecordBytes = (10 + isa::kMaxOperands) * kLongNumberBytes;
constexpr uint64_t kPipeSlots = 8;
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

}  // namespace

void Recorder::begin_launch(const isa::Kernel& kernel, Cycle offset) {
  launches_.push_back({&kernel, offset});
}

void Recorder::on_record(const Record& record) {
  if (record.core >= cores_.size()) cores_.resize(record.core + 1);
  CoreLog& log = cores_[record.core];
  ++log.seen;
  if (kept_ == budget_ && record.core < first_closed_core_) make_room();
  if (record.core >= first_closed_core_) return;

  if (log.pages.empty() || log.pages.back()->used > sizeof(Page::bytes) - kLongestRecordBytes) {
    log.pages.push_back(std::make_unique_for_overwrite<Page>());
  }
  Page& page = *log.pages.back();
  std::byte* at = page.bytes.data() + page.used;
  const isa::Instruction* instruction = record.instruction;
  put_number(at, (launches_.size() - 1) * kPipeSlots + index_of(record.pipe));
  put_number(at, record.pc);
  put_number(at, record.block);
  put_number(at, record.end - std::exchange(log.last_end, record.end) + kStepBias);
  put_number(at, record.end - record.start);
  put_number(at, record.start - record.dispatched);
  if (instruction == nullptr) {
    put_number(at, 0);
    put_number(at, record.count);
  } else {
    put_number(at, instruction->opcode - opcodes_ + 1);
    if (instruction->opcode->pipe == Pipe::S) {
      put_number(at, record.flag_serial);
    } else {
      put_number(at, record.bytes);
      std::memcpy(at, &record.delays, sizeof(Delays));
      at += sizeof(Delays);
    }
    const size_t operands = instruction->opcode->operands.size();
    for (size_t i = 0; i < operands; ++i) put_number(at, instruction->operands[i]);
  }
  page.used = at - page.bytes.data();
  ++log.kept;
  ++kept_;
}

void Recorder::make_room() {
  const auto last =
      std::find_if(cores_.rbegin(), cores_.rend(), [](const CoreLog& log) { return log.kept > 0; });
  if (last == cores_.rend() || last->kept == kept_) {
    first_closed_core_ = 0;
    return;
  }
  first_closed_core_ = static_cast<size_t>(cores_.rend() - last) - 1;
  kept_ -= last->kept;
  last->kept = 0;
  last->pages.clear();
}

Coverage Recorder::coverage() const {
  Coverage coverage{.budget = budget_, .records_kept = kept_};
  for (size_t core = 0; core < cores_.size(); ++core) {
    const CoreLog& log = cores_[core];
    if (log.seen == 0) continue;
    coverage.records_seen += log.seen;
    coverage.cut_short = coverage.cut_short || (log.kept > 0 && log.kept < log.seen);
    (log.kept > 0 ? coverage.cores_kept : coverage.cores_left_out)
        .push_back(static_cast<int>(core));
  }
  return coverage;
}

void Recorder::replay(int core, const std::function<void(const Record&, size_t)>& visit) const {
  isa::Instruction instruction{};
  Cycle end = 0;
  for (const auto& page : cores_.at(core).pages) {
    for (const std::byte* at = page->bytes.data(); at != page->bytes.data() + page->used;) {
      Record record{.core = static_cast<uint16_t>(core)};
      const uint64_t launch_and_pipe = take_number(at);
      record.pipe = static_cast<Pipe>(launch_and_pipe % kPipeSlots);
      record.pc = instruction.pc = static_cast<uint32_t>(take_number(at));
      record.block = static_cast<uint32_t>(take_number(at));
      record.end = end += take_number(at) - kStepBias;
      record.start = record.end - take_number(at);
      record.dispatched = record.start - take_number(at);
      if (const uint64_t opcode = take_number(at); opcode == 0) {
        record.count = take_number(at);
      } else {
        instruction.opcode = opcodes_ + (opcode - 1);
        record.instruction = &instruction;
        if (instruction.opcode->pipe == Pipe::S) {
          record.flag_serial = take_number(at);
        } else {
          record.bytes = take_number(at);
          std::memcpy(&record.delays, at, sizeof(Delays));
          at += sizeof(Delays);
        }
        for (size_t i = 0; i < instruction.opcode->operands.size(); ++i) {
          instruction.operands[i] = static_cast<int64_t>(take_number(at));
        }
      }
      visit(record, launch_and_pipe / kPipeSlots);
    }
  }
}

}  // namespace aicsim::traces
