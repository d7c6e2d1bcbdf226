#include <map>

#include "isa/support/arithmetic.h"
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

void rotate_buffer(ir::Buffer& buffer, ir::Stmt& loop_stmt, const configs::CoreKind& core) {
  const ir::For& loop = *loop_stmt.as<ir::For>();
  // Whole rows of banks apart, so that a placement that avoids conflicts does so in every slot.
  const int64_t bank_row = core.buffers[index_of(buffer.space)].bank_groups * kBlockBytes;
  buffer.slot_stride = round_up(buffer.bytes(), std::max(bank_row, kRepeatBytes));
  buffer.slots = loop.stages;
  buffer.rotates_with = loop.variable;

  const ir::Expr base = ir::Expr::address_of(buffer.name);
  const ir::Expr slot = base + ir::Expr::variable(loop.variable) % loop.stages * buffer.slot_stride;
  ir::walk(loop_stmt.body, [&](ir::Stmt& stmt) {
    auto* call = stmt.as<ir::Call>();
    if (call == nullptr) return;
    for (ir::Expr& operand : call->operands) {
      operand =
          operand.substitute([&](const ir::Expr& leaf) { return leaf == base ? slot : leaf; });
    }
  });
}

void rotate_in_block(ir::Block& block, ir::Kernel& kernel,
                     const std::map<std::string, int>& uses_in_kernel,
                     const configs::CoreKind& core) {
  for (ir::Stmt& stmt : block) {
    rotate_in_block(stmt.body, kernel, uses_in_kernel, core);
    const auto* loop = stmt.as<ir::For>();
    if (loop == nullptr || loop->stages < 2) continue;
    const std::map<std::string, int> uses_in_loop = count_uses(stmt.body);
    for (const ir::BufferUse& use : ir::uses_of(stmt)) {
      ir::Buffer& buffer = kernel.buffer(use.buffer);
      // One that is used outside the loop too carries data in or out of it.
      const bool is_local = uses_in_loop.at(use.buffer) == uses_in_kernel.at(use.buffer);
      if (ir::is_transfer_pipe(use.pipe) && is_local && buffer.space != Space::GM &&
          buffer.slots == 1) {
        rotate_buffer(buffer, stmt, core);
      }
    }
  }
}

}  // namespace

void double_buffer(ir::Kernel& kernel, const configs::CoreKind& core) {
  rotate_in_block(kernel.body, kernel, count_uses(kernel.body), core);
}

}  // namespace aicsim::kernels::passes
