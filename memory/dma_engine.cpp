#include "memory/dma_engine.h"

#include <algorithm>
#include <bit>

namespace aicsim::memory {

DmaEngine::DmaEngine(const configs::PipeDescription& description, Port& port)
    : port_(port),
      chunk_bytes_(static_cast<uint64_t>(description.chunk_bytes)),
      most_in_flight_(static_cast<uint64_t>(description.bytes_in_flight)),
      instruction_time_(description.instruction_cycles * kFineCycle),
      byte_time_(to_fine(1 / description.bytes_per_cycle)),
      aligned_{std::countr_zero(static_cast<uint64_t>(description.request.bytes)),
               to_fine(description.request.cycles)},
      unaligned_{std::countr_zero(static_cast<uint64_t>(description.unaligned_request.bytes)),
                 to_fine(description.unaligned_request.cycles)},
      unaligned_burst_time_(to_fine(description.unaligned_burst_cycles)) {}

void DmaEngine::reset() {
  port_time_ = {};
  in_flight_.clear();
  bytes_in_flight_ = 0;
  last_done_ = 0;
  sent_bytes_ = total_bytes_ = 0;
}

void DmaEngine::start(const isa::Access& global, const Path& path, Cycle now, Cycle last_chunk_at) {
  request_.kind = global.kind;
  path_ = path;
  last_chunk_at_ = last_chunk_at;
  repeat_stride_ = global.repeat_stride;
  total_bytes_ = global.run_bytes * global.runs * global.repeats;
  sent_bytes_ = 0;
  base_ = global.base;
  run_bytes_ = global.run_bytes;
  run_stride_ = global.run_stride;
  runs_ = global.runs;
  run_ = 0;
  offset_ = 0;
  port_time_used_ = 0;
  stalled_ = 0;
  plan_chunk(now);
  chunk_time_ += instruction_time_ + path.instruction_cycles * kFineCycle;
}

Cycle DmaEngine::streaming_cycles(uint64_t bytes, const Path& path) const {
  return whole_cycles(bytes *
                      std::max({byte_time_, aligned_.time >> aligned_.bits, path.byte_time}));
}

// A chunk is some whole bursts, or a piece of a long one.
void DmaEngine::cut_chunk() {
  const uint64_t address = base_ + run_ * run_stride_ + offset_;
  const uint64_t request_mask = (uint64_t{1} << aligned_.bits) - 1;
  Runs& runs = request_.runs;
  runs = {.address = address, .bytes = run_bytes_ - offset_, .stride = run_stride_, .count = 1};
  if (runs.bytes > chunk_bytes_) {
    // Ends where a request does, unless that could split an element.
    runs.bytes = chunk_bytes_ - (address % kBlockBytes == 0 ? address & request_mask : 0);
  } else if (offset_ == 0 && runs_ - run_ > 1) {
    const uint64_t fitting = chunk_bytes_ / ((run_bytes_ + request_mask) & ~request_mask);
    runs.count = static_cast<uint32_t>(std::min(runs_ - run_, fitting));
  }
}

void DmaEngine::plan_chunk(Cycle earliest) {
  cut_chunk();
  const Runs& runs = request_.runs;
  FineCycles request_time = 0;
  chunk_reserves_ = 0;
  // Bursts a whole number of requests apart all cost the same.
  const int bits = std::max(aligned_.bits, unaligned_.bits);
  const bool alike = (runs.stride >> bits) << bits == runs.stride;
  const uint64_t copies = alike ? runs.count : 1;
  for (uint32_t run = 0; run < (alike ? 1 : runs.count); ++run) {
    const uint64_t address = runs.address + run * runs.stride;
    const bool is_aligned = address % kBlockBytes == 0;
    const RequestCost& cost = is_aligned || total_bytes_ == run_bytes_ ? aligned_ : unaligned_;
    if (!is_aligned && offset_ == 0) request_time += copies * unaligned_burst_time_;
    const uint64_t requests =
        copies * (((address + runs.bytes - 1) >> cost.bits) - (address >> cost.bits) + 1);
    request_time += requests * cost.time;
    chunk_reserves_ += requests << cost.bits;
  }
  const uint64_t bytes = runs.bytes * runs.count;
  const uint64_t bursts = offset_ == 0 ? runs.count : 0;
  chunk_time_ = std::max(
      {request_time, bytes * byte_time_, bytes * path_.byte_time + bursts * path_.burst_time});

  if (sent_bytes_ + bytes == total_bytes_) earliest = std::max(earliest, last_chunk_at_);
  ready_at_ = std::max(earliest, port_time_.free_at());
  while (!in_flight_.empty() && (in_flight_.front().done <= ready_at_ ||
                                 bytes_in_flight_ + chunk_reserves_ > most_in_flight_)) {
    ready_at_ = std::max(ready_at_, in_flight_.front().done);
    bytes_in_flight_ -= in_flight_.front().bytes;
    in_flight_.pop();
  }
}

DmaEngine::Chunk DmaEngine::send() {
  const Cycle now = ready_at_;
  request_.issue_cycles = port_time_.reserve(now, chunk_time_) - now;
  port_time_used_ += chunk_time_;
  last_done_ = std::max(last_done_, port_.transact(request_, now));
  in_flight_.push({last_done_, chunk_reserves_});
  bytes_in_flight_ += chunk_reserves_;

  const Runs& runs = request_.runs;
  const Chunk chunk{
      .first = sent_bytes_, .bytes = runs.bytes * runs.count, .done = last_done_ + path_.latency};
  sent_bytes_ += chunk.bytes;
  offset_ += runs.bytes;
  if (offset_ == run_bytes_) {
    offset_ = 0;
    run_ += runs.count;
  }
  if (run_ == runs_) {
    run_ = 0;
    base_ += repeat_stride_;
  }
  if (has_chunk()) plan_chunk(now);
  return chunk;
}

void DmaEngine::stall(FineCycles duration) {
  port_time_.reserve(0, duration);
  stalled_ += duration;
  ready_at_ = std::max(ready_at_, port_time_.free_at());
}

traces::Delays DmaEngine::delays(Cycle duration, Cycle latency) const {
  const Cycle port = std::min(duration, whole_cycles(port_time_used_));
  const Cycle useful = std::min(port, streaming_cycles(total_bytes_, path_));
  const Cycle conflict = std::min(duration - port, whole_cycles(stalled_));
  latency = std::min(latency + path_.latency, duration - port - conflict);
  return {.conflict = static_cast<uint32_t>(conflict),
          .overhead = static_cast<uint32_t>(port - useful),
          .contention = static_cast<uint32_t>(duration - port - conflict - latency),
          .latency = static_cast<uint32_t>(latency)};
}

}  // namespace aicsim::memory
