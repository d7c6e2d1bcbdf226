// The keys of a job. Its readers take the names that they allow from here.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "configs/form.h"

namespace aicsim::kernels {
struct Operator;
}  // namespace aicsim::kernels

namespace aicsim::configs {
struct Chip;
}  // namespace aicsim::configs

namespace aicsim::host {

namespace graphs {
struct Layer;
}  // namespace graphs

// The maps of a job. Some are the same map in another kind of job, with fewer or other keys.
enum class JobPart : uint8_t {
  OperatorJob,  // with `op` or `kernel`
  ModelJob,
  GraphJob,
  Input,
  RandomModelInput,
  RandomFill,
  Output,
  Workspace,
  AssemblyLaunch,
  AscendCLaunch,
  PythonLaunch,
  Layer,
  Node,
  Range,
};

std::vector<std::string> job_keys(JobPart part);

// Any job.
const configs::Form& job_form();
// What one operator or layer says of a job's keys, on top of that. It leaves the others open.
configs::Form job_form(const kernels::Operator& op, const configs::Chip& chip);
configs::Form job_form(const graphs::Layer& layer);

}  // namespace aicsim::host
