#include "kernels/schedule/auto_schedule.h"

#include <fmt/format.h>

#include "kernels/schedule/cube/cube_schedule.h"

namespace aicsim::kernels::schedule {
namespace {

bool add_kernel(Schedule& schedule, const std::vector<Output>& outputs,
                const Materialized& materialized) {
  const auto flow = build_dataflow(outputs, materialized);
  if (flow) schedule.kernels.push_back(simplify(*flow));
  return flow.has_value();
}

// With every earlier reduction materialized, a single output always has a domain.
void add_kernel_for_one(Schedule& schedule, const Output& output,
                        const Materialized& materialized) {
  if (!add_kernel(schedule, {output}, materialized)) {
    throw std::logic_error("the scheduler found no domain for " + output.name);
  }
}

}  // namespace

Schedule auto_schedule(const std::vector<Output>& outputs) {
  if (outputs.empty()) throw InputError("a computation needs at least one output");
  if (cube::has_product(outputs)) return {.for_cube = outputs};
  Schedule schedule;
  Materialized materialized;
  if (add_kernel(schedule, outputs, materialized)) return schedule;

  for (const dsl::Tensor& reduction : find_reductions(outputs)) {
    const std::string name = fmt::format("reduction_{}", materialized.size());
    add_kernel_for_one(schedule, {name, reduction}, materialized);
    schedule.workspaces.push_back({name, TensorDesc{reduction.dtype(), reduction.shape()}.bytes()});
    materialized[&reduction.node()] = name;
    if (add_kernel(schedule, outputs, materialized)) return schedule;
  }
  for (const Output& output : outputs) add_kernel_for_one(schedule, output, materialized);
  return schedule;
}

}  // namespace aicsim::kernels::schedule
