#include "sim/platform_chip.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "memory/outside_memory.h"
#include "sim/chip_module.h"

namespace aicsim::sim {

struct PlatformChip::Parts {
  Parts(const configs::Chip& description, const PlatformOptions& options)
      : chip("chip", description, std::max<Cycle>(options.quantum, 1), ChipModule::Memory::Outside),
        outside("outside", chip.global_memory(), options.use_dmi) {
    chip.l2().memory.bind(outside.l2);
  }

  void refuse_if_busy() const {
    if (chip.is_busy()) throw InputError("tensors cannot be mapped or unmapped during a launch");
  }

  LaunchResult run_to_end() {
    outside.acquire();
    chip.submit(launch);
    chip.resume(std::nullopt);
    sc_core::wait(chip.paused());
    LaunchResult result = chip.take_ended().value().result;
    outside.write_back();
    return result;
  }

  // Not on the caller's stack, since the simulation may be stopped in the middle of a launch.
  std::unique_ptr<isa::Kernel> kernel;
  Launch launch;
  ChipModule chip;
  aicsim::memory::OutsideMemory outside;
  sc_core::sc_mutex turn{"turn"};
};

PlatformChip::PlatformChip(const sc_core::sc_module_name& name, const configs::Chip& chip,
                           const PlatformOptions& options)
    : sc_module(name), memory("memory"), parts_(std::make_unique<Parts>(chip, options)) {
  parts_->outside.bus.bind(memory);
}

PlatformChip::~PlatformChip() = default;

uint64_t PlatformChip::map(const std::string& name, uint64_t bus_address, uint64_t bytes) {
  parts_->refuse_if_busy();
  return parts_->outside.map(name, bus_address, bytes);
}

void PlatformChip::unmap(uint64_t address) {
  parts_->refuse_if_busy();
  parts_->chip.l2().invalidate(address, parts_->outside.unmap(address));
}

PlatformResult PlatformChip::run(const PlatformLaunch& launch) {
  const std::lock_guard my_turn(parts_->turn);
  // The launch of a caller that was killed goes on.
  if (parts_->chip.is_busy()) throw InputError("the chip is still in an earlier caller's launch");
  parts_->kernel = isa::interpret(launch.program, launch.partner);
  parts_->launch = {.kernel = parts_->kernel.get(),
                    .blocks = launch.blocks,
                    .arguments = launch.arguments,
                    .second_thread = false,  // the platform's processes share the bytes
                    .max_cycles = launch.max_cycles,
                    .checks = {.poison_buffers = true}};
  try {
    LaunchResult result = parts_->run_to_end();
    parts_->outside.release();
    return {result.completed, result.cycles, result.instructions, std::move(result.findings)};
  } catch (const sc_core::sc_unwind_exception&) {
    throw;
  } catch (...) {
    parts_->outside.release();
    throw;
  }
}

void PlatformChip::flush_l2() { parts_->chip.l2().flush(); }

}  // namespace aicsim::sim
