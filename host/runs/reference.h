#pragma once

#include <vector>

#include "host/runs/device_tensors.h"
#include "host/runs/run.h"

namespace aicsim::host {

// The inputs of the job's operator, if it has one. Taken before a kernel can write over them.
kernels::WideTensors widen_inputs(const Job& job, const DeviceTensors& tensors);

// Compares each output with its `expect` file or, failing that, with the operator's reference.
void compare_outputs(const Job& job, const kernels::WideTensors& inputs,
                     std::vector<RunOutput>& outputs);

}  // namespace aicsim::host
