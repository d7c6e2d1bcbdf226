// The one door to the simulated chip. Nothing here needs SystemC's headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "configs/chip.h"
#include "isa/instruction_source.h"
#include "sim/checks.h"
#include "traces/counters.h"
#include "traces/finding.h"
#include "traces/record.h"

namespace aicsim::sim {

struct Progress {
  Cycle cycles = 0;
  uint64_t instructions = 0;
  uint64_t gm_bytes = 0;
  uint32_t blocks_done = 0;
};

struct Launch {
  const isa::Kernel* kernel = nullptr;
  uint32_t blocks = 1;
  std::vector<uint64_t> arguments;
  bool timing_only = false;
  bool second_thread = true;  // may compute values; the results are the same without it
  std::optional<Cycle> max_cycles;
  std::vector<traces::Listener*> listeners;
  Checks checks;
  // Called every few milliseconds of host time. Returning false abandons the launch.
  std::function<bool(const Progress&)> on_progress;
};

struct LaunchResult {
  Cycle cycles = 0;  // from the launch to the end of the task, or to the error that stopped it
  uint64_t instructions = 0;
  bool completed = false;
  traces::Counters counters;
  std::vector<traces::Finding> findings;
  // It loaded bytes of a tensor that nothing had written. Whether that matters takes a ValueProbe.
  bool loaded_unwritten = false;
  bool read_unwritten_buffer = false;  // the same of a core's buffer; needs Checks::audit
};

// Elaborates a chip once and serves any number of launches, also after one that failed. L2 keeps
// its contents between them. Several devices may exist, but only on one thread.
class Device {
 public:
  explicit Device(const configs::Chip& chip);
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  const configs::Chip& chip() const;

  // Zeroed global memory, which costs the host nothing until it is touched. A kernel that strays
  // outside every allocation is out of bounds. Throws InputError when the chip's memory is full.
  uint64_t allocate(uint64_t bytes, const std::string& name);
  void release(uint64_t address);
  void rename(uint64_t address, const std::string& name);  // as findings call it

  // An allocation's own bytes, not a copy. What the host writes is in HBM, not in L2, and stays
  // known to a timing-only launch until a kernel writes to that allocation.
  std::span<std::byte> bytes_to_write(uint64_t address);
  std::span<const std::byte> bytes_to_read(uint64_t address) const;
  // The same for a range anywhere in an allocation. They throw InputError if it is in none.
  std::span<std::byte> bytes_to_write(uint64_t address, uint64_t bytes);
  std::span<const std::byte> bytes_to_read(uint64_t address, uint64_t bytes) const;
  // A write whose values a timing-only run does not have.
  void skip_write(uint64_t address, uint64_t bytes);

  // Empties L2, at no simulated cost.
  void flush_l2();

  // A fault in the kernel is a finding. Throws InputError if the chip cannot run the kernel, or if
  // a timing-only launch comes to depend on a value.
  LaunchResult run(const Launch& launch);

  // The same in steps, so that launches can run together on different cores, sharing L2 and HBM.
  // Races between them are not looked for.

  struct Ended {
    const Launch* launch = nullptr;
    LaunchResult result;
  };
  Cycle now() const;
  // Starts it now, unless too few cores are free. It must outlive its run.
  bool try_start(const Launch& launch);
  // Runs until a launch ends, or else until that cycle. If it throws, every launch is abandoned.
  std::optional<Ended> advance(std::optional<Cycle> until);
  void abandon();  // every launch that has started

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace aicsim::sim
