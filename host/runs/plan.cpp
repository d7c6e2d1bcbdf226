#include "host/runs/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/results/roofline.h"
#include "isa/instruction_source.h"
#include "isa/support/limits.h"
#include "isa/support/names.h"
#include "kernels/ops/choice.h"

namespace aicsim::host {

namespace {

Plan compile_plan(const Job& job, const kernels::IrObserver& observer) {
  constexpr const char* kOnCpu = "ai_cpu";
  if (job.op->ai_cpu && equal_ignoring_case(job.algorithm, kOnCpu)) {
    return {.algorithm = kOnCpu, .why_ai_cpu = "the job asks"};
  }
  if (const auto reason = why_not_ai_core(*job.op, job.call); reason && job.op->ai_cpu) {
    if (!equal_ignoring_case(job.algorithm, "auto")) job.fail_at("algorithm", *reason);
    if (!job.tiling.empty()) job.fail_at("tiling", "the AI CPU has no knobs, and " + *reason);
    return {.algorithm = kOnCpu, .why_ai_cpu = reason};
  }
  try {
    auto [algorithm, compiled] = kernels::compile_within(*job.op, job.call, job.chip, job.algorithm,
                                                         job.tiling, job.workspace_limit, observer);
    Plan plan{{}, std::move(compiled.workspaces), algorithm->name, std::move(compiled.tiling)};
    for (kernels::CompiledLaunch& launch : compiled.launches) {
      plan.launches.push_back({std::move(launch.program),
                               launch.blocks,
                               {launch.arguments.begin(), launch.arguments.end()},
                               std::move(launch.partner),
                               std::move(launch.native)});
    }
    return plan;
  } catch (const kernels::KeyError& error) {
    job.fail_at(error.key(), error.cause());
  }
}

void check_chip_runs(const Job& job, const isa::Program& program) {
  try {
    job.chip.check_runs(program);
  } catch (const InputError& error) {
    if (job.has_own_kernel() && !error.place().file.empty()) throw;
    job.fail_at(job.has_own_kernel() ? "kernel" : "op", error.cause());
  }
}

}  // namespace

Plan make_plan(const Job& job, const kernels::IrObserver& observer) {
  if (job.network) job.fail_at("", "this needs an operator or a kernel, and the job has a network");
  Plan plan =
      job.has_own_kernel() ? Plan{job.launches, job.workspaces} : compile_plan(job, observer);
  for (const KernelLaunch& launch : plan.launches) {
    if (launch.native) continue;  // its instructions are checked as they come
    check_chip_runs(job, launch.program);
    if (launch.partner) check_chip_runs(job, *launch.partner);
  }
  return plan;
}

void check_cycles(const kernels::Operator& op, const kernels::OpCall& call,
                  const configs::Chip& chip) {
  const double on_one_core = least_cube_cycles(op, call, chip);
  const double cycles = on_one_core == 0 ? 0 : on_one_core / chip.cube_cores().count;
  if (limits::kCycles.allows(cycles)) return;
  throw InputError(fmt::format("{} needs {:.2g} cycles or more: {}; --max-cycles runs its start",
                               op.name, cycles, limits::kCycles.refusal()));
}

bool Plan::has_native_kernel() const {
  return std::ranges::any_of(launches,
                             [](const KernelLaunch& launch) { return launch.native != nullptr; });
}

bool is_hand_written(const Job& job, const Plan& plan) {
  return job.has_own_kernel() || plan.has_native_kernel();
}

bool may_overwrite(const Job& job, const Plan& plan, const JobInput& input) {
  return is_hand_written(job, plan) ||
         std::ranges::count(job.outputs, input.name, &JobOutput::name) > 0;
}

std::shared_ptr<const isa::Kernel> make_kernel(const KernelLaunch& launch) {
  if (launch.native) return launch.native;
  return isa::interpret(launch.program, launch.partner);
}

}  // namespace aicsim::host
