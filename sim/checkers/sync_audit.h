// Finds the flags and barriers that order nothing. Whenever two conflicting accesses prove to be
// ordered, the chain of waits that did it gets the credit, so those with credit are enough.
#pragma once

#include <cstdint>
#include <vector>

#include "cores/context.h"

namespace aicsim::sim {

// The waits and barriers through which a pipe learnt of another's progress, the latest in the
// lowest bits. There is room for one at each pipe.
using Route = uint64_t;

class SyncAudit {
 public:
  // A flag or barrier of the program. Those past the most that a Route can name share kNoSite, and
  // are not judged.
  using Site = uint16_t;
  static constexpr Site kNoSite = 0;

  bool is_implied(const cores::Context& core, uint32_t pc) {
    return (pc < implied_.size() && implied_[pc] != 0) || ask_if_implied(core, pc);
  }
  Site site_of(const cores::Context& core, const cores::Culprit& who);
  // A set_flag stands or falls with the waits that it ends.
  void pair(Site set, Site wait);
  static Route extend(Route route, Site site) { return route << kSiteBits | site; }
  void credit(Route route);

  // Advice for each barrier, and each group of flags, that has no credit.
  void report(cores::Task& task);

 private:
  static constexpr unsigned kSiteBits = 9;
  static constexpr Site kMostSites = 1 << kSiteBits;

  struct Entry {
    Site group;  // another site of its group, or itself if it is the first
    bool has_credit;
    uint64_t executions;
    traces::Finding place;
  };

  bool ask_if_implied(const cores::Context& core, uint32_t pc);
  Site first_in_group(Site site) const;

  std::vector<Entry> sites_{{kNoSite, true}};
  std::vector<Site> site_at_;     // by program counter
  std::vector<uint8_t> implied_;  // likewise, where the kernel has said so
};

}  // namespace aicsim::sim
