#include "kernels/passes/sync/nest.h"

#include <algorithm>

namespace aicsim::kernels::passes {
namespace {

Barriers barriers_in(const ir::Stmt& stmt) {
  Barriers barriers;
  const auto* call = stmt.as<ir::Call>();
  if (call != nullptr && call->opcode->action == isa::Action::Barrier) {
    barriers.set(static_cast<size_t>(call->operands[0].constant().value()));
  }
  return barriers;
}

PipePairs hazards_between(const SyncNode& earlier, const SyncNode& later,
                          const std::string* rotating) {
  PipePairs pairs;
  if (&earlier == &later && earlier.holds_continuing) {
    if (earlier.continues) return pairs;
    for (const SyncNode& a : earlier.body) {
      for (const SyncNode& b : earlier.body) pairs |= hazards_between(a, b, rotating);
    }
    for (const PlannedFlag& flag : earlier.plan.flags) {
      pairs.set(pipe_pair(flag.to, flag.from)).set(pipe_pair(flag.from, flag.to));
    }
    return pairs;
  }
  pairs = find_hazards(earlier.touches, later.touches, rotating);
  // Both use the same ids, so the earlier waits must be over before the later sets.
  for (size_t pair = 0; pair < pairs.size(); ++pair) {
    if (earlier.ids[pair] > 0 && later.ids[pair] > 0) {
      pairs.set(pipe_pair(pair % kPipeCount, pair / kPipeCount));
    }
  }
  return pairs;
}

class BlockPlanner {
 public:
  BlockPlanner(const ir::Kernel& kernel, const configs::CoreKind& core)
      : kernel_(kernel), core_(core) {}

  // `reserved` is null where no loop may continue.
  void plan_body(SyncNode& node, const ir::Block& block, const ir::For* loop, bool is_in_loop,
                 IdCounts* reserved) const {
    std::vector<const ir::Stmt*> steps;
    list_steps(block, loop != nullptr, steps, node.in_line);
    for (const ir::Stmt* stmt : steps) {
      const bool is_outermost = !is_in_loop && stmt->as<ir::For>() != nullptr;
      node.body.push_back(is_outermost ? plan_outermost(*stmt) : plan(*stmt, is_in_loop, reserved));
      const SyncNode& inner = node.body.back();
      node.holds_continuing |= inner.holds_continuing;
      node.ran_short |= inner.ran_short;
      for (size_t pair = 0; pair < node.ids.size(); ++pair) {
        node.ids[pair] = std::max(node.ids[pair], inner.ids[pair]);
      }
    }
    node.continues = reserved != nullptr && loop != nullptr && !loop->counter.empty();
    node.holds_continuing |= node.continues;
    IdCounts& ids = node.continues ? *reserved : node.ids;
    node.plan = plan_synchronization(state_problem(node, loop, ids));
    node.ran_short |= node.plan.ran_short;
    ids = node.plan.ids_taken;
  }

 private:
  void list_steps(const ir::Block& block, bool opens_branches, std::vector<const ir::Stmt*>& steps,
                  std::set<const ir::Stmt*>& opened) const {
    for (const ir::Stmt& stmt : block) {
      std::set<Pipe> pipes;
      if (opens_branches && stmt.as<ir::If>() != nullptr) {
        for (const Touch& touch : find_touches(stmt, kernel_)) pipes.insert(touch.pipe);
      }
      if (pipes.size() > 1) {
        opened.insert(&stmt);
        list_steps(stmt.body, true, steps, opened);
      } else {
        steps.push_back(&stmt);
      }
    }
  }

  SyncNode plan(const ir::Stmt& stmt, bool is_in_loop, IdCounts* reserved) const {
    SyncNode node{find_touches(stmt, kernel_), barriers_in(stmt)};
    const auto* loop = stmt.as<ir::For>();
    if (loop != nullptr) node.counter = loop->counter;
    if (loop != nullptr || stmt.as<ir::If>() != nullptr) {
      plan_body(node, stmt.body, loop, is_in_loop || loop != nullptr, reserved);
    }
    return node;
  }

  // Loops that continue hold their ids throughout. If there are too few, none continues.
  SyncNode plan_outermost(const ir::Stmt& stmt) const {
    IdCounts reserved{};
    SyncNode node = plan(stmt, false, &reserved);
    node.reserved = reserved;
    for (size_t pair = 0; pair < reserved.size(); ++pair) {
      node.ids[pair] += reserved[pair];
      node.ran_short |= node.ids[pair] > core_.event_ids;
    }
    return node.ran_short && node.holds_continuing ? plan(stmt, false, nullptr) : node;
  }

  SyncProblem state_problem(const SyncNode& node, const ir::For* loop,
                            const IdCounts& ids_taken) const {
    SyncProblem problem{.statements = node.body.size(),
                        .is_loop = loop != nullptr,
                        .slots = loop != nullptr ? loop->stages : 1,
                        .ids_taken = ids_taken,
                        .event_ids = core_.event_ids};
    for (size_t pair = 0; pair < problem.has_flags.size(); ++pair) {
      problem.has_flags[pair] = core_.flag_pairs[pair / kPipeCount][pair % kPipeCount];
    }
    for (const SyncNode& step : node.body) problem.given_barriers.push_back(step.barriers);
    for (const SyncNode& earlier : node.body) {
      for (const SyncNode& later : node.body) {
        problem.hazards[0].push_back(hazards_between(earlier, later, nullptr));
        if (problem.slots > 1) {
          problem.hazards[1].push_back(hazards_between(earlier, later, &loop->variable));
        }
      }
    }
    return problem;
  }

  const ir::Kernel& kernel_;
  const configs::CoreKind& core_;
};

}  // namespace

SyncNode plan_nest(const ir::Kernel& kernel, const configs::CoreKind& core) {
  SyncNode whole;
  BlockPlanner(kernel, core).plan_body(whole, kernel.body, nullptr, false, nullptr);
  return whole;
}

}  // namespace aicsim::kernels::passes
