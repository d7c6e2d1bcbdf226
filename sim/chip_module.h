#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <systemc>
#include <vector>

#include "configs/chip.h"
#include "cores/core.h"
#include "cores/cross_core_flags.h"
#include "cores/repertoire.h"
#include "cores/vector_costs.h"
#include "memory/hbm.h"
#include "memory/l2.h"
#include "memory/socket_port.h"
#include "sim/task_scheduler.h"

namespace aicsim::sim {

// The whole chip as a plain module, which never starts or stops the simulation. It has one process,
// a method, and runs up to `quantum` cycles ahead of SystemC's time.
class ChipModule final : public sc_core::sc_module {
 public:
  ChipModule(const sc_core::sc_module_name& name, configs::Chip description, Cycle quantum);

  const configs::Chip& description() const { return description_; }
  memory::GlobalMemory& global_memory() { return global_memory_; }
  memory::L2& l2() { return l2_; }

  // Starts a launch, which must outlive its run. Throws InputError if the chip cannot run it.
  void submit(const Launch& launch);
  // Notified at the time when the launch ends.
  const sc_core::sc_event& launch_ended() const { return launch_ended_; }
  // After that. Throws whatever the launch threw.
  LaunchResult take_result();

 private:
  void add_cores(const configs::CoreKind& kind, std::byte*& storage);
  void run();

  const configs::Chip description_;
  const Cycle quantum_;
  memory::Clock clock_;
  traces::MemoryCounters traffic_;
  memory::GlobalMemory global_memory_;
  memory::Hbm hbm_;
  memory::L2 l2_;
  memory::Mapping buffers_;  // of all the cores
  cores::Sequencer sequencer_;
  cores::CrossCoreFlags cross_core_;
  std::vector<std::unique_ptr<cores::VectorCosts>> vector_costs_;
  std::vector<std::unique_ptr<cores::Repertoire>> repertoires_;
  std::vector<std::unique_ptr<memory::SocketPort>> ports_;
  std::vector<std::unique_ptr<cores::Core>> cores_;

  std::optional<TaskScheduler> scheduler_;
  std::exception_ptr exception_;  // must not pass through SystemC's kernel
  sc_core::sc_event wake_;
  sc_core::sc_event launch_ended_;
};

}  // namespace aicsim::sim
