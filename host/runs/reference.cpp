#include "host/runs/reference.h"

#include "host/tensors/convert.h"

namespace aicsim::host {
namespace {

kernels::WideTensor read_expected(const Job& job, const std::string& name, const TensorFile& file) {
  std::vector<std::byte> bytes(file.desc().bytes());
  try {
    file.read_into(file.desc().dtype, bytes);
  } catch (const InputError& error) {
    job.fail_at("outputs." + name + ".expect", error.cause());
  }
  return widen({file.desc(), bytes});
}

}  // namespace

kernels::WideTensors widen_inputs(const Job& job, const DeviceTensors& tensors) {
  kernels::WideTensors wide;
  if (job.op == nullptr || !job.op->reference) return wide;
  for (const JobInput& input : job.inputs)
    wide[input.name] = widen(tensors.view(input.name, input.desc));
  return wide;
}

std::shared_ptr<const kernels::WideTensor> expected_values(const Job& job,
                                                           const JobOutput& output) {
  if (!output.expect) return output.expected;
  return std::make_shared<const kernels::WideTensor>(
      read_expected(job, output.name, *output.expect));
}

void compare_outputs(const Job& job, const kernels::WideTensors& inputs,
                     std::vector<RunOutput>& outputs) {
  std::vector<kernels::WideTensor> reference;
  if (job.op != nullptr && job.op->reference) reference = job.op->reference(job.call, inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    RunOutput& output = outputs[i];
    if (const auto expected = expected_values(job, job.outputs[i])) {
      output.comparison = compare(output.tensor, *expected, job.tolerance);
    } else if (!reference.empty()) {  // an operator may have none for this call
      output.comparison = compare(output.tensor, reference.at(i), job.tolerance);
    }
  }
}

}  // namespace aicsim::host
