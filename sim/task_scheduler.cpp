#include "sim/task_scheduler.h"

#include <algorithm>
#include <utility>

#include "sim/checkers/race_checker.h"

namespace aicsim::sim {
namespace {

constexpr uint64_t kWorkBetweenLooksAtClock = 512;
constexpr std::chrono::milliseconds kProgressInterval{4};

uint64_t global_bytes_moved(const traces::MemoryCounters& traffic) {
  constexpr size_t kGlobal = index_of(Space::GM);
  uint64_t bytes = 0;
  for (size_t space = 0; space < kSpaceCount; ++space) {
    bytes += traffic.path_bytes[kGlobal][space] + traffic.path_bytes[space][kGlobal];
  }
  return bytes;
}

}  // namespace

TaskScheduler::TaskScheduler(const Launch& launch, const Resources& resources, Cycle now)
    : launch_(launch),
      resources_(resources),
      effects_(launch.second_thread && !launch.timing_only && launch.checks.observer == nullptr),
      task_{.kernel = launch.kernel,
            .blocks = launch.blocks,
            .crew = resources.crew,
            .arguments = launch.arguments,
            .timing_only = launch.timing_only,
            .listeners = launch.listeners,
            .effects = &effects_,
            .observer = launch.checks.observer,
            .poisons_buffers = launch.checks.poison_buffers,
            .lines_up_sets = launch.kernel->lines_up_sets(),
            .start = now,
            .deadline = now + std::min(launch.max_cycles.value_or(cores::kNever),
                                       std::max(resources.last_cycle, now) - now)},
      last_progress_(std::chrono::steady_clock::now()) {
  const cores::Crew& crew = task_.crew;
  for (int id = 0; std::cmp_less(id, resources.cores.size()); ++id) {
    if (uses(id)) working_.push_back(&core_at(id));
  }
  unfinished_.assign(static_cast<size_t>(crew.groups), crew.group_size());
  if (launch.checks.races && task_.observer == nullptr) {
    races_ = std::make_unique<RaceChecker>(launch.checks, task_);
    task_.observer = races_.get();
  }
  resources_.cross_core.reset(crew);
}

TaskScheduler::~TaskScheduler() {
  for (cores::Core* core : working_) core->leave();
  for (int id = 0; std::cmp_less(id, resources_.cores.size()); ++id) {
    if (uses(id)) resources_.sequencer.remove(id);
  }
}

void TaskScheduler::start_cores() {
  if (blocks_started_ > 0) return;
  const configs::LaunchDescription& costs = resources_.costs;
  const cores::Crew& crew = task_.crew;
  Cycle start = task_.start + costs.task_cycles;
  for (int group = 0; group < crew.groups; ++group, ++blocks_started_) {
    for (int member = 0; member < crew.group_size(); ++member) {
      const int id = crew.core_of(group, member);
      core_at(id).join(task_, start);
      core_at(id).start_block(blocks_started_, member, start + costs.first_block_cycles);
      resources_.sequencer.place(id, task_.start);
      start += costs.core_cycles;
    }
  }
}

void TaskScheduler::run(Cycle until) {
  while (!ended_) {
    const cores::Sequencer::Turn turn = resources_.sequencer.first();
    if (turn.cycle == cores::kNever) {
      report_deadlock();
    } else if (turn.cycle >= until || !uses(turn.core)) {
      return;
    } else {
      now_ = std::max(now_, turn.cycle);
      run_turn(turn);
      if (++turns_ + task_.instructions >= next_look_at_clock_) report_progress();
    }
  }
}

void TaskScheduler::run_turn(cores::Sequencer::Turn turn) {
  using Kind = cores::Core::Status::Kind;
  cores::Core& core = core_at(turn.core);
  resources_.sequencer.remove(turn.core);
  const cores::Core::Status status = core.advance();
  if (status.kind == Kind::Running) {
    resources_.sequencer.place(turn.core, status.cycle);
  } else if (status.kind == Kind::Finished) {
    end_block(turn.core, status.cycle);
  } else {
    task_.findings.add(core.failure());
    end(status.cycle);
  }
}

void TaskScheduler::end_block(int id, Cycle now) {
  const cores::Crew& crew = task_.crew;
  const int group = crew.group_of(id);
  int& unfinished = unfinished_[static_cast<size_t>(group)];
  if (--unfinished > 0) return;
  unfinished = crew.group_size();
  const bool has_next = blocks_started_ < task_.blocks;
  for (int member = 0; member < crew.group_size(); ++member) {
    const int core = crew.core_of(group, member);
    if (has_next) {
      core_at(core).start_block(blocks_started_, member, now + resources_.costs.next_block_cycles);
      resources_.sequencer.place(core, now);
    } else {
      core_at(core).report_flags_left_set(now);
    }
  }
  if (has_next) ++blocks_started_;
  if (++blocks_done_ == task_.blocks) end(now);
}

// Cores that are stuck at the same instruction make one finding.
void TaskScheduler::report_deadlock() {
  Cycle now = task_.start;
  for (cores::Core* core : working_) now = std::max(now, core->quiet_at());
  for (cores::Core* core : working_) core->report_deadlock(now);
  end(now);
}

void TaskScheduler::report_progress() {
  next_look_at_clock_ = turns_ + task_.instructions + kWorkBetweenLooksAtClock;
  if (!launch_.on_progress || ended_) return;
  const auto host_time = std::chrono::steady_clock::now();
  if (host_time - last_progress_ < kProgressInterval) return;
  last_progress_ = host_time;
  const Progress progress{.cycles = now_ - task_.start,
                          .instructions = task_.instructions,
                          .gm_bytes = global_bytes_moved(resources_.traffic),
                          .blocks_done = blocks_done_};
  if (!launch_.on_progress(progress)) end(now_);
}

void TaskScheduler::end(Cycle now) {
  ended_ = true;
  now_ = now;
}

LaunchResult TaskScheduler::take_result() {
  if (races_) races_->finish(blocks_done_ == task_.blocks);
  effects_.settle();
  LaunchResult result{.cycles = now_ - task_.start,
                      .instructions = task_.instructions,
                      .completed = blocks_done_ == task_.blocks,
                      .counters = {.memory = resources_.traffic},
                      .findings = task_.findings.take(),
                      .loaded_unwritten = races_ && races_->may_have_loaded_unwritten(),
                      .read_unwritten_buffer = races_ && races_->has_read_unwritten_buffer()};
  for (cores::Core* core : working_) result.counters.cores.push_back(core->counters(now_));
  return result;
}

}  // namespace aicsim::sim
