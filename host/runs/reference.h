#pragma once

#include <vector>

#include "host/runs/device_tensors.h"
#include "host/runs/run.h"

namespace aicsim::host {

// The inputs of the job's operator, if it has one. Taken before a kernel can write over them.
kernels::WideTensors widen_inputs(const Job& job, const DeviceTensors& tensors);

// What the job says that it should be, in a file or in memory; null if it does not.
std::shared_ptr<const kernels::WideTensor> expected_values(const Job& job, const JobOutput& output);

// Compares each output with its `expect` file or, failing that, with the operator's reference.
void compare_outputs(const Job& job, const kernels::WideTensors& inputs,
                     std::vector<RunOutput>& outputs);

}  // namespace aicsim::host
