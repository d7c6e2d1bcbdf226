// Races in global memory. Accesses are only logged as the kernel runs, and compared afterwards, and
// only in the tensors that it wrote.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "memory/global_memory.h"
#include "sim/checkers/race.h"

namespace aicsim::sim {

struct GlobalAccess {
  Clock clock;  // of its pipe, as it started
  Region region;
  Toucher toucher;
  AgentId agent;
  uint32_t cache_line_bytes;  // 0 unless it is a store into the scalar unit's data cache
  Cycle cycle;
};

class GlobalHistory {
 public:
  // The log is checked and emptied when it is this long, which bounds its memory.
  static constexpr size_t kMostAccesses = size_t{1} << 19;

  GlobalHistory(const std::deque<Agent>& agents, cores::Task& task)
      : agents_(agents), task_(task) {}

  void add(const memory::Allocation& tensor, const GlobalAccess& access);

  // What a poll of these bytes learns from the stores to them, of which it looks only at the
  // latest. It has looked at the tensor's first `seen` already.
  Knowledge news_at(const memory::Allocation& tensor, const Region& region, uint64_t& seen) const;
  // Races with this instruction's reads are its purpose.
  void mark_as_poll(uint32_t pc);
  bool is_poll(uint32_t pc) const { return pc < polls_.size() && polls_[pc]; }
  bool has_polls() const { return !polls_.empty(); }

  // Reports the races among the logged accesses, and empties the log.
  void check();
  // Whether an access may have read bytes of a tensor that neither the host nor a kernel had
  // written. Known after check().
  bool may_have_read_unwritten() const { return may_have_read_unwritten_; }

 private:
  // Of dense bytes that no store has come before. Only a later store can race with it, and then its
  // own clock and cycle do not matter.
  struct EarlyLoad {
    uint64_t first;
    uint32_t bytes;
    AgentId agent;
    Toucher toucher;
  };
  struct Log {
    const memory::Allocation* tensor = nullptr;
    // All the accesses, for as long as the tensor may be an input that is only read.
    std::deque<EarlyLoad> early_loads;
    std::deque<GlobalAccess> accesses;
    std::vector<uint32_t> stores;   // their indices
    std::vector<ByteRange> stored;  // and their ranges
    uint64_t stores_dropped = 0;
    bool has_cached_store = false;
    bool was_unwritten = false;  // when its first access was logged
  };

  void check(const Log& log);
  void check_cache_lines(const Log& log);
  bool is_before(const GlobalAccess& earlier, const GlobalAccess& later) const;
  void compare(const Log& log, const GlobalAccess& earlier, const GlobalAccess& later);
  Race race_of(const Log& log, const GlobalAccess& earlier, const GlobalAccess& later,
               ByteRange bytes) const;

  const std::deque<Agent>& agents_;
  cores::Task& task_;
  std::map<uint64_t, Log> logs_;  // by the tensor's address
  size_t size_ = 0;
  std::vector<bool> polls_;  // by program counter
  bool may_have_read_unwritten_ = false;
};

}  // namespace aicsim::sim
