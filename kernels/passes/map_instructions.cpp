#include <utility>

#include "kernels/passes/mapping/mapper.h"
#include "kernels/passes/passes.h"

namespace aicsim::kernels::passes {
namespace {

ir::Block map_block(Mapper& mapper, const ir::Block& block) {
  ir::Builder& builder = mapper.builder();
  return builder.collect([&] {
    for (const ir::Stmt& stmt : block) {
      builder.set_source(stmt.source);
      if (const auto* tile = stmt.as<ir::TileOp>()) {
        mapper.map({tile->op, tile->mode, tile->literal}, to_strided_loop(*tile, builder.kernel()));
        continue;
      }
      const size_t buffers = builder.kernel().buffers.size();
      ir::Block body = map_block(mapper, stmt.body);
      // Steps that hand on their results in scratch buffers are no longer independent.
      if (stmt.as<ir::Independent>() == nullptr || builder.kernel().buffers.size() == buffers) {
        builder.append(stmt.node, std::move(body));
        continue;
      }
      for (ir::Stmt& step : body) {
        builder.set_source(step.source);
        builder.append(std::move(step.node), std::move(step.body));
      }
    }
  });
}

}  // namespace

void map_instructions(ir::Kernel& kernel, const configs::CoreKind& core) {
  ir::Builder builder(kernel);
  Mapper mapper(builder, core);
  kernel.body = map_block(mapper, kernel.body);
}

}  // namespace aicsim::kernels::passes
