// Plans a whole kernel. It works from the innermost blocks out. To the block around it, a loop or a
// branch is one statement with all of its accesses, so every set runs exactly as often as its wait,
// whatever the counts.
//
// A loop with a counter is planned as if all of its runs were one long run. It then keeps its own
// runs in order, and the loops around it need not drain its pipes in between.
//
// In a loop, a branch that uses several pipes is planned as if it were always taken, so that its
// statements overlap with other iterations'. When it is not taken, its flags run without them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "configs/chip.h"
#include "kernels/passes/sync/hazards.h"

namespace aicsim::kernels::passes {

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

// The result points into the kernel.
SyncNode plan_nest(const ir::Kernel& kernel, const configs::CoreKind& core);

}  // namespace aicsim::kernels::passes
