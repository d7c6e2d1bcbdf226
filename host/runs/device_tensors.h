#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "host/runs/plan.h"
#include "sim/device.h"

namespace aicsim::host {

// A job's tensors in a device's memory, which holds the only copy of each. Throws InputError.
class DeviceTensors {
 public:
  DeviceTensors(const Job& job, const Plan& plan, bool timing_only, sim::Device& device);

  // A timing-only run makes only the values that could steer a kernel: those from files, and the
  // small inputs of the user's own kernels.
  void load_inputs();
  // Shows up a byte that a kernel never writes, or reads before it does.
  void fill_others_with_junk();
  // Undoes what launches did to the values, and leaves L2 as it is.
  void restore();

  int64_t total_bytes() const { return total_bytes_; }
  uint64_t address_of(const std::string& name) const { return tensors_.at(name).address; }
  TensorView view(const std::string& name, const TensorDesc& desc) const;

 private:
  struct Allocation {
    uint64_t address = 0;
    std::span<std::byte> writable;  // kept, since asking the device again would evict it from L2
  };

  void allocate(const std::string& section, const std::string& name, int64_t bytes);
  void load_input(const JobInput& input);
  void load_workspaces();
  void prefault_tensors() const;
  std::span<std::byte> writable(const std::string& name);

  const Job& job_;
  const Plan& plan_;
  bool timing_only_;
  sim::Device& device_;
  std::map<std::string, Allocation> tensors_;
  int64_t total_bytes_ = 0;
};

}  // namespace aicsim::host
