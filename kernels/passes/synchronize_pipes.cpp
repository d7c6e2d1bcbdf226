// Works from the innermost blocks out. To the block around it, a loop or a branch is one statement
// with all of its accesses, so every set runs exactly as often as its wait, whatever the counts.
#include <algorithm>

#include "kernels/ir/builder.h"
#include "kernels/passes/passes.h"
#include "kernels/passes/sync/plan.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Expr;

struct Touch {
  const ir::Buffer* buffer;
  size_t pipe;
  bool writes;
};

struct StatementSummary {
  std::vector<Touch> touches;
  IdCounts ids{};
};

bool share_bytes(const ir::Buffer& a, const ir::Buffer& b) {
  if (&a == &b) return true;
  return a.space == b.space && a.address && b.address && *a.address < *b.address + b.bytes() &&
         *b.address < *a.address + a.bytes();
}

// `rotating` names the loop whose buffers the two statements use different slots of, if any.
PipePairs find_hazards(const StatementSummary& earlier, const StatementSummary& later,
                       const std::string* rotating) {
  PipePairs pairs;
  for (const Touch& a : earlier.touches) {
    for (const Touch& b : later.touches) {
      // A kernel stores each byte of an output once.
      const bool conflicts =
          a.buffer->space == Space::GM ? a.writes != b.writes : a.writes || b.writes;
      const bool apart =
          rotating != nullptr && a.buffer == b.buffer && a.buffer->rotates_with == *rotating;
      if (conflicts && !apart && share_bytes(*a.buffer, *b.buffer)) {
        pairs.set(pipe_pair(a.pipe, b.pipe));
      }
    }
  }
  // Both use the same ids, so the earlier waits must be over before the later sets.
  for (size_t pair = 0; pair < pairs.size(); ++pair) {
    if (earlier.ids[pair] > 0 && later.ids[pair] > 0) {
      pairs.set(pipe_pair(pair % kPipeCount, pair / kPipeCount));
    }
  }
  return pairs;
}

Barriers barriers_in(const ir::Stmt& stmt) {
  Barriers barriers;
  const auto* call = stmt.as<ir::Call>();
  if (call != nullptr && call->opcode->action == isa::Action::Barrier) {
    barriers.set(static_cast<size_t>(call->operands[0].constant().value()));
  }
  return barriers;
}

class Synchronizer {
 public:
  Synchronizer(ir::Kernel& kernel, const configs::CoreKind& core)
      : kernel_(kernel), core_(core), builder_(kernel) {}

  // Returns the ids that the block uses.
  IdCounts synchronize(ir::Block& block, const ir::For* loop) {
    const SyncProblem problem = state_problem(block, loop);
    const SyncPlan plan = plan_synchronization(problem);
    block = builder_.collect([&] {
      for (size_t i = 0; i < block.size(); ++i) {
        builder_.set_source(block[i].source);
        write_barriers(plan.barriers[i] & ~problem.given_barriers[i]);
        for (const PlannedFlag& flag : plan.flags) {
          if (flag.sink == i) write_wait(flag, loop);
        }
        builder_.append(std::move(block[i].node), std::move(block[i].body));
        for (const PlannedFlag& flag : plan.flags) {
          if (flag.source == i) write_set(flag, loop);
        }
      }
    });
    return plan.ids_taken;
  }

 private:
  StatementSummary summarize(ir::Stmt& stmt) {
    StatementSummary summary;
    for (const ir::BufferUse& use : ir::uses_of(stmt)) {
      summary.touches.push_back({&kernel_.buffer(use.buffer), index_of(use.pipe), use.writes});
    }
    if (stmt.as<ir::For>() != nullptr || stmt.as<ir::If>() != nullptr) {
      summary.ids = synchronize(stmt.body, stmt.as<ir::For>());
    }
    return summary;
  }

  SyncProblem state_problem(ir::Block& block, const ir::For* loop) {
    SyncProblem problem{.statements = block.size(),
                        .is_loop = loop != nullptr,
                        .slots = loop != nullptr ? loop->stages : 1,
                        .event_ids = core_.event_ids};
    std::vector<StatementSummary> summaries;
    for (ir::Stmt& stmt : block) {
      summaries.push_back(summarize(stmt));
      problem.given_barriers.push_back(barriers_in(stmt));
      for (size_t pair = 0; pair < problem.ids_taken.size(); ++pair) {
        problem.ids_taken[pair] = std::max(problem.ids_taken[pair], summaries.back().ids[pair]);
      }
    }
    for (const StatementSummary& earlier : summaries) {
      for (const StatementSummary& later : summaries) {
        problem.hazards[0].push_back(find_hazards(earlier, later, nullptr));
        if (problem.slots > 1) {
          problem.hazards[1].push_back(find_hazards(earlier, later, &loop->variable));
        }
      }
    }
    return problem;
  }

  void write_barriers(const Barriers& barriers) {
    for (size_t pipe = 0; pipe < barriers.size(); ++pipe) {
      if (barriers[pipe]) builder_.call("pipe_barrier", {{"pipe", static_cast<int64_t>(pipe)}});
    }
  }

  void write_flag(std::string_view opcode, const PlannedFlag& flag, const Expr& iteration) {
    builder_.call(opcode, {{"from", static_cast<int64_t>(flag.from)},
                           {"to", static_cast<int64_t>(flag.to)},
                           {"id", iteration % flag.ids + flag.first_id}});
  }

  static Expr iteration_of(const ir::For* loop) {
    return loop != nullptr ? Expr::variable(loop->variable) : 0;
  }

  // The first iterations have nothing to wait for and the last ones nobody to tell, so that no flag
  // needs setting before the loop or clearing after it.
  void write_wait(const PlannedFlag& flag, const ir::For* loop) {
    const Expr now = iteration_of(loop);
    builder_.when(flag.distance == 0 ? 1 : is_at_most(flag.distance, now),
                  [&] { write_flag("wait_flag", flag, now - flag.distance % flag.ids); });
  }

  void write_set(const PlannedFlag& flag, const ir::For* loop) {
    const Expr now = iteration_of(loop);
    builder_.when(flag.distance == 0 ? 1 : is_less(now, loop->count - flag.distance),
                  [&] { write_flag("set_flag", flag, now); });
  }

  const ir::Kernel& kernel_;
  const configs::CoreKind& core_;
  ir::Builder builder_;
};

}  // namespace

void synchronize_pipes(ir::Kernel& kernel, const configs::CoreKind& core) {
  Synchronizer(kernel, core).synchronize(kernel.body, nullptr);
}

}  // namespace aicsim::kernels::passes
