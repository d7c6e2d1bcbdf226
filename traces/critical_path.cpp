// Walks back from the end of each launch. At every point just one thing kept the instruction from
// going sooner, and the records' cycles show which.
#include "traces/critical_path.h"

#include <algorithm>
#include <optional>

namespace aicsim::traces {
namespace {

using isa::Action;

struct Step {
  const isa::Opcode* opcode;  // null for a scalar run
  Cycle dispatched;
  Cycle start;
  Cycle end;
  uint64_t flag_serial;
  Delays delays;
  uint32_t pc;
  uint32_t block;
  uint8_t operand;  // the first: a flag's setter, a barrier's pipe, a cross-core flag's number

  bool does(Action action) const { return opcode != nullptr && opcode->action == action; }
  bool is_work() const { return opcode != nullptr && is_pipe_work(*opcode); }
};

// The scalar unit either ran a step of its own or dispatched another pipe's.
struct ScalarTurn {
  Cycle start;
  Cycle end;
  uint32_t index;
  Pipe pipe;
};

// One core in one launch.
struct CoreSteps {
  std::array<std::vector<Step>, kPipeCount> pipes;
  std::vector<ScalarTurn> turns;
  Cycle dispatch_cycles = 0;

  CoreSteps(const RunView& run, size_t launch, int core)
      : dispatch_cycles(run.kind_of(core).scalar_unit.dispatch) {
    run.recorder->replay(core, launch, [&](const Record& record) {
      const isa::Instruction* instruction = record.instruction;
      pipes[index_of(record.pipe)].push_back(
          {instruction ? instruction->opcode : nullptr, record.dispatched, record.start, record.end,
           record.flag_serial, record.delays, record.pc, record.block,
           static_cast<uint8_t>(instruction ? instruction->operands[0] : 0)});
    });
    for (size_t lane = 0; lane < kPipeCount; ++lane) {
      const auto pipe = static_cast<Pipe>(lane);
      const auto merged = static_cast<ptrdiff_t>(turns.size());
      for (uint32_t i = 0; i < pipes[lane].size(); ++i) {
        const Step& step = pipes[lane][i];
        turns.push_back(pipe == Pipe::S ? ScalarTurn{step.start, step.end, i, pipe}
                                        : ScalarTurn{step.dispatched - dispatch_cycles,
                                                     step.dispatched, i, pipe});
      }
      std::ranges::inplace_merge(turns, turns.begin() + merged, {}, &ScalarTurn::end);
    }
  }

  // How many of a pipe's steps had started by then.
  size_t started_by(Pipe pipe, Cycle cycle) const {
    const std::vector<Step>& steps = pipes[index_of(pipe)];
    return std::ranges::upper_bound(steps, cycle, {}, &Step::start) - steps.begin();
  }
};

class PathWalker {
 public:
  PathWalker(const RunView& run, size_t launch, const Tally& tally, CriticalPath& path)
      : run_(run),
        launch_(launch),
        view_(run.launches[launch]),
        signals_(tally.launch(launch).signals),
        path_(path),
        now_(view_.cycles) {
    std::ranges::stable_sort(signals_, {}, &Signal::at);
  }

  // Adds the launch's stretches, last first.
  void walk() {
    const CoreCounters* slowest = view_.slowest_core();
    if (slowest == nullptr) return charge_back_to(0, Cause::Launch);
    core_ = slowest->core;
    const bool is_recorded =
        launch_ < run_.recorder->launches().size() && run_.recorder->is_whole(core_);
    if (!is_recorded) return charge_back_to(0, Cause::Unexplained);
    enter(core_);
    Next next = leave_gap(core_steps_->turns.size());
    // Only a chip on which things take no time can lead round in a circle.
    constexpr int kMostMovesInNoTime = 1 << 16;
    for (int still = 0; next && still < kMostMovesInNoTime; ++still) {
      const Cycle before = now_;
      next = visit(*next);
      if (now_ != before) still = 0;
    }
    charge_back_to(0, next ? Cause::Unexplained : Cause::Launch);
  }

 private:
  enum class Moment : uint8_t { Turn, Started, Underway };
  // `index` is of a scalar turn, or of a step in `pipe`.
  struct Position {
    Moment moment;
    Pipe pipe;
    size_t index;
  };
  using Next = std::optional<Position>;  // none at the core's beginning

  void enter(int core) {
    core_ = core;
    core_steps_ = &decoded_.try_emplace(core, run_, launch_, core).first->second;
  }

  const Step& step_at(Pipe pipe, size_t index) const {
    return core_steps_->pipes[index_of(pipe)][index];
  }

  uint32_t statement_of(const Step* step) const {
    const bool is_known = step != nullptr && step->pc < view_.statements.size();
    return is_known ? view_.first_statement + step->pc : kNoStatement;
  }

