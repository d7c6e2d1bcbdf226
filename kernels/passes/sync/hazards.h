// Which pipes' work in one statement conflicts with which in another.
#pragma once

#include <string>
#include <vector>

#include "kernels/ir/kernel.h"
#include "kernels/passes/sync/plan.h"

namespace aicsim::kernels::passes {

struct Touch {
  const ir::Buffer* buffer = nullptr;
  Pipe pipe = Pipe::S;
  bool writes = false;
  bool has_unit_flag = false;

  bool operator==(const Touch&) const = default;
};

// Of the instructions in and under a statement.
std::vector<Touch> find_touches(const ir::Stmt& stmt, const ir::Kernel& kernel);

// `rotating` names the loop whose buffers the two statements use different slots of, if any.
PipePairs find_hazards(const std::vector<Touch>& earlier, const std::vector<Touch>& later,
                       const std::string* rotating);

// Hazards leave out one mad against another. This is whether the call is a mad that needs a
// barrier.
ir::Expr needs_cube_barrier(const ir::Call& call);

}  // namespace aicsim::kernels::passes
