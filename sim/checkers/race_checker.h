#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "cores/observer.h"
#include "sim/checkers/core_checker.h"
#include "sim/checks.h"

namespace aicsim::sim {

// Finds the races of one launch from the order that its synchronisation guarantees, whatever its
// timing was; and, if asked, the synchronisation that it does not need.
class RaceChecker final : public cores::LaunchObserver {
 public:
  RaceChecker(const Checks& checks, cores::Task& task);

  cores::CoreObserver& on_block(cores::Context& core) override;
  void on_meeting(isa::CrossCoreMessage message, cores::CoreRange senders,
                  cores::CoreRange receivers) override;

  // Adds the findings that had to wait for the end of the launch.
  void finish(bool completed);
  bool may_have_loaded_unwritten() const { return global_.may_have_read_unwritten(); }
  bool has_read_unwritten_buffer() const;

 private:
  const Checks& checks_;
  cores::Task& task_;
  std::deque<Agent> agents_;
  GlobalHistory global_{agents_, task_};
  std::optional<SyncAudit> audit_;
  std::optional<Trails> trails_;
  std::vector<std::unique_ptr<CoreChecker>> cores_;  // by id
};

}  // namespace aicsim::sim
