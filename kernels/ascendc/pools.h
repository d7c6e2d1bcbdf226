// What a block's TPipe, TBufPool and TQue objects keep: buffers, their states, and event ids.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "isa/machine.h"
#include "kernels/ascendc/include/ascend_c/calls.h"

namespace aicsim::ascendc {

class Block;

// include/ascend_c/calls.h explains the functions.
class Pools {
 public:
  static constexpr int kNoId = -1;

  // An event that has been set, and not yet waited for.
  struct Flag {
    Event event{};
    int id = kNoId;
  };

  explicit Pools(Block& block) : block_(block) {}

  int open_pipe(Site site);
  void close_pipe(Site site, int pool);
  int open_pool(Site site, int parent, Memory memory, uint64_t bytes, int overlay);
  void reset(Site site, int pool);
  Local reserve(Site site, int pool, Memory memory, uint64_t bytes);
  Local unreserved(Memory memory) const;
  Local scratch(Site site);

  void init_queue(Site site, int pool, Queue& queue, int buffers, uint64_t bytes);
  Local allocate(Site site, const Queue& queue);
  void enqueue(Site site, const Queue& queue, const Local& tensor, Event forward);
  Local dequeue(Site site, const Queue& queue);
  void release(Site site, const Queue& queue, const Local& tensor);
  void await_releases(Site site, const Queue& queue);
  QueueCounts counts_of(const Queue& queue) const;
  int32_t& user_tag(const Local& tensor);

  int free_id(Site site, Event event, bool take);
  void release_id(Event event, int id);
  Flag raise(Site site, Event event);
  // Does nothing if it is not set.
  void await(Site site, Flag& flag);

  // Warns of a write to UB that runs on from one of the pipe's buffers.
  void check_write(Site site, uint64_t first, uint64_t end);

 private:
  struct Buffer {
    enum class State : uint8_t { Free, Held, Queued };
    Local bytes;
    State state = State::Free;
    Site site = Site("", 0);  // of the call that put it in that state
    Flag freed;
    int32_t tag = 0;
  };
  struct Entry {
    Entry(int its_buffer, Flag flag) : buffer(its_buffer), ready(flag) {}

    int buffer;
    Flag ready;
  };
  struct QueueState {
    int first_buffer = 0;
    int buffers = 0;
    int next = 0;
    std::vector<Entry> entries;  // oldest first
  };
  struct Pool {
    bool is_pipe = false;
    std::array<uint32_t, kSpaceCount> first{};
    std::array<uint32_t, kSpaceCount> next{};
    std::array<uint32_t, kSpaceCount> end{};
    int buffers = 0;
    std::vector<int> queues;
    std::vector<int> children;
    std::vector<uint32_t> ends_in_ub;  // of its buffers, in order
  };

  Pool& pool_at(Site site, int pool);
  QueueState& state_of(Site site, const Queue& queue, const char* call);
  Buffer& buffer_of(Site site, const Local& tensor, const char* call);
  void drain(Site site, int pool);
  std::string explain_exhaustion(const QueueState& queue) const;

  Block& block_;
  std::vector<Pool> pools_;
  std::vector<QueueState> queues_;
  std::vector<Buffer> buffers_;
  int newest_pipe_ = -1;
  std::array<Flag, 3> cube_flags_;
  std::array<std::array<uint8_t, kPipeCount + 1>, kPipeCount + 1> taken_ids_{};
  int32_t spare_tag_ = 0;
};

}  // namespace aicsim::ascendc
