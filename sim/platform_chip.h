// Public header: see "What stays compatible" in docs/architecture.md.
//
// The chip as a module of your own SystemC platform, with your memory behind its L2. Link with
// aicsim::systemc. docs/platform.md explains it, and sim/examples/ is a whole project.
//
// This also makes public configs::load_chip and isa::assemble.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <systemc>
#include <tlm>
#include <vector>

#include "configs/chip.h"
#include "isa/assembly.h"
#include "isa/support/input_error.h"
#include "traces/finding.h"

namespace aicsim::sim {

struct PlatformOptions {
  Cycle quantum = 1000;  // how far the chip may run ahead of SystemC's time
  bool use_dmi = true;   // where the memory grants it
};

struct PlatformLaunch {
  isa::Program program;
  uint32_t blocks = 1;
  std::vector<uint64_t> arguments = {};      // what `map` returned, and the bits of scalars
  std::optional<isa::Program> partner = {};  // for the vector cores of a mixed kernel
  std::optional<Cycle> max_cycles = {};
};

struct PlatformResult {
  bool completed = false;
  Cycle cycles = 0;
  uint64_t instructions = 0;
  std::vector<traces::Finding> findings;  // a fault in the kernel is one, and is not thrown
};

// It never starts or stops the simulation. Its functions throw InputError.
class PlatformChip final : public sc_core::sc_module {
 public:
  PlatformChip(const sc_core::sc_module_name& name, const configs::Chip& chip,
               const PlatformOptions& options = {});
  ~PlatformChip() override;

  // Lets kernels reach `bytes` at `bus_address` of `memory`, and returns the address by which they
  // do. Findings call the tensor `name`. Neither this nor `unmap` may be called during a launch.
  uint64_t map(const std::string& name, uint64_t bus_address, uint64_t bytes);
  void unmap(uint64_t address);

  // Call it from an SC_THREAD, which waits until the launch ends. Callers take turns.
  PlatformResult run(const PlatformLaunch& launch);

  // L2 keeps its lines from one launch to the next. That changes cycles, and never values.
  void flush_l2();

  // Loosely timed, with the base protocol. The target adds its time to the delay and must not
  // wait(). It needs DMI, or else transport_dbg.
  tlm::tlm_initiator_socket<> memory;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace aicsim::sim
