// The instructions that a kernel has issued, and its core has yet to fetch.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "isa/instruction.h"
#include "kernels/ascendc/statements.h"

namespace aicsim::ascendc {

// All the other cores run between the writing of an instruction and its reading, and push it out of
// the host's cache. So each is kept as little more than how it differs from its Call.
class Batch {
 public:
  struct Entry {
    const Call* call;          // an Action::Compute for scalar work alone
    uint32_t scalar_work = 0;  // before it
    uint8_t first = 0;         // of the operands that it has of its own
    uint8_t count = 0;
    bool has_unknown_data = false;
  };

  bool is_empty() const { return taken_ == count_; }
  bool is_full() const {
    return count_ == entries_.size() || values_count_ + isa::kMaxOperands > values_.size();
  }
  void clear() { count_ = taken_ = values_count_ = values_taken_ = 0; }

  Entry& push(const Call& call, size_t first = 0, std::span<const int64_t> operands = {}) {
    for (const int64_t value : operands) values_[values_count_++] = value;
    return entries_[count_++] = {&call, 0, static_cast<uint8_t>(first),
                                 static_cast<uint8_t>(operands.size())};
  }
  Entry& back() { return entries_[count_ - 1]; }

  const Entry& take(isa::Instruction& out) {
    constexpr uint32_t kEntriesAhead = 8;
    constexpr uint32_t kValuesAhead = 16;
    __builtin_prefetch(&entries_[(taken_ + kEntriesAhead) % entries_.size()]);
    __builtin_prefetch(&values_[(values_taken_ + kValuesAhead) % values_.size()]);
    const Entry& entry = entries_[taken_++];
    const Call& call = *entry.call;
    out.opcode = call.opcode;
    out.pc = call.pc;
    out.has_unknown_data = entry.has_unknown_data;
    if (call.is_short) {
      std::copy_n(call.defaults.begin(), Call::kFewOperands, out.operands.begin());
    } else {
      out.operands = call.defaults;
    }
    for (size_t i = 0; i < entry.count; ++i)
      out.operands[entry.first + i] = values_[values_taken_++];
    return entry;
  }

 private:
  uint32_t count_ = 0;
  uint32_t taken_ = 0;
  uint32_t values_count_ = 0;
  uint32_t values_taken_ = 0;
  std::array<Entry, 256> entries_;
  std::array<int64_t, 512> values_;
};

}  // namespace aicsim::ascendc
