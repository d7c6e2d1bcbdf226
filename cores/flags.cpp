#include "cores/flags.h"

#include <fmt/format.h>

#include <algorithm>

namespace aicsim::cores {

void Flags::reset() {
  flags_.fill({});
  lined_up_.clear();
}

bool Flags::raise_again(const isa::Instruction& set, Cycle now, uint64_t serial) {
  const bool is_up = flags_[index_of_flag(set)].setter != nullptr;
  if (context_.task->lines_up_sets) {
    if (is_up) {
      lined_up_.emplace_back(
          index_of_flag(set),
          Flag{.setter = set.opcode, .setter_pc = set.pc, .raised_at = now, .serial = serial});
    }
    return !is_up;
  }
  context_.culprit = {&set, setter_of(set)};
  context_.report("flag", traces::Severity::Error, now, [] {
    return "the flag is already set; it is one bit, so every set_flag needs a wait_flag before the "
           "next";
  });
  return is_up;
}

void Flags::raise_next(size_t index) {
  const auto next = std::ranges::find(lined_up_, index, &std::pair<size_t, Flag>::first);
  if (next == lined_up_.end()) return;
  next->second.sets_due = flags_[index].sets_due;
  flags_[index] = next->second;
  lined_up_.erase(next);
}

void Flags::fail_check(const isa::Instruction& flag) const {
  const configs::CoreKind& kind = context_.kind;
  const int64_t id = flag.operands[2];
  throw isa::Fault(isa::Fault::Kind::Illegal,
                   id < 0 || id >= kind.event_ids
                       ? fmt::format("a {} core has the flags 0 to {}, not {}", kind.name,
                                     kind.event_ids - 1, id)
                       : fmt::format("a {} core has no flags from {} to {}", kind.name,
                                     name_of(setter_of(flag)), name_of(waiter_of(flag))));
}

void Flags::report_those_left_set(Cycle now) {
  for (size_t index = 0; index < flags_.size(); ++index) {
    const Flag& flag = flags_[index];
    if (flag.setter == nullptr) continue;
    const isa::Instruction set{.opcode = flag.setter,
                               .pc = flag.setter_pc,
                               .operands = {static_cast<int64_t>(index / kMostIds / kPipeCount),
                                            static_cast<int64_t>(index / kMostIds % kPipeCount),
                                            static_cast<int64_t>(index % kMostIds)}};
    context_.culprit = {&set, setter_of(set)};
    context_.report("flag", traces::Severity::Warning, now, [] {
      return "the flag is still set when the kernel ends; on silicon the next kernel would find it "
             "so";
    });
  }
  context_.culprit = {};
}

}  // namespace aicsim::cores
