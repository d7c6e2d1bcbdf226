#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/dsl/dsl.h"
#include "kernels/ops/operator.h"
#include "kernels/schedule/dataflow.h"

namespace aicsim::kernels::ops {

using Outputs = std::vector<schedule::Output>;

// An algorithm that `auto_schedule` makes from a computation in the DSL.
Algorithm dsl_algorithm(const std::string& kernel_name,
                        const std::function<Outputs(const OpCall&)>& compute);

// The placeholder for one of a call's inputs.
dsl::Tensor input_of(const OpCall& call, const std::string& name,
                     const dsl::Where& where = dsl::here());

}  // namespace aicsim::kernels::ops
