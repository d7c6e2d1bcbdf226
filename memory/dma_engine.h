#pragma once

#include <cstdint>

#include "configs/chip.h"
#include "memory/bandwidth.h"
#include "memory/port.h"
#include "memory/ring.h"
#include "traces/record.h"

namespace aicsim::memory {

// The timing of one transfer pipe. It cuts a transfer into chunks, and sends each when its port is
// free and few enough bytes are in flight. Chunks complete in order.
class DmaEngine {
 public:
  struct Chunk {
    uint64_t first = 0;  // counted through the transfer's bursts in order
    uint64_t bytes = 0;
    Cycle done = 0;
  };

  // What the way from the port to the buffer adds.
  struct Path {
    FineCycles byte_time = 0;
    FineCycles burst_time = 0;
    Cycle instruction_cycles = 0;
    Cycle latency = 0;
  };

  DmaEngine(const configs::PipeDescription& description, Port& port);

  void reset();

  // Begins a transfer, once the one before has sent its last chunk. Its own last chunk goes no
  // sooner than `last_chunk_at`.
  void start(const isa::Access& global, const Path& path, Cycle now, Cycle last_chunk_at = 0);
  // The least time for which a transfer of that many bytes holds the port.
  Cycle streaming_cycles(uint64_t bytes, const Path& path) const;
  bool has_chunk() const { return sent_bytes_ < total_bytes_; }
  // When the next chunk can go, and sending it then.
  Cycle ready_at() const { return ready_at_; }
  Chunk send();
  // Holds the port up, while it is at work, because the buffer cannot take its data.
  void stall(FineCycles duration);
  // When the port can take the next transfer.
  Cycle free_at() const { return port_time_.free_at(); }
  // Explains the `duration` of the transfer just sent, given the latency of an idle memory.
  traces::Delays delays(Cycle duration, Cycle latency) const;

 private:
  struct InFlight {
    Cycle done;
    uint64_t bytes;
  };

  struct RequestCost {
    int bits;  // of its size
    FineCycles time;
  };

  void cut_chunk();
  void plan_chunk(Cycle earliest);

  Port& port_;
  const uint64_t chunk_bytes_;
  const uint64_t most_in_flight_;
  const FineCycles instruction_time_;
  const FineCycles byte_time_;
  const RequestCost aligned_;
  const RequestCost unaligned_;
  const FineCycles unaligned_burst_time_;

  Bandwidth port_time_;
  Ring<InFlight> in_flight_;
  uint64_t bytes_in_flight_ = 0;
  Cycle last_done_ = 0;

  // The transfer, and how much of it has been sent.
  Path path_;
  Cycle last_chunk_at_ = 0;
  uint64_t base_ = 0;  // of the current repeat
  uint64_t repeat_stride_ = 0;
  uint64_t total_bytes_ = 0;
  uint64_t sent_bytes_ = 0;
  uint64_t run_bytes_ = 0;
  uint64_t run_stride_ = 0;
  uint64_t runs_ = 0;
  uint64_t run_ = 0;
  uint64_t offset_ = 0;
  FineCycles port_time_used_ = 0;
  FineCycles stalled_ = 0;

  // The next chunk.
  Request request_;
  FineCycles chunk_time_ = 0;
  uint64_t chunk_reserves_ = 0;  // bytes in flight: each request counts in full
  Cycle ready_at_ = 0;
};

}  // namespace aicsim::memory
