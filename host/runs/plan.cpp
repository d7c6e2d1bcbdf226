#include "host/runs/plan.h"

#include <utility>

#include "kernels/ops/workspace.h"

namespace aicsim::host {

Plan make_plan(const Job& job, const kernels::IrObserver& observer) {
  if (job.has_own_kernel()) return {job.launches, job.workspaces};
  try {
    auto [algorithm, compiled] = kernels::compile_within(*job.op, job.call, job.chip, job.algorithm,
                                                         job.tiling, job.workspace_limit, observer);
    Plan plan{{}, std::move(compiled.workspaces), algorithm->name, std::move(compiled.tiling)};
    for (kernels::CompiledLaunch& launch : compiled.launches) {
      plan.launches.push_back({std::move(launch.program),
                               launch.blocks,
                               {launch.arguments.begin(), launch.arguments.end()}});
    }
    return plan;
  } catch (const kernels::KeyError& error) {
    job.fail_at(error.key(), error.cause());
  }
}

}  // namespace aicsim::host
