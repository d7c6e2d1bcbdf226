#include "kernels/ascendc/pools.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "isa/support/arithmetic.h"
#include "kernels/ascendc/block.h"

namespace aicsim::ascendc {
namespace {

constexpr int kMostBuffersOfPipe = 64;
constexpr int kEventIds = 8;
constexpr uint32_t kScratchBytes = 8192;

constexpr size_t index_for(Memory memory) { return static_cast<size_t>(memory); }
constexpr size_t index_for(Unit unit) { return static_cast<size_t>(unit); }

// Out of line, so that the checks are small enough to go into their callers.
template <typename... Values>
[[noreturn, gnu::noinline]] void misuse(Block& block, Site site,
                                        fmt::format_string<Values...> format, Values... values) {
  block.fail(site, "queue", fmt::vformat(format, fmt::make_format_args(values...)));
}

}  // namespace

int Pools::open_pipe(Site site) {
  newest_pipe_ = static_cast<int>(pools_.size());
  Pool& pipe = pools_.emplace_back(Pool{.is_pipe = true});
  for (size_t space = 0; space < kSpaceCount; ++space) {
    pipe.end[space] = static_cast<uint32_t>(block_.buffer(static_cast<Memory>(space)).size());
  }
  reset_core_state(site);
  // The vendor's Matmul counts on these, so a cube core's own M_MTE1 ids start at 3.
  for (Flag& flag : cube_flags_) {
    if (flag.id == kNoId && !block_.has(Unit::V)) flag = raise(site, {Unit::M, Unit::MTE1});
  }
  return newest_pipe_;
}

void Pools::close_pipe(Site site, int pool) {
  drain(site, pool);
  for (Flag& flag : cube_flags_) await(site, flag);
  block_.barrier(site, Unit::All, Block::Origin::Implied);
}

int Pools::open_pool(Site site, int parent, Memory memory, uint64_t bytes, int overlay) {
  const size_t space = index_for(memory);
  bytes = round_up<uint64_t>(bytes, kBlockBytes);
  Pool pool;
  if (overlay < 0) {
    pool.first[space] = reserve(site, parent, memory, bytes).address;
  } else {
    const Pool& other = pool_at(site, overlay);
    pool.first[space] = other.first[space];
    if (block_.has(memory) && bytes > other.end[space] - other.first[space]) {
      block_.fail(site, "out_of_bounds",
                  fmt::format("InitBufPool wants {} bytes of a pool that has {}", bytes,
                              other.end[space] - other.first[space]));
    }
  }
  pool.next = pool.first;
  pool.end[space] = pool.first[space] + static_cast<uint32_t>(bytes);
  const auto id = static_cast<int>(pools_.size());
  pool_at(site, parent).children.push_back(id);
  pools_.push_back(std::move(pool));
  return id;
}

void Pools::reset(Site site, int pool) {
  if (pool < 0) return;
  drain(site, pool);
  Pool& state = pool_at(site, pool);
  state.next = state.first;
  state.buffers = 0;
  state.ends_in_ub.clear();
  if (!state.is_pipe) return;
  reset_core_state(site);
  taken_ids_ = {};
  for (const Flag& flag : cube_flags_) {
    if (flag.id != kNoId) free_id(site, flag.event, true);
  }
}

// Waits for every buffer that has been freed, and reports those that have not.
void Pools::drain(Site site, int pool) {
  Pool& state = pool_at(site, pool);
  if (state.is_pipe) block_.products().drain();
  for (const int child : state.children) drain(site, child);
  for (const int id : state.queues) {
    const QueueState& queue = queues_[id];
    for (Buffer& buffer : std::span(buffers_).subspan(queue.first_buffer, queue.buffers)) {
      await(site, buffer.freed);
      if (buffer.state == Buffer::State::Free) continue;
      block_.warn(buffer.site, "leak",
                  buffer.state == Buffer::State::Held
                      ? "this tensor is never given back: it needs a FreeTensor"
                      : "this tensor stays in its queue: it needs a DeQue and a FreeTensor");
    }
  }
  state.children.clear();
  state.queues.clear();
}

Pools::Pool& Pools::pool_at(Site site, int pool) {
  if (pool < 0 || std::cmp_greater_equal(pool, pools_.size())) {
    block_.fail(site, "queue",
                "this TBufPool has had no InitBufPool, or this TPipe was made outside the kernel");
  }
  return pools_[pool];
}

Local Pools::reserve(Site site, int pool, Memory memory, uint64_t bytes) {
  block_.charge(site, kWorkPerQueueCall);
  Pool& state = pool_at(site, pool);
  const size_t space = index_for(memory);
  bytes = round_up<uint64_t>(bytes, kBlockBytes);
  const uint32_t address = state.next[space];
  if (block_.has(memory) && bytes > state.end[space] - address) {
    block_.fail(
        site, "out_of_bounds",
        fmt::format("InitBuffer overflows {}: it wants {} bytes, and {} of {}{} are taken",
                    name_of(static_cast<Space>(memory)), bytes, address - state.first[space],
                    state.is_pipe ? "" : "the pool's ", state.end[space] - state.first[space]));
  }
  if (++state.buffers > kMostBuffersOfPipe && state.is_pipe) {
    misuse(block_, site, "a TPipe has at most {} buffers", kMostBuffersOfPipe);
  }
  state.next[space] += static_cast<uint32_t>(bytes);
  if (memory == Memory::UB) state.ends_in_ub.push_back(state.next[space]);
  return {.address = address, .bytes = static_cast<uint32_t>(bytes), .memory = memory};
}

Local Pools::unreserved(Memory memory) const {
  const uint32_t first = newest_pipe_ < 0 ? 0 : pools_[newest_pipe_].next[index_for(memory)];
  const auto end = static_cast<uint32_t>(block_.buffer(memory).size());
  return {.address = first, .bytes = end - std::min(first, end), .memory = memory};
}

Local Pools::scratch(Site site) {
  const Local free = unreserved(Memory::UB);
  if (!block_.has(Memory::UB)) return {.bytes = kScratchBytes, .memory = Memory::UB};
  if (free.bytes < kScratchBytes) {
    block_.warn(site, "out_of_bounds",
                fmt::format("this call overwrites part of the top {} bytes of UB, of which the "
                            "kernel's buffers take {}",
                            kScratchBytes, kScratchBytes - free.bytes));
  }
  const auto end = static_cast<uint32_t>(block_.buffer(Memory::UB).size());
  return {.address = end - kScratchBytes, .bytes = kScratchBytes, .memory = Memory::UB};
}

void Pools::check_write(Site site, uint64_t first, uint64_t end) {
  if (newest_pipe_ < 0) return;
  const std::vector<uint32_t>& ends = pools_[newest_pipe_].ends_in_ub;
  const auto limit = std::ranges::upper_bound(ends, first);
  if (limit == ends.end() || end <= *limit) return;
  block_.warn(site, "out_of_bounds",
              fmt::format("it writes {} bytes past the end of a buffer of {} bytes at UB {:#x}",
                          end - *limit, *limit - (limit == ends.begin() ? 0 : limit[-1]),
                          limit == ends.begin() ? 0 : limit[-1]));
}

void Pools::init_queue(Site site, int pool, Queue& queue, int buffers, uint64_t bytes) {
  queue.id = static_cast<int>(queues_.size());
  pool_at(site, pool).queues.push_back(queue.id);
  queues_.push_back({.first_buffer = static_cast<int>(buffers_.size()), .buffers = buffers});
  for (int i = 0; i < buffers; ++i) {
    Local local = reserve(site, pool, queue.memory, bytes);
    local.buffer = static_cast<int32_t>(buffers_.size());
    buffers_.push_back({.bytes = local});
  }
}

inline Pools::QueueState& Pools::state_of(Site site, const Queue& queue, const char* call) {
  if (static_cast<size_t>(queue.id) >= queues_.size()) {
    misuse(block_, site, "{} on a queue that has had no InitBuffer", call);
  }
  return queues_[queue.id];
}

inline Pools::Buffer& Pools::buffer_of(Site site, const Local& tensor, const char* call) {
  if (static_cast<size_t>(tensor.buffer) >= buffers_.size()) {
    misuse(block_, site, "{} of a tensor that came from no queue", call);
  }
  return buffers_[tensor.buffer];
}

Pools::Flag Pools::raise(Site site, Event event) {
  // A coupled core has no FixPipe, and its vector unit empties L0C.
  if (block_.has(Unit::M) && !block_.has(Unit::FIX)) [[unlikely]] {
    if (event.from == Unit::FIX) event.from = Unit::V;
    if (event.to == Unit::FIX) event.to = Unit::V;
  }
  const Flag flag{event, free_id(site, event, true)};
  block_.set_flag(site, event, flag.id, Block::Origin::Implied);
  return flag;
}

void Pools::await(Site site, Flag& flag) {
  if (flag.id == kNoId) return;
  block_.wait_flag(site, flag.event, flag.id, Block::Origin::Implied);
  release_id(flag.event, std::exchange(flag.id, kNoId));
}

std::string Pools::explain_exhaustion(const QueueState& queue) const {
  std::string text = "AllocTensor would wait for ever, since the queue has no free buffer";
  const char* joint = ":";
  for (const Buffer& buffer : std::span(buffers_).subspan(queue.first_buffer, queue.buffers)) {
    text += fmt::format("{} one has been {} since line {}", std::exchange(joint, ";"),
                        buffer.state == Buffer::State::Held ? "held without a FreeTensor"
                                                            : "queued without a DeQue",
                        buffer.site.line);
  }
  return text;
}

// On a core without the queue's memory the queue's calls, like all others on it, do nothing.

Local Pools::allocate(Site site, const Queue& queue) {
  block_.charge(site, kWorkPerQueueCall);
  if (!block_.has(queue.memory)) return {.memory = queue.memory};
  QueueState& state = state_of(site, queue, "AllocTensor");
  for (int tried = 0; tried < state.buffers; ++tried) {
    Buffer& buffer = buffers_[state.first_buffer + state.next];
    if (++state.next == state.buffers) state.next = 0;
    if (buffer.state != Buffer::State::Free) continue;
    await(site, buffer.freed);
    buffer.state = Buffer::State::Held;
    buffer.site = site;
    return buffer.bytes;
  }
  block_.fail(site, "queue", explain_exhaustion(state));
}

void Pools::enqueue(Site site, const Queue& queue, const Local& tensor, Event forward) {
  block_.charge(site, kWorkPerQueueCall);
  if (!block_.has(queue.memory)) return;
  QueueState& state = state_of(site, queue, "EnQue");
  Buffer& buffer = buffer_of(site, tensor, "EnQue");
  if (queue.depth > 0 && std::cmp_greater_equal(state.entries.size(), queue.depth)) {
    misuse(block_, site,
           "EnQue on a full queue: its depth is {}, and the tensor from line {} "
           "has had no DeQue",
           queue.depth, buffers_[state.entries.front().buffer].site.line);
  }
  buffer.state = Buffer::State::Queued;
  buffer.site = site;
  const Flag ready = raise(site, forward);
  state.entries.emplace_back(tensor.buffer, ready);
}

Local Pools::dequeue(Site site, const Queue& queue) {
  block_.charge(site, kWorkPerQueueCall);
  if (!block_.has(queue.memory)) return {.memory = queue.memory};
  QueueState& state = state_of(site, queue, "DeQue");
  if (state.entries.empty()) misuse(block_, site, "DeQue on an empty queue");
  Entry entry = state.entries.front();
  state.entries.erase(state.entries.begin());
  await(site, entry.ready);
  Buffer& buffer = buffers_[entry.buffer];
  buffer.state = Buffer::State::Held;
  buffer.site = site;
  return buffer.bytes;
}

void Pools::release(Site site, const Queue& queue, const Local& tensor) {
  block_.charge(site, kWorkPerQueueCall);
  if (!block_.has(queue.memory)) return;
  Buffer& buffer = buffer_of(site, tensor, "FreeTensor");
  if (buffer.state == Buffer::State::Free) {
    block_.warn(site, "queue", "FreeTensor of a tensor that is free already");
    return;
  }
  await(site, buffer.freed);
  buffer.state = Buffer::State::Free;
  buffer.freed = raise(site, {queue.forward.to, queue.forward.from});
}

void Pools::await_releases(Site site, const Queue& queue) {
  if (queue.id < 0) return;
  const QueueState& state = state_of(site, queue, "FreeAllEvent");
  for (int i = 0; i < state.buffers; ++i) await(site, buffers_[state.first_buffer + i].freed);
}

QueueCounts Pools::counts_of(const Queue& queue) const {
  if (queue.id < 0) return {};
  const QueueState& state = queues_.at(queue.id);
  const auto buffers = std::span(buffers_).subspan(state.first_buffer, state.buffers);
  return {static_cast<int>(state.entries.size()),
          static_cast<int>(std::ranges::count(buffers, Buffer::State::Free, &Buffer::state))};
}

int32_t& Pools::user_tag(const Local& tensor) {
  return tensor.buffer < 0 ? spare_tag_ : buffers_.at(tensor.buffer).tag;
}

int Pools::free_id(Site site, Event event, bool take) {
  uint8_t& taken = taken_ids_[index_for(event.from)][index_for(event.to)];
  const int id = std::countr_one(taken);
  if (id == kEventIds) {
    misuse(block_, site,
           "all {} event ids from {} to {} are taken, by AllocEventID or by "
           "buffers that are queued or freed",
           kEventIds, name_of(static_cast<Pipe>(event.from)), name_of(static_cast<Pipe>(event.to)));
  }
  if (take) taken |= static_cast<uint8_t>(1U << id);
  return id;
}

void Pools::release_id(Event event, int id) {
  if (id < 0 || id >= kEventIds) return;
  taken_ids_[index_for(event.from)][index_for(event.to)] &= static_cast<uint8_t>(~(1U << id));
}

}  // namespace aicsim::ascendc
