#pragma once

#include <exception>
#include <list>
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
  // Without its own HBM, the owner must bind `l2().memory`.
  enum class Memory : uint8_t { OwnHbm, Outside };

  ChipModule(const sc_core::sc_module_name& name, configs::Chip description, Cycle quantum,
             Memory behind_l2 = Memory::OwnHbm);

  const configs::Chip& description() const { return description_; }
  memory::GlobalMemory& global_memory() { return global_memory_; }
  memory::L2& l2() { return l2_; }

  Cycle now() const { return clock_.cycle_after(sc_core::SC_ZERO_TIME); }
  bool is_busy() const { return !running_.empty(); }

  // Gives a launch its cores, unless too few are free. It must outlive its run. Throws InputError
  // if the chip cannot run it.
  bool submit(const Launch& launch);
  // Runs until a launch ends, or else until that cycle, and then notifies `paused`.
  void resume(std::optional<Cycle> until);
  const sc_core::sc_event& paused() const { return paused_; }
  // After that. Throws whatever a launch threw, and all are then abandoned.
  std::optional<Device::Ended> take_ended();
  void abandon();

 private:
  // The cores are wired to one set of counters and of cross-core flags, which holds those of the
  // launch whose turn it is. The others' are kept here.
  struct Running {
    const Launch* launch = nullptr;
    traces::MemoryCounters traffic;
    cores::CrossCoreFlags cross_core;
    std::unique_ptr<TaskScheduler> scheduler;
  };

  Running* user_of(int core);
  std::optional<cores::Crew> find_free(cores::Crew all, uint32_t blocks);
  void switch_to(Running* next);
  // Returns the cycle of the next turn, or of the end of a launch.
  Cycle run_turns(Cycle until);
  void add_cores(const configs::CoreKind& kind, std::byte*& storage);
  void run();

  const configs::Chip description_;
  const Cycle quantum_;
  memory::Clock clock_;
  traces::MemoryCounters traffic_;
  memory::GlobalMemory global_memory_;
  std::optional<memory::Hbm> hbm_;
  memory::L2 l2_;
  memory::Mapping buffers_;  // of all the cores
  cores::Sequencer sequencer_;
  cores::CrossCoreFlags cross_core_;
  std::vector<std::unique_ptr<cores::VectorCosts>> vector_costs_;
  std::vector<std::unique_ptr<cores::Repertoire>> repertoires_;
  std::vector<std::unique_ptr<memory::SocketPort>> ports_;
  std::vector<std::unique_ptr<cores::Core>> cores_;

  std::list<Running> running_;
  Running* current_ = nullptr;
  Cycle pause_at_ = cores::kNever;
  std::exception_ptr exception_;  // must not pass through SystemC's kernel
  sc_core::sc_event wake_;
  sc_core::sc_event paused_;
};

}  // namespace aicsim::sim
