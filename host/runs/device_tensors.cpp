#include "host/runs/device_tensors.h"

#include <algorithm>

#include "host/runs/host_memory.h"
#include "host/tensors/convert.h"

namespace aicsim::host {

DeviceTensors::DeviceTensors(const Job& job, const Plan& plan, bool timing_only,
                             sim::Device& device)
    : job_(job), plan_(plan), timing_only_(timing_only), device_(device) {
  // By name, since addresses affect cycles and the order of a job's keys should not.
  std::map<std::string, std::pair<std::string, int64_t>> wanted;
  for (const JobOutput& output : job.outputs)
    wanted[output.name] = {"outputs", output.desc.bytes()};
  for (const JobInput& input : job.inputs) wanted[input.name] = {"inputs", input.desc.bytes()};
  for (const kernels::Workspace& workspace : plan.workspaces)
    wanted[workspace.name] = {"workspaces", workspace.bytes};
  for (const auto& [name, request] : wanted) allocate(request.first, name, request.second);
}

void DeviceTensors::allocate(const std::string& section, const std::string& name, int64_t bytes) {
  try {
    tensors_[name].address = device_.allocate(bytes, name);
    total_bytes_ += bytes;
    if (job_.warm_l2 && !timing_only_) writable(name);  // for restore()
  } catch (const InputError& error) {
    job_.fail_at(section + "." + name, error.cause());
  }
}

std::span<std::byte> DeviceTensors::writable(const std::string& name) {
  Allocation& tensor = tensors_.at(name);
  if (tensor.writable.empty()) tensor.writable = device_.bytes_to_write(tensor.address);
  return tensor.writable;
}

TensorView DeviceTensors::view(const std::string& name, const TensorDesc& desc) const {
  return {desc, device_.bytes_to_read(address_of(name))};
}

void DeviceTensors::load_workspaces() {
  for (const kernels::Workspace& workspace : plan_.workspaces) {
    if (!workspace.initial.empty())
      std::ranges::copy(workspace.initial, writable(workspace.name).begin());
  }
}

// Clearing pages takes as long as filling them, and two threads that fault on one both clear it.
void DeviceTensors::prefault_tensors() const {
  std::vector<std::span<const std::byte>> tensors;
  const auto add = [&](const std::string& name) {
    tensors.push_back(device_.bytes_to_read(address_of(name)));
  };
  for (const JobOutput& output : job_.outputs) add(output.name);
  for (const JobInput& input : job_.inputs) add(input.name);
  prefault(tensors);
}

void DeviceTensors::load_input(const JobInput& input) {
  constexpr int64_t kSmallInputBytes = int64_t{1} << 20;
  const bool holds_indices = job_.op != nullptr && job_.op->find_input(input.name)->indexed_entries;
  const bool is_small = input.desc.bytes() <= kSmallInputBytes;
  if (const auto* file = std::get_if<TensorFile>(&input.source)) {
    if (timing_only_ && !holds_indices && !is_small && !is_hand_written(job_, plan_)) return;
    try {
      file->read_into(input.desc.dtype, writable(input.name));
    } catch (const InputError& error) {
      job_.fail_at("inputs." + input.name, error.cause());
    }
  } else if (const auto* bytes = std::get_if<std::vector<std::byte>>(&input.source)) {
    std::ranges::copy(*bytes, writable(input.name).begin());
  } else if (!timing_only_ || holds_indices || (is_hand_written(job_, plan_) && is_small)) {
    fill_tensor(std::get<Fill>(input.source), job_.seed, input.name, input.desc.dtype,
                writable(input.name));
  }
  if (!holds_indices) return;
  try {
    kernels::check_indices(*job_.op, job_.call, input.name, widen(view(input.name, input.desc)));
  } catch (const kernels::KeyError& error) {
    job_.fail_at(error.key(), error.cause());
  }
}

void DeviceTensors::load_inputs() {
  if (!timing_only_) prefault_tensors();
  load_workspaces();
  for (const JobInput& input : job_.inputs) load_input(input);
}

void DeviceTensors::fill_others_with_junk() {
  constexpr std::byte kJunk{0x7E};  // NaN in float16, and huge in every other type
  for (const auto& [name, tensor] : tensors_) {
    if (job_.find_input(name) == nullptr) std::ranges::fill(writable(name), kJunk);
  }
  load_workspaces();
}

void DeviceTensors::restore() {
  for (const JobInput& input : job_.inputs) {
    if (may_overwrite(job_, plan_, input)) load_input(input);
  }
  for (const auto& [name, tensor] : tensors_) {
    if (job_.find_input(name) == nullptr) std::ranges::fill(tensor.writable, std::byte{0});
  }
  load_workspaces();
}

}  // namespace aicsim::host
