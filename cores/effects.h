#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "isa/opcode.h"

namespace aicsim::cores {

// What one instruction, or one chunk of a transfer, does to values.
struct Effect {
  struct Target {
    int core;
    isa::CoreState* state;
    isa::ExecuteFunction execute;  // null for a transfer, which has the rest
    std::byte* global = nullptr;
    uint64_t first = 0;
    uint64_t bytes = 0;

    void apply(const isa::Instruction& instruction) const {
      if (execute != nullptr) {
        execute(instruction, *state);
      } else {
        instruction.opcode->move(instruction, *state, global, first, bytes);
      }
    }
  };

  Target target;
  isa::Instruction instruction;
};

class EffectQueue;

// Applies the effects of a launch's instructions on values. Timing rarely depends on those, so
// other threads of the host work through them while the first goes on. The bits are always those of
// the order in which they were given, even in a kernel with a race.
class Effects {
 public:
  explicit Effects(bool may_use_threads);
  ~Effects();
  Effects(const Effects&) = delete;
  Effects& operator=(const Effects&) = delete;

  void execute(const isa::Instruction& instruction, int core, isa::CoreState& state) {
    // These may fault, or decide later footprints.
    const isa::Opcode& opcode = *instruction.opcode;
    if (opcode.steers_addresses || opcode.indirect_footprint != nullptr) settle();
    apply(instruction, {core, &state, opcode.execute});
  }
  void move(const isa::Instruction& instruction, int core, isa::CoreState& state, std::byte* global,
            uint64_t first, uint64_t bytes) {
    apply(instruction, {core, &state, nullptr, global, first, bytes});
  }

  // Fills a core's buffers with NaN of every floating type.
  void poison(int core, isa::CoreState& state);
  void clear_vector_registers(int core, isa::CoreState& state);

  // Call it before anything else reads or writes a buffer, a tensor or a vector register.
  void settle() {
    if (streak_ > patience_) drain();
    streak_ = 0;
  }

 private:
  void apply(const isa::Instruction& instruction, const Effect::Target& target) {
    if (++streak_ <= patience_) return target.apply(instruction);
    defer(instruction, target);
  }
  void defer(const isa::Instruction& instruction, const Effect::Target& target);
  void drain();

  // A kernel that often looks at its values would only wait for the threads, so effects are
  // deferred only after this many in a row.
  uint64_t patience_;
  uint64_t streak_ = 0;
  std::unique_ptr<EffectQueue> queue_;  // once one has been
};

}  // namespace aicsim::cores
