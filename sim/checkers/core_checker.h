#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "cores/observer.h"
#include "sim/checkers/buffer_checker.h"
#include "sim/checkers/global_history.h"
#include "sim/checkers/pipe_order.h"

namespace aicsim::sim {

// Follows the order of one core's work, and hands its accesses to the checkers of its buffers and
// of global memory.
class CoreChecker final : public cores::CoreObserver {
 public:
  // What the cores of a launch share.
  struct Common {
    std::deque<Agent>& agents;
    GlobalHistory& global;
    SyncAudit* audit;
    Trails* trails;
    const std::vector<uint64_t>& constant_tensors;
  };

  CoreChecker(cores::Context& core, const Common& common);

  void begin_block();
  void end_launch() { buffers_.end_block(); }

  void on_dispatch(const cores::Slot& slot, Pipe pipe) override;
  void on_access(const cores::Slot& slot, Pipe pipe, const isa::Footprint& footprint,
                 const memory::Allocation* tensor) override;
  void on_control(const cores::Slot& slot, Pipe pipe) override;

  // What its oldest cross-core signal with this message tells; and what a later wait will hear.
  Knowledge take_signal(isa::CrossCoreMessage message);
  void deliver(isa::CrossCoreMessage message, const Knowledge& news);

  // In a buffer. Known only with an audit.
  bool has_read_unwritten() const { return buffers_.has_read_unwritten(); }

 private:
  // One pipe's loads from one tensor, or its stores, for the audit.
  struct Traffic {
    const memory::Allocation* tensor;
    ByteRange range;
    Toucher latest;
  };
  // The scalar unit spins if it looks at memory between two loads of the same bytes of GM, and
  // the core does nothing else there.
  struct LastLoad {
    uint32_t pc = UINT32_MAX;
    const memory::Allocation* tensor = nullptr;
    Region region;
    bool is_looked_at = false;
    uint64_t stores_seen = 0;
    uint64_t first_base = 0;  // of the loads in a row by this instruction
    bool is_cleaned = false;  // a dcci has followed it
  };

  void log_global(const cores::Slot& slot, Toucher toucher, const isa::Access& access,
                  const memory::Allocation& tensor);
  void note_load(const isa::Instruction& load, const Region& region,
                 const memory::Allocation& tensor);
  void look_at_last_load();
  void audit_global(const Toucher& toucher, ByteRange bytes, const memory::Allocation& tensor);
  void warn_of_flag(const cores::Slot& set, Pipe pipe);
  void signal(const isa::Instruction& instruction, Pipe pipe);
  void hear(const Knowledge& news);
  SyncAudit::Site site_of(const cores::Slot& slot, Pipe pipe);
  SyncAudit::Site audit(const cores::Slot& slot, Pipe pipe);

  cores::Context& core_;
  Common common_;
  AgentId agent_ = 0;
  PipeOrder order_;
  BufferChecker buffers_;
  LastLoad last_load_;
  std::vector<Traffic> traffic_;
  std::map<isa::CrossCoreMessage, std::deque<Knowledge>> sent_;
  std::map<int64_t, std::deque<Knowledge>> received_;  // by flag
};

}  // namespace aicsim::sim
