#pragma once

#include <optional>
#include <vector>

#include "host/runs/device_tensors.h"
#include "host/runs/run.h"
#include "host/runs/slices.h"

namespace aicsim::host {

// The inputs of a job's operator as they were loaded, if it has a reference.
class OriginalInputs {
 public:
  // Before any launch. It copies those that a kernel may write over.
  OriginalInputs(const Job& job, const Plan& plan, const DeviceTensors& tensors);

  const TensorView& operator[](size_t input) const { return views_[input]; }

 private:
  std::vector<TensorView> views_;
  std::vector<std::vector<std::byte>> copies_;
};

// With what the job says that it should be, in a file or in memory; nothing if it does not say.
std::optional<Comparison> compare_with_expected(const Job& job, const JobOutput& output,
                                                const TensorView& got,
                                                std::optional<double> tolerance);

// Compares each output with its `expect` file or, failing that, with the operator's reference.
void compare_outputs(const Job& job, const OriginalInputs& inputs, std::vector<RunOutput>& outputs,
                     int64_t slice_elements = Slices::kUsualElements);

}  // namespace aicsim::host
