#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "cores/effect_round.h"
#include "cores/effects.h"

namespace aicsim::cores {

// Effects on their way from the thread that times them to the threads that apply them, a round at a
// time. The first thread joins in whenever it would have to wait.
class EffectQueue {
 public:
  explicit EffectQueue(unsigned most_helpers) : most_helpers_(most_helpers) {}
  ~EffectQueue();
  EffectQueue(const EffectQueue&) = delete;
  EffectQueue& operator=(const EffectQueue&) = delete;

  void push(const Effect::Target& target, const isa::Instruction& instruction) {
    Effect& effect = effects_[pushed_ % kCapacity];
    effect.target = target;
    // Another processor has read these lines, so each costs much to write.
    std::memcpy(static_cast<void*>(&effect.instruction), &instruction,
                offsetof(isa::Instruction, cube));
    if (instruction.opcode != nullptr && instruction.opcode->uses_cube_registers) {
      effect.instruction.cube = instruction.cube;
    }
    if (++pushed_ % kBatch == 0) publish();
  }
  // Returns once all have been applied. Throws what one of them threw.
  void drain();

 private:
  static constexpr uint64_t kBatch = 128;
  // Waking a thread costs as much as timing dozens of instructions.
  static constexpr uint64_t kWorthWaking = 512;
  static constexpr uint64_t kCapacity = 4096;

  void publish();
  void add_helpers(size_t wanted);
  // Applies some effects if any can be, or else waits for a change.
  void work_or_wait(std::unique_lock<std::mutex>& lock);
  void plan_round(std::unique_lock<std::mutex>& lock);

  const unsigned most_helpers_;
  Effect* const effects_ = std::allocator<Effect>().allocate(kCapacity);  // a ring
  uint64_t pushed_ = 0;
  std::vector<std::thread> helpers_;

  alignas(64) std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t published_ = 0;
  uint64_t applied_ = 0;  // the round in progress starts here
  EffectRound round_;
  bool is_in_round_ = false;
  size_t chains_ = 0;  // 0 while it is being planned
  size_t chains_taken_ = 0;
  size_t chains_done_ = 0;
  std::exception_ptr failure_;
  bool is_closing_ = false;
};

}  // namespace aicsim::cores
