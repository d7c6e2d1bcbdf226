// Writes the flags and barriers that sync/nest.h plans.
#include <utility>

#include "kernels/ir/builder.h"
#include "kernels/passes/passes.h"
#include "kernels/passes/sync/nest.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Expr;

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
  const SyncNode whole = plan_nest(kernel, core);
  kernel.body = FlagWriter(kernel).write_body(whole, kernel.body, nullptr, {});
}

}  // namespace aicsim::kernels::passes
