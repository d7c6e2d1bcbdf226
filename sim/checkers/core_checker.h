#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "cores/observer.h"
#include "sim/checkers/buffer_history.h"
#include "sim/checkers/global_history.h"
#include "sim/checkers/pipe_order.h"

namespace aicsim::sim {

// Finds the races in one core's buffers as they arise, and logs its accesses to global memory.
class CoreChecker final : public cores::CoreObserver {
 public:
  // What the cores of a launch share.
  struct Common {
    std::deque<Agent>& agents;
    GlobalHistory& global;
    SyncAudit* audit;
    const std::vector<uint64_t>& constant_tensors;
  };

  CoreChecker(cores::Context& core, const Common& common);

  void begin_block();

  void on_dispatch(const cores::Slot& slot, Pipe pipe) override;
  void on_access(const cores::Slot& slot, Pipe pipe, const isa::Footprint& footprint,
                 const memory::Allocation* tensor) override;
  void on_control(const cores::Slot& slot, Pipe pipe) override;

  // What its oldest cross-core signal with this message tells; and what a later wait will hear.
  Knowledge take_signal(int64_t message);
  void deliver(int64_t message, const Knowledge& news);

  // In a buffer. Known only with an audit.
  bool has_read_unwritten() const { return has_read_unwritten_; }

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
  };

  void check_buffers(const cores::Slot& slot, const Toucher& toucher,
                     const isa::Footprint& footprint);
  void confront(const cores::Slot& slot, Space space, BufferHistory::Touch& touch);
  void log_global(const cores::Slot& slot, Toucher toucher, const isa::Access& access,
                  const memory::Allocation& tensor);
  void note_load(const isa::Instruction& load, const Region& region,
                 const memory::Allocation& tensor);
  void look_at_last_load();
  void audit_global(const Toucher& toucher, const Region& region, const memory::Allocation& tensor);
  void note_written(const isa::Footprint& footprint);
  void warn_of_flag(const cores::Slot& set, Pipe pipe);
  void signal(const isa::Instruction& instruction, Pipe pipe);
  void hear(const Knowledge& news);
  SyncAudit::Site site_of(const cores::Slot& slot, Pipe pipe) const;

  cores::Context& core_;
  Common common_;
  AgentId agent_ = 0;
  PipeOrder order_;
  std::array<BufferHistory, kSpaceCount> buffers_;
  std::array<Coverage, kSpaceCount> written_;  // only for the audit, and blind to strides
  bool has_read_unwritten_ = false;
  LastLoad last_load_;
  std::vector<Traffic> traffic_;
  std::map<int64_t, std::deque<Knowledge>> sent_;      // by message
  std::map<int64_t, std::deque<Knowledge>> received_;  // by flag
};

}  // namespace aicsim::sim
