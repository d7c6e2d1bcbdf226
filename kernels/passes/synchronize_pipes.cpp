// Works from the innermost blocks out. To the block around it, a loop or a branch is one statement
// with all of its accesses, so every set runs exactly as often as its wait, whatever the counts.
//
// A loop with a counter is planned as if all of its runs were one long run. It then keeps its own
// runs in order, and the loops around it need not drain its pipes in between.
//
// In a loop, a branch that uses several pipes is planned as if it were always taken, so that its
// statements overlap with other iterations'. When it is not taken, its flags run without them.
#include <algorithm>
#include <set>

#include "kernels/ir/builder.h"
#include "kernels/passes/passes.h"
#include "kernels/passes/sync/hazards.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Expr;

// A statement, and the plan for its body if it is a loop or a branch.
struct SyncNode {
  std::vector<Touch> touches;
  Barriers barriers;    // that it is itself
  std::string counter;  // of a loop
  std::vector<SyncNode> body;
  std::set<const ir::Stmt*> in_line;  // the branches whose statements stand in `body` for them
  SyncPlan plan;
  bool continues = false;         // from one of its runs into the next
  bool holds_continuing = false;  // it, or a loop under it, does
  bool ran_short = false;
  IdCounts ids{};       // that it and its neighbours take turns with
  IdCounts reserved{};  // below those, for the loops that continue within this outermost one
};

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

class FlagWriter {
 public:
  explicit FlagWriter(ir::Kernel& kernel) : builder_(kernel) {}

  // Ids that are taken in turns start above `reserved`.
  ir::Block write_body(const SyncNode& node, ir::Block& block, const ir::For* loop,
                       const IdCounts& reserved) {
    Body body{node, loop, reserved, node.plan.flags};
    for (PlannedFlag& flag : body.flags) {
      if (!node.continues) flag.first_id += reserved[pipe_pair(flag.from, flag.to)];
    }
    return write_steps(body, block);
  }

 private:
  struct Body {
    const SyncNode& node;
    const ir::For* loop;
    const IdCounts& reserved;
    std::vector<PlannedFlag> flags;
    size_t next = 0;
  };

  ir::Block write_steps(Body& body, ir::Block& block) {
    return builder_.collect([&] {
      for (ir::Stmt& stmt : block) {
        builder_.set_source(stmt.source);
        if (body.node.in_line.contains(&stmt)) {
          write_branch_in_line(body, stmt);
          continue;
        }
        const size_t step = body.next++;
        write_barriers(body.node.plan.barriers[step] & ~body.node.body[step].barriers);
        write_waits(body, step);
        write_statement(body.node.body[step], stmt, body.reserved);
        write_sets(body, step);
      }
    });
  }

  void write_branch_in_line(Body& body, ir::Stmt& stmt) {
    const size_t first = body.next;
    ir::Block taken = write_steps(body, stmt.body);
    ir::Block skipped = builder_.collect([&] {
      Barriers idle;  // pipes that have done nothing since a barrier
      for (size_t step = first; step < body.next; ++step) {
        write_barriers(body.node.plan.barriers[step] & ~idle);
        (idle |= body.node.plan.barriers[step]).reset(index_of(Pipe::All));
        write_waits(body, step);
        write_sets(body, step);
      }
    });
    const std::string test = builder_.unique_name("taken");
    builder_.append(ir::Let{test, stmt.as<ir::If>()->condition});
    builder_.append(ir::If{Expr::variable(test)}, std::move(taken));
    builder_.append(ir::If{is_equal(Expr::variable(test), 0)}, std::move(skipped));
  }

  void write_statement(const SyncNode& node, ir::Stmt& stmt, const IdCounts& reserved) {
    if (const auto* call = stmt.as<ir::Call>()) {
      builder_.when(needs_cube_barrier(*call),
                    [&] { write_barriers(Barriers().set(index_of(Pipe::M))); });
    }
    const bool reserves = node.reserved != IdCounts{};
    if (reserves) prime_flags(node);
    if (!node.body.empty()) {
      stmt.body =
          write_body(node, stmt.body, stmt.as<ir::For>(), reserves ? node.reserved : reserved);
    }
    builder_.append(std::move(stmt.node), std::move(stmt.body));
    if (!reserves) return;
    for (const auto& [flag, iteration] : std::exchange(to_drain_, {})) {
      write_flag("wait_flag", flag, iteration);
    }
  }

  // Sets what the first iterations of the loops that continue wait for, and notes what their last
  // ones leave set.
  void prime_flags(const SyncNode& node) {
    for (const PlannedFlag& flag : node.plan.flags) {
      for (int64_t n = 0; node.continues && n < flag.distance; ++n) {
        write_flag("set_flag", flag, earlier_iteration(flag, n));
        const Expr total = Expr::variable(node.counter);
        to_drain_.emplace_back(flag, earlier_iteration(flag, total + n));
      }
    }
    for (const SyncNode& inner : node.body) prime_flags(inner);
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

  // Modulo the flag's ids, the iteration whose set `now` waits for.
  static Expr earlier_iteration(const PlannedFlag& flag, const Expr& now) {
    return now + (flag.ids - flag.distance % flag.ids) % flag.ids;
  }

  static Expr iteration_of(const Body& body) {
    if (body.loop == nullptr) return 0;
    return Expr::variable(body.node.continues ? body.loop->counter : body.loop->variable);
  }

  // Where a loop does not continue, its first iterations have nothing to wait for and its last ones
  // nobody to tell, so that no flag needs setting before it or clearing after it.
  void write_waits(const Body& body, size_t step) {
    const Expr now = iteration_of(body);
    for (const PlannedFlag& flag : body.flags) {
      if (flag.sink != step) continue;
      builder_.when(flag.distance == 0 || body.node.continues ? 1 : is_at_most(flag.distance, now),
                    [&] { write_flag("wait_flag", flag, earlier_iteration(flag, now)); });
    }
  }

  void write_sets(const Body& body, size_t step) {
    const Expr now = iteration_of(body);
    for (const PlannedFlag& flag : body.flags) {
      if (flag.source != step) continue;
      const bool always = flag.distance == 0 || body.node.continues;
      builder_.when(always ? 1 : is_less(now, body.loop->count - flag.distance),
                    [&] { write_flag("set_flag", flag, now); });
    }
  }

  ir::Builder builder_;
  std::vector<std::pair<PlannedFlag, Expr>> to_drain_;
};

}  // namespace

void synchronize_pipes(ir::Kernel& kernel, const configs::CoreKind& core) {
  if (kernel.has_own_flags) return;
  SyncNode whole;
  BlockPlanner(kernel, core).plan_body(whole, kernel.body, nullptr, false, nullptr);
  kernel.body = FlagWriter(kernel).write_body(whole, kernel.body, nullptr, {});
}

}  // namespace aicsim::kernels::passes
