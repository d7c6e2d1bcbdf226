#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "isa/opcode.h"

namespace aicsim::cores {

// Applies the effects of a launch's instructions on values. Timing rarely depends on those, so a
// second thread of the host works through them while the first goes on. They keep the order in
// which they were given, so the bits are the same either way, even in a kernel with a race.
class Effects {
 public:
  explicit Effects(bool may_use_thread);
  ~Effects();
  Effects(const Effects&) = delete;
  Effects& operator=(const Effects&) = delete;

  void execute(const isa::Instruction& instruction, isa::CoreState& state) {
    // These may fault, or decide later footprints.
    const isa::Opcode& opcode = *instruction.opcode;
    if (opcode.steers_addresses || opcode.indirect_footprint != nullptr) settle();
    apply(instruction, {&state});
  }
  void move(const isa::Instruction& instruction, isa::CoreState& state, std::byte* global,
            uint64_t first, uint64_t bytes) {
    apply(instruction, {&state, global, first, bytes});
  }

  // Fills a core's buffers with NaN of every floating type.
  void poison(isa::CoreState& state);

  // Call it before anything else reads or writes a buffer, a tensor or a vector register.
  void settle() {
    if (streak_ > patience_) drain();
    streak_ = 0;
  }

 private:
  struct Target {
    isa::CoreState* state;
    std::byte* global = nullptr;  // null unless it is a transfer
    uint64_t first = 0;
    uint64_t bytes = 0;
  };
  struct Effect {
    Target target;
    isa::Instruction instruction;  // with no opcode, it poisons
  };
  using Batch = std::vector<Effect>;

  static void fill_with_nan(const isa::CoreState& state);
  static void perform(const isa::Instruction& instruction, const Target& target) {
    if (instruction.opcode == nullptr) [[unlikely]] {
      fill_with_nan(*target.state);
    } else if (target.global == nullptr) {
      instruction.opcode->execute(instruction, *target.state);
    } else {
      instruction.opcode->move(instruction, *target.state, target.global, target.first,
                               target.bytes);
    }
  }
  void apply(const isa::Instruction& instruction, const Target& target) {
    if (++streak_ <= patience_) return perform(instruction, target);
    defer(instruction, target);
  }
  void defer(const isa::Instruction& instruction, const Target& target);
  void drain();
  void work();

  // A kernel that often looks at its values would only wait for the thread, so effects are deferred
  // only after this many in a row.
  uint64_t patience_;
  uint64_t streak_ = 0;
  Batch open_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> queued_;  // the first may be in progress
  std::vector<Batch> spare_;
  std::exception_ptr failure_;
  bool is_closing_ = false;
  std::thread worker_;
};

}  // namespace aicsim::cores
