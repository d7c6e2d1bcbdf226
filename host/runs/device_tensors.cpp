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

// Making the inputs leaves a processor idle, and clearing the outputs' pages can take it meanwhile.
std::jthread DeviceTensors::prefault_outputs() const {
  constexpr int64_t kFewestBytes = int64_t{1} << 20;
  std::vector<std::span<const std::byte>> outputs;
  for (const JobOutput& output : job_.outputs) {
    if (timing_only_ || output.desc.bytes() < kFewestBytes || job_.find_input(output.name))
      continue;
    outputs.push_back(device_.bytes_to_read(address_of(output.name)));
  }
  if (outputs.empty()) return {};
  return std::jthread([outputs] { std::ranges::for_each(outputs, prefault); });
}

void DeviceTensors::load_inputs() {
  constexpr int64_t kSmallInputBytes = int64_t{1} << 20;
  const std::jthread preparing = prefault_outputs();
  load_workspaces();
  for (const JobInput& input : job_.inputs) {
    const bool holds_indices =
        job_.op != nullptr && job_.op->find_input(input.name)->indexed_entries;
    if (const auto* file = std::get_if<TensorFile>(&input.source)) {
      try {
        file->read_into(input.desc.dtype, writable(input.name));
      } catch (const InputError& error) {
        job_.fail_at("inputs." + input.name, error.cause());
      }
    } else if (const auto* bytes = std::get_if<std::vector<std::byte>>(&input.source)) {
      std::ranges::copy(*bytes, writable(input.name).begin());
    } else if (!timing_only_ || holds_indices ||
               (is_hand_written() && input.desc.bytes() <= kSmallInputBytes)) {
      fill_tensor(std::get<Fill>(input.source), job_.seed, input.name, input.desc.dtype,
                  writable(input.name));
    }
    if (!holds_indices) continue;
    try {
      kernels::check_indices(*job_.op, job_.call, input.name, widen(view(input.name, input.desc)));
    } catch (const kernels::KeyError& error) {
      job_.fail_at(error.key(), error.cause());
    }
  }
}

void DeviceTensors::fill_others_with_junk() {
  constexpr std::byte kJunk{0x7E};  // NaN in float16, and huge in every other type
  for (const auto& [name, tensor] : tensors_) {
    if (job_.find_input(name) == nullptr) std::ranges::fill(writable(name), kJunk);
  }
  load_workspaces();
}

void DeviceTensors::restore() {
  const bool updates_an_input = std::ranges::any_of(job_.outputs, [&](const JobOutput& output) {
    return job_.find_input(output.name) != nullptr;
  });
  if (is_hand_written() || updates_an_input) load_inputs();
  if (timing_only_) return;
  for (const auto& [name, tensor] : tensors_) {
    if (job_.find_input(name) == nullptr) std::ranges::fill(tensor.writable, std::byte{0});
  }
  load_workspaces();
}

}  // namespace aicsim::host
