// What the vendor's compiler synchronises by itself on a vector core: pipe V against itself, and
// the scalar unit against V, MTE2 and MTE3. It does so by static analysis, and this by the
// addresses.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "isa/machine.h"

namespace aicsim::ascendc {

// Bytes of UB or GM, whose addresses are above all of UB's.
struct Touch {
  uint64_t first = 0;
  uint64_t end = 0;
  bool writes = false;
  uint64_t epoch = 0;
};

// Follows a block's instructions in program order.
class Dependences {
 public:
  static constexpr std::array kPipes{Pipe::S, Pipe::V, Pipe::MTE2, Pipe::MTE3};

  // Whether `pipe` would touch what `earlier` has, with nothing yet to order them.
  bool conflicts(Pipe earlier, Pipe pipe, std::span<const Touch> touches) const;
  void note_access(Pipe pipe, std::span<const Touch> touches);
  void note_set(Pipe from, Pipe to, int64_t id);
  void note_wait(Pipe from, Pipe to, int64_t id);
  void note_barrier(Pipe pipe);
  void forget();

 private:
  static constexpr size_t kCount = kPipes.size();
  static constexpr size_t kIds = 8;
  // For each pipe, the last epoch whose accesses are complete. Every set and barrier ends an epoch.
  using Clock = std::array<uint64_t, kCount>;

  struct History {
    std::vector<Touch> touches;  // oldest first
    size_t limit = 0;
  };

  uint64_t known(size_t by, size_t of) const;
  void shorten(size_t pipe);

  uint64_t epoch_ = 1;
  std::array<History, kCount> histories_;
  std::array<Clock, kCount> clocks_{};
  std::array<Clock, kCount * kCount * kIds> flags_{};
};

}  // namespace aicsim::ascendc
