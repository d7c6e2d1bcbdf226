// Follows values byte by byte, which is too slow for every run. The host replays a run under it
// when the outputs look wrong.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "cores/observer.h"
#include "traces/finding.h"

namespace aicsim::sim {

class ValueProbe final : public cores::LaunchObserver {
 public:
  // An instruction of the run: its launch and its program counter.
  using Place = std::pair<size_t, uint32_t>;

  // Bytes that nothing has written are given a harmless value as they are read, but `poison` when
  // an instruction in `poisoned` reads them. If that changes an output, they reach it.
  explicit ValueProbe(std::set<Place> poisoned = {}, std::byte poison = {});
  ~ValueProbe() override;

  // Before each launch, with the cycles of those before it.
  void begin_launch(size_t index, Cycle offset);

  cores::CoreObserver& on_block(cores::Context& core) override;
  void on_meeting(isa::CrossCoreMessage /*message*/, cores::CoreRange /*senders*/,
                  cores::CoreRange /*receivers*/) override {}

  // For each instruction that read such bytes, a finding whose message the caller ends.
  const std::map<Place, traces::Finding>& unwritten_reads() const { return unwritten_reads_; }
  // The first instruction to make NaN or infinity from finite values.
  const std::optional<traces::Finding>& first_overflow() const { return first_overflow_; }
  // The first stretch of a tensor that nothing has written, if the host has not.
  std::optional<traces::Bytes> first_unwritten(uint64_t address, uint64_t bytes) const;

 private:
  class CoreProbe;
  struct Operand;
  using Written = std::vector<uint8_t>;  // 1 for each byte that is

  std::set<Place> poisoned_;
  std::byte poison_;
  size_t launch_ = 0;
  Cycle offset_ = 0;
  std::vector<std::unique_ptr<CoreProbe>> cores_;  // by id
  std::map<uint64_t, Written> tensors_;  // by address; empty if the host has written the tensor
  std::map<Place, traces::Finding> unwritten_reads_;
  std::optional<traces::Finding> first_overflow_;
};

}  // namespace aicsim::sim