  void charge_back_to(Cycle cycle, Cause cause, Pipe pipe = Pipe::S, const Step* step = nullptr) {
    if (cycle >= now_) return;
    path_.stretches.push_back(
        {now_ - cycle, statement_of(step), static_cast<uint16_t>(core_), pipe, cause});
    now_ = cycle;
  }

  void note_handover(const Step& wait, Pipe from, Pipe to) {
    Handover& handover = path_.handovers[statement_of(&wait)];
    handover = {from, to, handover.count + 1, handover.waited + wait.end - wait.start};
  }

  Next visit(Position at) {
    if (at.moment == Moment::Turn) return leave_turn(at.index);
    return at.moment == Moment::Started ? leave_start(at.pipe, at.index)
                                        : leave_step(at.pipe, at.index);
  }

  Next leave_turn(size_t index) {
    const ScalarTurn& turn = core_steps_->turns[index];
    const Step& step = step_at(turn.pipe, turn.index);
    if (turn.pipe == Pipe::S && step.end - step.start > core_steps_->dispatch_cycles) {
      if (const Next next = follow_wait(step, Pipe::S)) return next;
    }
    const bool is_wait = turn.pipe == Pipe::S && step.does(Action::WaitCores);
    charge_back_to(turn.start, is_wait ? Cause::Synchronisation : Cause::Scalar, Pipe::S, &step);
    return leave_gap(index);
  }

  // The scalar unit did nothing between a turn and the one before: a queue was full, or a block was
  // ending.
  Next leave_gap(size_t index) {
    const std::vector<ScalarTurn>& turns = core_steps_->turns;
    if (index == 0) return {};
    const ScalarTurn& before = turns[index - 1];
    const Position earlier{Moment::Turn, Pipe::S, index - 1};
    if (before.end >= now_) return earlier;

    const uint32_t block = step_at(before.pipe, before.index).block;
    if (index < turns.size() && step_at(turns[index].pipe, turns[index].index).block == block) {
      const Pipe pipe = turns[index].pipe;
      const size_t left =
          std::min<size_t>(core_steps_->started_by(pipe, now_ - 1), turns[index].index);
      if (pipe != Pipe::S && step_at(pipe, left).start == now_) {
        return Position{Moment::Started, pipe, left};
      }
      charge_back_to(before.end, Cause::Unexplained);
      return earlier;
    }
    const Next last = last_to_end(before.end);
    const Cause cause = view_.completed ? Cause::Launch : Cause::Unexplained;
    charge_back_to(last ? step_at(last->pipe, last->index).end : before.end, cause);
    return last ? last : earlier;
  }

  // Of the queued pipes' steps that ended after `cycle` and by now.
  Next last_to_end(Cycle cycle) const {
    Next last;
    for (size_t lane = index_of(Pipe::S) + 1; lane < kPipeCount; ++lane) {
      const auto pipe = static_cast<Pipe>(lane);
      size_t count = core_steps_->started_by(pipe, now_);
      while (count > 0 && step_at(pipe, count - 1).end > now_) --count;
      // A wait can end before the work ahead of it does.
      for (; count > 0; --count) {
        const Step& step = step_at(pipe, count - 1);
        if (step.end > cycle && step.end <= now_) {
          cycle = step.end;
          last = Position{Moment::Underway, pipe, count - 1};
        }
        if (!step.does(Action::WaitFlag)) break;
      }
    }
    return last;
  }

  // The step left its queue now: because it had just come, or because the pipe had just got free.
  Next leave_start(Pipe pipe, size_t index) {
    const Step& step = step_at(pipe, index);
    if (index == 0 || step.start <= step.dispatched) {
      charge_back_to(step.dispatched, Cause::Unexplained);
      return turn_of(pipe, index, step.dispatched);
    }
    const Step& before = step_at(pipe, index - 1);
    const bool holds =
        before.is_work() || before.does(Action::WaitFlag) || before.does(Action::Barrier);
    if (!holds) charge_back_to(before.start, Cause::Unexplained);
    return Position{holds ? Moment::Underway : Moment::Started, pipe, index - 1};
  }

  Position turn_of(Pipe pipe, size_t index, Cycle end) const {
    const std::vector<ScalarTurn>& turns = core_steps_->turns;
    auto turn = std::ranges::lower_bound(turns, end, {}, &ScalarTurn::end);
    while (turn->pipe != pipe || turn->index != index) ++turn;
    return {Moment::Turn, Pipe::S, static_cast<size_t>(turn - turns.begin())};
  }

  // The step completed, or let go of its pipe, now.
  Next leave_step(Pipe pipe, size_t index) {
    const Step& step = step_at(pipe, index);
    if (step.is_work()) {
      charge_work(step, pipe);
      if (const Next next = follow_unit_flag(step, pipe)) return next;
    } else if (step.start < now_ && step.does(Action::WaitFlag)) {
      if (const Next next = follow_wait(step, pipe)) return next;
    } else if (step.start < now_) {
      // It was waiting for the work ahead of it.
      for (size_t i = index; i-- > 0;) {
        if (step_at(pipe, i).is_work()) return Position{Moment::Underway, pipe, i};
      }
    }
    charge_back_to(step.start, Cause::Synchronisation, pipe, &step);
    return Position{Moment::Started, pipe, index};
  }

