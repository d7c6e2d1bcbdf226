#include <algorithm>
#include <map>

#include "isa/support/arithmetic.h"
#include "kernels/ir/builder.h"
#include "kernels/passes/passes.h"

namespace aicsim::kernels::passes {
namespace {

std::map<std::string, int> count_uses(const ir::Block& block) {
  std::map<std::string, int> counts;
  ir::walk(block, [&](const ir::Stmt& stmt) {
    if (stmt.as<ir::Call>() == nullptr) return;
    for (const ir::BufferUse& use : ir::uses_of(stmt)) ++counts[use.buffer];
  });
  return counts;
}

bool is_or_holds_loop(const ir::Stmt& stmt, const std::string& variable) {
  const auto* loop = stmt.as<ir::For>();
  return (loop != nullptr && loop->variable == variable) ||
         std::any_of(stmt.body.begin(), stmt.body.end(),
                     [&](const ir::Stmt& inner) { return is_or_holds_loop(inner, variable); });
}

// Whether each pair of copies in L1 can have one in each bank, so that a load into one does not
// hold up the reads of the other.
bool has_bank_for_each_copy(const ir::Kernel& kernel, const configs::BufferDescription& l1) {
  bool can = l1.write_stall > 0 && l1.banks_per_group == 2 && l1.bytes % (2 * kFractalBytes) == 0;
  ir::walk(kernel.body, [&](const ir::Stmt& stmt) {
    if (const auto* loop = stmt.as<ir::For>()) can = can && loop->stages <= 2;
  });
  int64_t needed = 0;
  for (const ir::Buffer& buffer : kernel.buffers) {
    if (buffer.space != Space::L1) continue;
    can = can && !buffer.address && buffer.slots == 1;
    needed += round_up(buffer.bytes(), granule_of(Space::L1));
  }
  return can && needed <= l1.bytes / 2;
}

class BufferRotator {
 public:
  BufferRotator(ir::Kernel& kernel, const configs::CoreKind& core)
      : kernel_(kernel),
        core_(core),
        names_(kernel),
        uses_in_kernel_(count_uses(kernel.body)),
        parts_l1_copies_(has_bank_for_each_copy(kernel, core.buffers[index_of(Space::L1)])) {}

  // Inner loops first, so that a buffer goes with the innermost that it can.
  void rotate_in(ir::Block& block, bool is_in_loop) {
    for (ir::Stmt& stmt : block) {
      const auto* loop = stmt.as<ir::For>();
      rotate_in(stmt.body, is_in_loop || loop != nullptr);
      if (loop == nullptr || loop->stages < 2) continue;
      const std::map<std::string, int> uses_in_loop = count_uses(stmt.body);
      for (const ir::BufferUse& use : ir::uses_of(stmt)) {
        ir::Buffer& buffer = kernel_.buffer(use.buffer);
        // One that is used outside the loop too carries data in or out of it.
        const bool is_local = uses_in_loop.at(use.buffer) == uses_in_kernel_.at(use.buffer) &&
                              (!buffer.scope || is_or_holds_loop(stmt, *buffer.scope));
        const bool joins_pipes = ir::is_transfer_pipe(use.pipe) || use.pipe == Pipe::M;
        if (joins_pipes && is_local && buffer.space != Space::GM && buffer.slots == 1 &&
            !buffer.is_single) {
          rotate(buffer, stmt, is_in_loop);
        }
      }
    }
  }

 private:
  void rotate(ir::Buffer& buffer, ir::Stmt& loop_stmt, bool runs_again) {
    ir::For& loop = *loop_stmt.as<ir::For>();
    // Whole rows of banks apart, so that a placement that avoids conflicts does so in every slot.
    const int64_t bank_row = core_.buffers[index_of(buffer.space)].bank_groups * kBlockBytes;
    buffer.slot_stride = round_up(buffer.bytes(), std::max(bank_row, granule_of(buffer.space)));
    if (buffer.space == Space::L1 && parts_l1_copies_) {
      buffer.slot_stride = core_.bytes_of(Space::L1) / 2;
    }
    buffer.slots = loop.stages;
    buffer.rotates_with = loop.variable;
    if (runs_again && loop.counter.empty()) {
      loop.counter = names_.unique_name(loop.variable + ".total");
    }

    const ir::Expr base = ir::Expr::address_of(buffer.name);
    const ir::Expr turn = ir::Expr::variable(runs_again ? loop.counter : loop.variable);
    const ir::Expr slot = base + turn % loop.stages * buffer.slot_stride;
    ir::walk(loop_stmt.body, [&](ir::Stmt& stmt) {
      auto* call = stmt.as<ir::Call>();
      if (call == nullptr) return;
      for (ir::Expr& operand : call->operands) {
        operand =
            operand.substitute([&](const ir::Expr& leaf) { return leaf == base ? slot : leaf; });
      }
    });
  }

  ir::Kernel& kernel_;
  const configs::CoreKind& core_;
  ir::Builder names_;
  std::map<std::string, int> uses_in_kernel_;
  bool parts_l1_copies_;
};

}  // namespace

void double_buffer(ir::Kernel& kernel, const configs::CoreKind& core) {
  BufferRotator(kernel, core).rotate_in(kernel.body, false);
}

}  // namespace aicsim::kernels::passes
