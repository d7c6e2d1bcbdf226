#include <algorithm>
#include <iterator>

#include "kernels/passes/passes.h"

namespace aicsim::kernels::passes {
namespace {

bool serves(const configs::CoreKind& kind, ir::Core core) {
  return kind.has(core == ir::Core::Cube ? Pipe::M : Pipe::V);
}

// Arithmetic, control flow and reads of GM, which every core can do for itself.
bool is_for_every_core(const ir::Stmt& stmt) {
  const auto* call = stmt.as<ir::Call>();
  if (call == nullptr) return stmt.as<ir::TileOp>() == nullptr;
  const isa::Opcode& opcode = *call->opcode;
  const bool loads =
      opcode.action == isa::Action::Load || opcode.action == isa::Action::LoadUncached;
  return opcode.action == isa::Action::Compute ||
         (loads && opcode.operands.back().space == Space::GM);
}

void keep_sections(ir::Block& block, const configs::CoreKind& core, bool owns_block) {
  ir::Block kept;
  for (ir::Stmt& stmt : block) {
    const bool had_body = !stmt.body.empty();
    const auto* section = stmt.as<ir::On>();
    if (section != nullptr ? !serves(core, section->core) : !owns_block && !is_for_every_core(stmt))
      continue;
    keep_sections(stmt.body, core, owns_block || section != nullptr);
    if (section != nullptr) {
      std::move(stmt.body.begin(), stmt.body.end(), std::back_inserter(kept));
    } else if (!had_body || !stmt.body.empty()) {
      kept.push_back(std::move(stmt));
    }
  }
  block = std::move(kept);
}

}  // namespace

const configs::CoreKind& cores_for(ir::Core core, const configs::Chip& chip) {
  return core == ir::Core::Cube ? chip.cube_cores() : chip.vector_cores();
}

void select_core(ir::Kernel& kernel, const configs::CoreKind& core) {
  bool is_mixed = false;
  ir::walk(kernel.body, [&](const ir::Stmt& stmt) { is_mixed |= stmt.as<ir::On>() != nullptr; });
  if (!is_mixed) return;
  keep_sections(kernel.body, core, serves(core, kernel.core));
  if (!serves(core, kernel.core))
    kernel.core = core.has(Pipe::M) ? ir::Core::Cube : ir::Core::Vector;
  std::erase_if(kernel.buffers, [&](const ir::Buffer& buffer) { return !core.has(buffer.space); });
}

}  // namespace aicsim::kernels::passes
