#include "sim/checkers/race_checker.h"

#include <algorithm>

#include "cores/context.h"

namespace aicsim::sim {

RaceChecker::RaceChecker(const Checks& checks, cores::Task& task) : checks_(checks), task_(task) {
  if (checks.audit) audit_.emplace();
  if (task.blocks > 1) trails_.emplace();
}

cores::CoreObserver& RaceChecker::on_block(cores::Context& core) {
  const auto id = static_cast<size_t>(core.id);
  if (id >= cores_.size()) cores_.resize(id + 1);
  if (!cores_[id]) {
    cores_[id] = std::make_unique<CoreChecker>(
        core, CoreChecker::Common{agents_, global_, audit_ ? &*audit_ : nullptr,
                                  trails_ ? &*trails_ : nullptr, checks_.constant_tensors});
  }
  cores_[id]->begin_block();
  return *cores_[id];
}

void RaceChecker::on_meeting(isa::CrossCoreMessage message, cores::CoreRange senders,
                             cores::CoreRange receivers) {
  Knowledge news;
  for (int id = senders.first; senders.holds(id); ++id) {
    news.learn(cores_[static_cast<size_t>(id)]->take_signal(message));
  }
  for (int id = receivers.first; receivers.holds(id); ++id) {
    cores_[static_cast<size_t>(id)]->deliver(message, news);
  }
}

bool RaceChecker::has_read_unwritten_buffer() const {
  return std::ranges::any_of(cores_,
                             [](const auto& core) { return core && core->has_read_unwritten(); });
}

void RaceChecker::finish(bool completed) {
  for (const auto& core : cores_) {
    if (core) core->end_launch();
  }
  global_.check();
  // Which flags a poll in another core relies on is not followed.
  if (audit_ && completed && task_.findings.empty() && !global_.has_polls()) {
    audit_->report(task_);
  }
}

}  // namespace aicsim::sim
