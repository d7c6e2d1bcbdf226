#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "cores/context.h"

namespace aicsim::cores {

// The one-bit flags between a core's pipes. Each call takes a set_flag or a wait_flag.
class Flags {
 public:
  static constexpr size_t kMostIds = 8;
  static constexpr size_t kCount = kPipeCount * kPipeCount * kMostIds;

  explicit Flags(Context& context) : context_(context), latency_(context.kind.flag_latency) {}

  void reset();

  static Pipe setter_of(const isa::Instruction& flag) { return pipe_at(flag, 0); }
  static Pipe waiter_of(const isa::Instruction& flag) { return pipe_at(flag, 1); }
  static size_t index_of_flag(const isa::Instruction& flag) {
    return (index_of(setter_of(flag)) * kPipeCount + index_of(waiter_of(flag))) * kMostIds +
           static_cast<size_t>(flag.operands[2]);
  }

  // Throws isa::Fault unless the core has this flag. The other calls rely on it.
  void check(const isa::Instruction& flag) const {
    const auto from = static_cast<uint64_t>(flag.operands[0]);
    const auto to = static_cast<uint64_t>(flag.operands[1]);
    if (from >= kPipeCount || to >= kPipeCount || !context_.kind.flag_pairs[from][to] ||
        flag.operands[2] < 0 || flag.operands[2] >= context_.kind.event_ids) {
      fail_check(flag);
    }
  }

  // What a wait finds.
  struct Raised {
    Cycle visible_at = kNever;
    uint64_t serial = 0;
  };
  static constexpr Agenda::Event kNoWaiter = ~Agenda::Event{0};

  // A flag that is clear can be raised before its time, since a pipe that finds it so only learns
  // sooner when its wait will end.
  bool can_raise_early(const isa::Instruction& set, Cycle at) const {
    const Flag& flag = flags_[index_of_flag(set)];
    return flag.setter == nullptr && flag.sets_due == 0 && flag.raised_at != at &&
           waiter_of(set) != Pipe::S;
  }
  // Otherwise call the first of these, and the second at its time.
  void postpone(const isa::Instruction& set) { ++flags_[index_of_flag(set)].sets_due; }
  Agenda::Event raise_when_due(const isa::Instruction& set, Cycle now, uint64_t serial) {
    --flags_[index_of_flag(set)].sets_due;
    return raise(set, now, serial);
  }
  // Returns who was waiting for it, and must now take it.
  [[nodiscard]] Agenda::Event raise(const isa::Instruction& set, Cycle at, uint64_t serial) {
    Flag& flag = flags_[index_of_flag(set)];
    if (flag.setter != nullptr || flag.raised_at == at) [[unlikely]] {
      if (!raise_again(set, at, serial)) return kNoWaiter;
    }
    flag.setter = set.opcode;
    flag.setter_pc = set.pc;
    flag.raised_at = at;
    flag.serial = serial;
    return std::exchange(flag.waiter, kNoWaiter);
  }

  // Clears the flag. If it is not set, it is never visible, and `raise` will return `waiter`.
  Raised take(const isa::Instruction& wait, Agenda::Event waiter) {
    Flag& flag = flags_[index_of_flag(wait)];
    if (flag.setter == nullptr) {
      flag.waiter = waiter;
      return {};
    }
    flag.setter = nullptr;
    const Raised raised{flag.raised_at + latency_, flag.serial};
    if (!lined_up_.empty()) [[unlikely]] {
      raise_next(index_of_flag(wait));
    }
    return raised;
  }

  void report_those_left_set(Cycle now);

 private:
  struct Flag {
    const isa::Opcode* setter = nullptr;  // null while it is clear
    uint32_t setter_pc = 0;
    Agenda::Event waiter = kNoWaiter;
    uint32_t sets_due = 0;
    Cycle raised_at = kNever;
    uint64_t serial = 0;
  };

  static Pipe pipe_at(const isa::Instruction& flag, size_t operand) {
    return static_cast<Pipe>(flag.operands[operand]);
  }

  [[noreturn]] void fail_check(const isa::Instruction& flag) const;
  // For a flag that is up, or was until this cycle. Returns whether to raise it all the same.
  bool raise_again(const isa::Instruction& set, Cycle now, uint64_t serial);
  void raise_next(size_t index);

  Context& context_;
  const Cycle latency_;
  std::array<Flag, kCount> flags_;
  std::vector<std::pair<size_t, Flag>> lined_up_;  // sets that found their flag up, oldest first
};

}  // namespace aicsim::cores