  void charge_work(const Step& step, Pipe pipe) {
    const Cycle begin = step.start + step.delays.blocked;
    if (begin >= now_) return;
    const auto first = static_cast<ptrdiff_t>(path_.stretches.size());
    split_work(
        *step.opcode, step.delays, step.end - begin, now_ - begin,
        [&](Cause cause, Cycle cycles) { charge_back_to(now_ - cycles, cause, pipe, &step); });
    std::reverse(path_.stretches.begin() + first, path_.stretches.end());
  }

  Next follow_unit_flag(const Step& step, Pipe pipe) {
    if (step.start >= now_) return {};
    const Pipe other = pipe == Pipe::M ? Pipe::FIX : Pipe::M;
    for (size_t i = core_steps_->started_by(other, now_); i-- > 0;) {
      const Step& freer = step_at(other, i);
      if (freer.end < step.start) break;
      if (!freer.is_work() || freer.start + freer.delays.blocked >= now_) continue;
      note_handover(step, other, pipe);
      charge_back_to(freer.end, Cause::Synchronisation, pipe, &step);
      return Position{Moment::Underway, other, i};
    }
    return {};
  }

  // To what ended a wait; nowhere if that came before the wait began, or the step is no wait.
  Next follow_wait(const Step& wait, Pipe pipe) {
    if (wait.does(Action::WaitCores)) return follow_signal(wait);
    Next cause;
    if (wait.does(Action::Barrier)) cause = last_to_end(wait.start);
    if (wait.does(Action::WaitFlag)) cause = find_set(wait);
    if (!cause) return {};
    note_handover(wait, static_cast<Pipe>(wait.operand), pipe);
    const Step& step = step_at(cause->pipe, cause->index);
    // The scalar unit raises a flag as it begins the instruction.
    const bool is_scalar = cause->pipe == Pipe::S;
    charge_back_to(is_scalar ? step.start : step.end, Cause::Synchronisation, pipe, &wait);
    return is_scalar ? turn_of(Pipe::S, cause->index, step.end) : cause;
  }

  Next find_set(const Step& wait) const {
    const auto setter = static_cast<Pipe>(wait.operand);
    for (size_t i = core_steps_->started_by(setter, now_); i-- > 0;) {
      const Step& step = step_at(setter, i);
      if (!step.does(Action::SetFlag)) continue;
      if (step.end < wait.start) break;
      if (step.flag_serial == wait.flag_serial) return Position{Moment::Underway, setter, i};
    }
    return {};
  }

  // The last core to signal is the one that the others waited for.
  Next follow_signal(const Step& wait) {
    auto after = std::ranges::upper_bound(signals_, now_, {}, &Signal::at);
    for (; after != signals_.begin(); --after) {
      const Signal& signal = *(after - 1);
      const Cycle arrival = signal.at + run_.kind_of(signal.core).cross_core.latency;
      if (signal.id != wait.operand || arrival > now_) continue;
      if (arrival <= wait.start || !run_.recorder->is_whole(signal.core)) break;
      note_handover(wait, Pipe::All, Pipe::S);
      charge_back_to(signal.at, Cause::Synchronisation, Pipe::S, &wait);
      enter(signal.core);
      size_t index = core_steps_->started_by(signal.pipe, now_) - 1;
      while (!step_at(signal.pipe, index).does(Action::SignalCores) ||
             step_at(signal.pipe, index).end != signal.at) {
        --index;
      }
      return Position{Moment::Underway, signal.pipe, index};
    }
    return {};
  }

  const RunView& run_;
  size_t launch_;
  const LaunchView& view_;
  std::vector<Signal> signals_;
  CriticalPath& path_;
  std::map<int, CoreSteps> decoded_;
  const CoreSteps* core_steps_ = nullptr;
  int core_ = 0;
  Cycle now_;  // all after it is explained
};

}  // namespace

CriticalPath find_critical_path(const RunView& run, const Tally& tally) {
  CriticalPath path;
  for (size_t launch = run.launches.size(); launch-- > 0;) {
    PathWalker(run, launch, tally, path).walk();
  }
  std::ranges::reverse(path.stretches);
  path.handovers.erase(kNoStatement);

  path.by_statement.resize(run.statement_count());
  for (const Stretch& stretch : path.stretches) {
    path.parts[stretch.cause] += stretch.cycles;
    if (stretch.cause == Cause::Launch) continue;
    if (stretch.statement != kNoStatement) {
      path.by_statement[stretch.statement][stretch.cause] += stretch.cycles;
    }
    path.by_core.resize(std::max<size_t>(path.by_core.size(), stretch.core + 1));
    path.by_core[stretch.core] += stretch.cycles;
  }
  return path;
}

}  // namespace aicsim::traces
