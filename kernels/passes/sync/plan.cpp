#include "kernels/passes/sync/plan.h"

#include <algorithm>
#include <optional>

#include "kernels/passes/sync/ordering.h"

namespace aicsim::kernels::passes {
namespace {

class SyncPlanner {
 public:
  SyncPlanner(const SyncProblem& problem, std::vector<Barriers> barriers)
      : problem_(problem),
        count_(problem.statements),
        plan_{.barriers = std::move(barriers), .ids_taken = problem.ids_taken},
        ordering_(plan_, count_, static_cast<size_t>(most_ids()) + 1) {}

  // Returns the statement that needs a barrier of all pipes before it, if the ids ran out.
  std::optional<size_t> run() {
    // A hazard further apart than the slots follows from a nearer one on the same slot.
    for (int64_t distance = 0; distance <= (problem_.is_loop ? problem_.slots : 0); ++distance) {
      for (size_t sink = 0; sink < count_; ++sink) protect(sink, distance);
    }
    ordering_.update_all();
    std::stable_sort(
        plan_.flags.begin(), plan_.flags.end(),
        [](const PlannedFlag& a, const PlannedFlag& b) { return a.source < b.source; });
    for (PlannedFlag& flag : plan_.flags) {
      if (!assign_ids(flag)) return flag.sink;
    }
    return std::nullopt;
  }

  const SyncPlan& plan() const { return plan_; }

 private:
  // Flags that take turns on one id within an iteration.
  struct SharedId {
    const PlannedFlag* first;
    const PlannedFlag* last;
  };

  int64_t most_ids() const { return problem_.is_loop ? 2 * problem_.slots : 0; }

  size_t step(int64_t iteration, size_t statement) const {
    return static_cast<size_t>(iteration) * count_ + statement;
  }

  // The nearest source first, and flags before barriers, as those imply the most.
  void protect(size_t sink, int64_t distance) {
    const size_t later = step(distance, sink);
    ordering_.update(later, later + 1);
    const auto& hazards = problem_.hazards[distance % problem_.slots == 0 ? 0 : 1];
    for (const bool within_pipe : {false, true}) {
      for (size_t source = distance == 0 ? sink : count_; source-- > 0;) {
        const PipePairs& pairs = hazards[source * count_ + sink];
        for (size_t pair = 0; pairs.any() && pair < pairs.size(); ++pair) {
          const size_t from = pair / kPipeCount;
          const size_t to = pair % kPipeCount;
          if (!pairs[pair] || (from == to) != within_pipe) continue;
          if (ordering_.orders(from, source, to, later)) continue;
          if (within_pipe) {
            plan_.barriers[sink].set(to);
          } else if (!problem_.has_flags[pair]) {
            plan_.barriers[sink].set(index_of(Pipe::All));
          } else {
            plan_.flags.push_back({from, to, source, sink, distance});
          }
          ordering_.update(sink, later + 1);
        }
      }
    }
  }

  // Whether `waited`'s wait, for its set in iteration 0, is over before `set` sets in `iteration`.
  bool is_consumed_before(const PlannedFlag& waited, const PlannedFlag& set,
                          int64_t iteration) const {
    return ordering_.orders(waited.to, step(waited.distance, waited.sink), set.from,
                            step(iteration, set.source));
  }

  bool assign_ids(PlannedFlag& flag) {
    while (problem_.is_loop && !is_consumed_before(flag, flag, flag.ids)) {
      // The slot number serves as the offset, if there are that many.
      flag.ids = std::max(flag.ids + 1, problem_.slots);
      if (flag.ids > most_ids()) return false;
    }
    const size_t pair = pipe_pair(flag.from, flag.to);
    const bool can_share = flag.ids == 1 && flag.distance == 0;
    for (SharedId& id : shared_[pair]) {
      if (can_share && is_consumed_before(*id.last, flag, 0) &&
          (!problem_.is_loop || is_consumed_before(flag, *id.first, 1))) {
        flag.first_id = id.first->first_id;
        id.last = &flag;
        return true;
      }
    }
    flag.first_id = plan_.ids_taken[pair];
    plan_.ids_taken[pair] += flag.ids;
    if (can_share) shared_[pair].push_back({&flag, &flag});
    return plan_.ids_taken[pair] <= problem_.event_ids;
  }

  const SyncProblem& problem_;
  size_t count_;
  SyncPlan plan_;
  Ordering ordering_;
  std::array<std::vector<SharedId>, kPipeCount * kPipeCount> shared_;
};

}  // namespace

SyncPlan plan_synchronization(const SyncProblem& problem) {
  std::vector<Barriers> barriers = problem.given_barriers;
  for (;;) {
    SyncPlanner planner(problem, barriers);
    const auto short_of_ids = planner.run();
    if (!short_of_ids) {
      SyncPlan plan = planner.plan();
      plan.ran_short = barriers != problem.given_barriers;
      return plan;
    }
    barriers[*short_of_ids].set(index_of(Pipe::All));
  }
}

}  // namespace aicsim::kernels::passes
