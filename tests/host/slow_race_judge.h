#pragma once

#include <map>
#include <memory>
#include <vector>

#include "cores/observer.h"

namespace aicsim::host {

// Says whether a launch has a race, and shares no code with the checker. It keeps every access as a
// list of bytes, and for every pipe the whole set of accesses that it must follow, and compares all
// pairs. It is for kernels that run one block on each core and do not poll.
class SlowRaceJudge final : public cores::LaunchObserver {
 public:
  SlowRaceJudge();
  ~SlowRaceJudge() override;

  bool found_race() const { return found_race_; }

  cores::CoreObserver& on_block(cores::Context& core) override;
  void on_meeting(isa::CrossCoreMessage message, cores::CoreRange senders,
                  cores::CoreRange receivers) override;

 private:
  class Core;
  struct Access;

  std::vector<Access> accesses_;
  std::map<int, std::unique_ptr<Core>> cores_;
  bool found_race_ = false;
};

}  // namespace aicsim::host
