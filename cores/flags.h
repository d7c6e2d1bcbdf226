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

  explicit Flags(Context& context) : context_(context) {}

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

  void raise(Slot& set, Cycle now) {
    Flag& flag = flags_[index_of_flag(set.instruction)];
    if (flag.setter != nullptr) [[unlikely]] {
      if (context_.task->lines_up_sets) return line_up(set, now);
      report_set_twice(set, now);
    }
    flag.setter = set.instruction.opcode;
    flag.setter_pc = set.instruction.pc;
    flag.visible_at = now + context_.kind.flag_latency;
    flag.serial = set.detail = ++context_.task->flag_serials;
    if (flag.waiter != kNoWaiter) context_.agenda.set(flag.waiter, now);
    flag.waiter = kNoWaiter;
  }

  // Clears the flag and returns the cycle from which the waiter could see it. If it is not set,
  // returns kNever, and puts `waiter` on the agenda when it is.
  Cycle take(Slot& wait, Agenda::Event waiter) {
    Flag& flag = flags_[index_of_flag(wait.instruction)];
    if (flag.setter == nullptr) {
      flag.waiter = waiter;
      return kNever;
    }
    flag.setter = nullptr;
    wait.detail = flag.serial;
    const Cycle visible_at = flag.visible_at;
    if (!lined_up_.empty()) [[unlikely]] {
      raise_next(index_of_flag(wait.instruction));
    }
    return visible_at;
  }

  void report_those_left_set(Cycle now);

 private:
  static constexpr Agenda::Event kNoWaiter = ~Agenda::Event{0};

  struct Flag {
    const isa::Opcode* setter = nullptr;  // null while it is clear
    uint32_t setter_pc = 0;
    Agenda::Event waiter = kNoWaiter;
    Cycle visible_at = 0;
    uint64_t serial = 0;
  };

  static Pipe pipe_at(const isa::Instruction& flag, size_t operand) {
    return static_cast<Pipe>(flag.operands[operand]);
  }

  [[noreturn]] void fail_check(const isa::Instruction& flag) const;
  void report_set_twice(const Slot& set, Cycle now);
  void line_up(Slot& set, Cycle now);
  void raise_next(size_t index);

  Context& context_;
  std::array<Flag, kCount> flags_;
  std::vector<std::pair<size_t, Flag>> lined_up_;  // sets that found their flag up, oldest first
};

}  // namespace aicsim::cores
