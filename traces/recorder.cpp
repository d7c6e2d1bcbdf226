#include "traces/recorder.h"

#include <algorithm>
#include <cstring>

namespace aicsim::traces {
namespace {

struct PackedRecord {
  const isa::Opcode* opcode;
  Cycle dispatched;
  Cycle start;
  Cycle end;
  uint64_t flag_serial;
  uint64_t amount;  // the count of a scalar run, or the bytes of an instruction
  uint32_t pc;
  uint32_t block;
  uint32_t conflict_cycles;
  uint16_t launch;
  Pipe pipe;
  uint8_t operand_count;
};

constexpr size_t kAllOperandBytes = sizeof(isa::Instruction::operands);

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

  constexpr size_t kLastStart = sizeof(Page::bytes) - sizeof(PackedRecord) - kAllOperandBytes;
  if (log.pages.empty() || log.pages.back()->used > kLastStart) {
    log.pages.push_back(std::make_unique_for_overwrite<Page>());
  }
  const isa::Instruction* instruction = record.instruction;
  const PackedRecord packed{
      .opcode = instruction ? instruction->opcode : nullptr,
      .dispatched = record.dispatched,
      .start = record.start,
      .end = record.end,
      .flag_serial = record.flag_serial,
      .amount = instruction ? record.bytes : record.count,
      .pc = record.pc,
      .block = record.block,
      .conflict_cycles = static_cast<uint32_t>(std::min<Cycle>(record.conflict_cycles, UINT32_MAX)),
      .launch = static_cast<uint16_t>(launches_.size() - 1),
      .pipe = record.pipe,
      .operand_count =
          static_cast<uint8_t>(instruction ? instruction->opcode->operands.size() : 0)};
  Page& page = *log.pages.back();
  std::byte* at = page.bytes.data() + page.used;
  std::memcpy(at, &packed, sizeof packed);
  // A copy of fixed size is quicker, and the next record overwrites the excess.
  if (instruction) std::memcpy(at + sizeof packed, instruction->operands.data(), kAllOperandBytes);
  page.used += sizeof packed + packed.operand_count * sizeof(int64_t);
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
  for (const auto& page : cores_.at(core).pages) {
    for (size_t at = 0; at < page->used;) {
      PackedRecord packed{};
      std::memcpy(&packed, &page->bytes[at], sizeof packed);
      const size_t operand_bytes = packed.operand_count * sizeof(int64_t);
      std::memcpy(instruction.operands.data(), &page->bytes[at + sizeof packed], operand_bytes);
      at += sizeof packed + operand_bytes;
      instruction.opcode = packed.opcode;
      instruction.pc = packed.pc;
      visit({.instruction = packed.opcode ? &instruction : nullptr,
             .pc = packed.pc,
             .block = packed.block,
             .core = static_cast<uint16_t>(core),
             .pipe = packed.pipe,
             .count = packed.opcode ? 1 : packed.amount,
             .dispatched = packed.dispatched,
             .start = packed.start,
             .end = packed.end,
             .flag_serial = packed.flag_serial,
             .conflict_cycles = packed.conflict_cycles,
             .bytes = packed.opcode ? packed.amount : 0},
            packed.launch);
    }
  }
}

}  // namespace aicsim::traces
