// An operator's AI CPU kernel as a task of the runtime.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/runtime/runtime.h"
#include "kernels/ops/operator.h"

namespace aicsim::host {

struct PlacedTensor {
  kernels::TensorDesc desc;
  uint64_t address = 0;
};

// A result whose size depends on values has not the size that was planned for.
class WrongSize : public InputError {
 public:
  using InputError::InputError;
};

// The operator, the call and the device must outlive the task, whose `run` throws InputError. A
// timing-only task computes nothing.
CpuTask make_cpu_task(const kernels::Operator& op, const kernels::OpCall& call,
                      std::map<std::string, uint64_t> inputs, std::vector<PlacedTensor> outputs,
                      sim::Device& device, bool timing_only);

}  // namespace aicsim::host
