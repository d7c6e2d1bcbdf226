#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/dsl/dsl.h"
#include "kernels/ops/prototype.h"
#include "kernels/schedule/dataflow.h"

namespace aicsim::kernels::ops {

using Outputs = std::vector<schedule::Output>;

// An algorithm that `auto_schedule` makes from a computation in the DSL.
Algorithm dsl_algorithm(const std::string& kernel_name,
                        const std::function<Outputs(const OpCall&)>& compute);

// The same for steps that must not share a launch. They run in order, and a job's tiling steers
// only the first. So the others have no idle core, which would load what another one stores.
Algorithm dsl_algorithm_in_steps(const std::string& kernel_name,
                                 const std::function<std::vector<Outputs>(const OpCall&)>& compute);

// For a computation that reduces and then uses the results: "resident" loads what it reduces once
// and keeps it in the unified buffer, and "streamed" reads it again for each pass.
std::vector<Algorithm> resident_and_streamed(const std::string& kernel_name,
                                             const std::function<Outputs(const OpCall&)>& compute);

// The placeholder for one of a call's inputs.
dsl::Tensor input_of(const OpCall& call, const std::string& name,
                     const dsl::Where& where = dsl::here());

}  // namespace aicsim::kernels::ops
