#include <algorithm>
#include <iterator>

#include "kernels/passes/passes.h"

namespace aicsim::kernels::passes {
namespace {

bool serves(const configs::CoreKind& kind, ir::Core core) {
  return kind.has(core == ir::Core::Cube ? Pipe::M : Pipe::V);
}

void keep_sections(ir::Block& block, const configs::CoreKind& core) {
  ir::Block kept;
  for (ir::Stmt& stmt : block) {
    const bool had_body = !stmt.body.empty();
    keep_sections(stmt.body, core);
    if (const auto* section = stmt.as<ir::On>()) {
      if (!serves(core, section->core)) continue;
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
  keep_sections(kernel.body, core);
  std::erase_if(kernel.buffers, [&](const ir::Buffer& buffer) { return !core.has(buffer.space); });
}

}  // namespace aicsim::kernels::passes
