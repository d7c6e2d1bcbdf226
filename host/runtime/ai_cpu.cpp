#include "host/runtime/ai_cpu.h"

#include <fmt/format.h>

#include <utility>

#include "host/tensors/convert.h"

namespace aicsim::host {
namespace {

void store_result(const std::string& name, const kernels::WideTensor& result,
                  const PlacedTensor& output, sim::Device& device) {
  const TensorDesc& desc = output.desc;
  const size_t count = is_float(desc.dtype) ? result.reals.size() : result.integers.size();
  if (std::cmp_not_equal(count, desc.elements())) {
    throw WrongSize(fmt::format("its output '{}' has {} elements, but {} was planned for", name,
                                count, describe(desc)));
  }
  std::byte* to = device.bytes_to_write(output.address, desc.bytes()).data();
  if (is_float(desc.dtype)) {
    narrow(desc.dtype, result.reals, to);
  } else {
    narrow(desc.dtype, result.integers, to);
  }
}

}  // namespace

CpuTask make_cpu_task(const kernels::Operator& op, const kernels::OpCall& call,
                      std::map<std::string, uint64_t> inputs, std::vector<PlacedTensor> outputs,
                      sim::Device& device, bool timing_only) {
  const kernels::CpuKernel& kernel = op.ai_cpu.value();
  CpuTask task;
  const auto count = [&](const TensorDesc& desc) {
    task.operations += desc.elements();
    task.bytes += desc.bytes();
  };
  for (const auto& [name, desc] : call.inputs) count(desc);
  for (const PlacedTensor& output : outputs) count(output.desc);
  if (kernel.operations) task.operations = kernel.operations(call);

  task.run = [&op, &kernel, &call, &device, timing_only, inputs = std::move(inputs),
              outputs = std::move(outputs)] {
    if (timing_only) {
      for (const PlacedTensor& y : outputs) device.skip_write(y.address, y.desc.bytes());
      return;
    }
    kernels::WideTensors values;
    for (const auto& [name, desc] : call.inputs) {
      values[name] = widen({desc, device.bytes_to_read(inputs.at(name), desc.bytes())});
      check_indices(op, call, name, values[name]);
    }
    const std::vector<kernels::WideTensor> results = kernel.run(call, values);
    for (size_t i = 0; i < outputs.size(); ++i) {
      store_result(op.output_name(i), results.at(i), outputs[i], device);
    }
  };
  return task;
}

}  // namespace aicsim::host
