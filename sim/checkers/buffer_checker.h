#pragma once

#include <array>
#include <vector>

#include "sim/checkers/buffer_history.h"
#include "sim/checkers/pipe_order.h"
#include "sim/checkers/trails.h"

namespace aicsim::sim {

// Finds the races in one core's buffers.
class BufferChecker {
 public:
  // With `trails`, it waits for the end of each block, and skips one that did just what another
  // did without a race. Without, it checks each access as it comes.
  BufferChecker(cores::Context& core, PipeOrder& order, Trails* trails, bool audits)
      : core_(core), order_(order), trails_(trails), audits_(audits) {}

  void begin_block(const Agent& agent);
  void add(const cores::Slot& slot, const Toucher& toucher, const isa::Footprint& footprint);
  // Checks the block so far, and then each access as it comes, which the audit needs.
  void leave_trail();
  void end_block();

  // Known only with an audit.
  bool has_read_unwritten() const { return has_read_unwritten_; }

 private:
  // What differs between the blocks that take one step.
  struct Visit {
    Trails::Step step;
    uint32_t dispatched;
    Cycle start;
  };

  void catch_up();
  void check(const BufferUse& use, Cycle start);
  void note_written(const BufferUse& use);

  cores::Context& core_;
  PipeOrder& order_;
  Trails* trails_;
  bool audits_;
  const Agent* agent_ = nullptr;
  bool is_on_trail_ = false;
  Trails::Position position_{};
  std::vector<Visit> unchecked_;
  bool has_race_ = false;  // in this block
  std::array<BufferHistory, kSpaceCount> histories_;
  std::array<memory::Coverage, kSpaceCount> written_;  // only for the audit, and blind to strides
  bool has_read_unwritten_ = false;
};

}  // namespace aicsim::sim
