#include "host/runtime/runtime.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <deque>
#include <map>
#include <stdexcept>
#include <utility>
#include <vector>

#include "isa/support/input_error.h"

namespace aicsim::host {

// One `record` of an event, and when it happened.
using EventMark = std::shared_ptr<std::optional<Cycle>>;

struct StreamTask {
  std::optional<TaskKind> kind;  // none for those of events
  Cycle duration = 0;            // of all but a launch on the AI Cores
  std::function<void()> effect;
  std::optional<sim::Launch> launch;
  EventMark awaited;
  EventMark recorded;
  TaskHooks hooks;
  Cycle submitted = 0;
  std::optional<Cycle> start;
  bool is_dropped = false;
};

using TaskQueue = std::deque<StreamTask>;  // only its first can have started

namespace {

// The host waits when this many tasks have not ended, so that its memory does not grow with them.
constexpr size_t kMostPendingTasks = 1024;
constexpr size_t kTaskKinds = 6;

Cycle cycles_for(double amount, double per_cycle) {
  return per_cycle == 0 ? 0 : static_cast<Cycle>(std::ceil(amount / per_cycle));
}

}  // namespace

std::string_view name_of(TaskKind kind) {
  constexpr std::array<std::string_view, kTaskKinds> kNames{"ai_core", "ai_cpu",    "to_device",
                                                            "to_host", "on_device", "memset"};
  return kNames[static_cast<size_t>(kind)];
}

Cycle ai_cpu_cycles(const configs::Chip& chip, int64_t operations, int64_t bytes) {
  if (!chip.ai_cpu) {
    throw InputError(
        fmt::format("the chip '{}' has no AI CPU: its file needs an 'ai_cpu' section", chip.name));
  }
  return chip.ai_cpu->task_cycles +
         cycles_for(static_cast<double>(operations), chip.ai_cpu->operations_per_cycle) +
         cycles_for(static_cast<double>(bytes), chip.ai_cpu->bytes_per_cycle);
}

class Runtime::Impl {
 public:
  explicit Impl(const configs::Chip& chip)
      : costs(chip.host.value_or(configs::HostDescription{})), device(chip) {
    free_engines_.fill(1);
    free_engines(TaskKind::AiCpu) = chip.ai_cpu ? chip.ai_cpu->cores : 0;
    streams[StreamId::Default];
  }

  TaskQueue& queue_of(StreamId stream) {
    const auto found = streams.find(stream);
    if (found == streams.end()) throw InputError("the stream was destroyed, or never created");
    return found->second;
  }

  EventMark& mark_of(EventId event) {
    const auto found = events.find(event);
    if (found == events.end()) throw InputError("the event was destroyed, or never created");
    return found->second;
  }

  void submit(StreamId stream, StreamTask task) {
    TaskQueue& queue = queue_of(stream);
    run_until([&] { return pending < kMostPendingTasks; });
    host_time += costs.submit_cycles;
    task.submitted = host_time;
    queue.push_back(std::move(task));
    ++pending;
  }

  void submit_copy(StreamId stream, TaskKind kind, uint64_t bytes, std::function<void()> effect,
                   TaskHooks hooks) {
    const bool crosses_link = kind == TaskKind::ToDevice || kind == TaskKind::ToHost;
    const double moved = static_cast<double>(bytes) * (kind == TaskKind::OnDevice ? 2 : 1);
    const double rate = crosses_link ? costs.bytes_per_cycle : device.chip().hbm.bytes_per_cycle;
    submit(stream, {.kind = kind,
                    .duration = costs.copy_cycles + cycles_for(moved, rate),
                    .effect = std::move(effect),
                    .hooks = std::move(hooks)});
  }

  bool wait_for(const std::function<bool()>& is_done) {
    run_until(is_done);
    host_time += costs.sync_cycles;
    return !std::exchange(has_failed_, false);
  }

  void run_until(const std::function<bool()>& is_done) {
    try {
      while (!is_done()) step();
    } catch (...) {
      drop_everything();
      throw;
    }
    host_time = std::max(host_time, now_);
  }

  static void drop_unstarted(TaskQueue& queue) {
    for (StreamTask& task : queue) task.is_dropped = task.is_dropped || !task.start;
  }

  const configs::HostDescription costs;
  std::map<StreamId, TaskQueue> streams;  // before the device, whose launches point into it
  sim::Device device;
  std::map<EventId, EventMark> events;
  uint32_t last_id = 0;
  size_t pending = 0;
  Cycle host_time = 0;

 private:
  int& free_engines(TaskKind kind) { return free_engines_[static_cast<size_t>(kind)]; }
  static bool holds_engine(const StreamTask& task) {
    return task.kind && task.kind != TaskKind::AiCore && !task.is_dropped;
  }
  static bool is_on_chip(const StreamTask& task) { return task.launch && task.start; }

  // Ends one task, or lets time pass until one can start or end.
  void step() {
    std::vector<std::pair<Cycle, StreamId>> heads;
    for (const auto& [stream, queue] : streams) {
      if (!queue.empty()) heads.emplace_back(queue.front().submitted, stream);
    }
    std::ranges::sort(heads);
    for (const auto& [submitted, stream] : heads) {
      const StreamTask& task = streams[stream].front();
      const bool is_over = task.start && !task.launch && *task.start + task.duration <= now_;
      if (is_over || task.is_dropped) return finish(stream, {});
    }

    std::optional<Cycle> next;
    bool is_chip_busy = false;
    for (const auto& [submitted, stream] : heads) {
      StreamTask& task = streams[stream].front();
      if (!task.start && submitted <= now_) try_start(task);
      is_chip_busy = is_chip_busy || is_on_chip(task);
      if (is_on_chip(task) || (!task.start && submitted <= now_)) continue;
      const Cycle due = task.start ? *task.start + task.duration : submitted;
      next = std::min(next.value_or(due), due);
    }
    if (is_chip_busy) return run_chip(next);
    now_ = next.value();
  }

  void try_start(StreamTask& task) {
    if (task.awaited && !*task.awaited) return;
    if (task.launch) {
      if (device.now() < now_) device.advance(now_);
      if (!device.try_start(*task.launch)) return;
    } else if (holds_engine(task)) {
      int& free = free_engines(task.kind.value());
      if (free == 0) return;
      --free;
    }
    task.start = now_;
    if (task.hooks.on_start) task.hooks.on_start(now_);
  }

  void run_chip(std::optional<Cycle> until) {
    std::optional<sim::Device::Ended> ended = device.advance(until);
    now_ = std::max(now_, device.now());
    if (!ended) return;
    for (const auto& [stream, queue] : streams) {
      if (!queue.empty() && is_on_chip(queue.front()) && &*queue.front().launch == ended->launch) {
        return finish(stream, std::move(ended->result));
      }
    }
  }

  void finish(StreamId stream, sim::LaunchResult result) {
    TaskQueue& queue = streams[stream];
    const StreamTask task = std::move(queue.front());
    queue.pop_front();
    --pending;
    if (task.recorded) *task.recorded = now_;
    if (task.is_dropped || !task.kind) return;
    if (holds_engine(task)) ++free_engines(*task.kind);
    if (task.launch && !result.completed) {
      has_failed_ = true;
      drop_unstarted(queue);
    }
    if (task.effect) task.effect();
    if (!task.hooks.on_end) return;
    task.hooks.on_end(
        {*task.kind, stream, task.submitted, task.start.value(), now_, std::move(result)});
  }

  void drop_everything() {
    device.abandon();
    for (auto& [stream, queue] : streams) {
      for (const StreamTask& task : queue) {
        if (task.recorded) *task.recorded = now_;
        if (task.start && holds_engine(task)) ++free_engines(task.kind.value());
      }
      queue.clear();
    }
    pending = 0;
    now_ = std::max(now_, device.now());
  }

  std::array<int, kTaskKinds> free_engines_{};
  Cycle now_ = 0;
  bool has_failed_ = false;
};

Runtime::Runtime(const configs::Chip& chip) : impl_(std::make_unique<Impl>(chip)) {}

Runtime::~Runtime() = default;

sim::Device& Runtime::device() { return impl_->device; }

Cycle Runtime::host_time() const { return impl_->host_time; }

uint64_t Runtime::allocate(uint64_t bytes, const std::string& name) {
  return device().allocate(bytes, name);
}

void Runtime::release(uint64_t address) {
  impl_->run_until([&] { return impl_->pending == 0; });
  try {
    device().release(address);
  } catch (const std::invalid_argument& error) {
    throw InputError(error.what());
  }
}

StreamId Runtime::create_stream() {
  return impl_->streams.try_emplace(static_cast<StreamId>(++impl_->last_id)).first->first;
}

void Runtime::destroy(StreamId stream) {
  const TaskQueue& queue = impl_->queue_of(stream);
  if (stream == StreamId::Default) throw InputError("the default stream cannot be destroyed");
  impl_->run_until([&] { return queue.empty(); });
  impl_->streams.erase(stream);
}

EventId Runtime::create_event() {
  return impl_->events.try_emplace(static_cast<EventId>(++impl_->last_id)).first->first;
}

void Runtime::destroy(EventId event) {
  impl_->mark_of(event);
  impl_->events.erase(event);
}

void Runtime::copy_to_device(StreamId stream, uint64_t to, std::span<const std::byte> from,
                             TaskHooks hooks) {
  device().bytes_to_read(to, from.size());
  const auto copy = [=, this] {
    std::ranges::copy(from, device().bytes_to_write(to, from.size()).begin());
  };
  impl_->submit_copy(stream, TaskKind::ToDevice, from.size(), copy, std::move(hooks));
}

void Runtime::copy_to_host(StreamId stream, std::span<std::byte> to, uint64_t from,
                           TaskHooks hooks) {
  const std::span source = device().bytes_to_read(from, to.size());
  const auto copy = [=] { std::ranges::copy(source, to.begin()); };
  impl_->submit_copy(stream, TaskKind::ToHost, to.size(), copy, std::move(hooks));
}

void Runtime::copy_on_device(StreamId stream, uint64_t to, uint64_t from, uint64_t bytes,
                             TaskHooks hooks) {
  device().bytes_to_read(to, bytes);
  const std::span source = device().bytes_to_read(from, bytes);
  const auto copy = [=, this] {
    std::memmove(device().bytes_to_write(to, bytes).data(), source.data(), bytes);
  };
  impl_->submit_copy(stream, TaskKind::OnDevice, bytes, copy, std::move(hooks));
}

void Runtime::skip_copy(StreamId stream, TaskKind kind, uint64_t address, uint64_t bytes,
                        TaskHooks hooks) {
  device().bytes_to_read(address, bytes);
  const auto skip = [=, this] {
    if (kind != TaskKind::ToHost) device().skip_write(address, bytes);
  };
  impl_->submit_copy(stream, kind, bytes, skip, std::move(hooks));
}

void Runtime::fill(StreamId stream, uint64_t to, std::byte value, uint64_t bytes, TaskHooks hooks) {
  device().bytes_to_read(to, bytes);
  const auto set = [=, this] { std::ranges::fill(device().bytes_to_write(to, bytes), value); };
  impl_->submit_copy(stream, TaskKind::Memset, bytes, set, std::move(hooks));
}

void Runtime::launch(StreamId stream, sim::Launch launch, TaskHooks hooks) {
  impl_->submit(stream,
                {.kind = TaskKind::AiCore, .launch = std::move(launch), .hooks = std::move(hooks)});
}

void Runtime::launch(StreamId stream, CpuTask task, TaskHooks hooks) {
  impl_->submit(stream, {.kind = TaskKind::AiCpu,
                         .duration = ai_cpu_cycles(device().chip(), task.operations, task.bytes),
                         .effect = std::move(task.run),
                         .hooks = std::move(hooks)});
}

void Runtime::record(StreamId stream, EventId event) {
  EventMark& latest = impl_->mark_of(event);
  const auto mark = std::make_shared<std::optional<Cycle>>();
  impl_->submit(stream, {.duration = impl_->costs.event_cycles, .recorded = mark});
  latest = mark;
}

void Runtime::wait(StreamId stream, EventId event) {
  impl_->submit(stream, {.duration = impl_->costs.event_cycles, .awaited = impl_->mark_of(event)});
}

bool Runtime::synchronize() {
  return impl_->wait_for([&] { return impl_->pending == 0; });
}

bool Runtime::synchronize(StreamId stream) {
  const TaskQueue& queue = impl_->queue_of(stream);
  return impl_->wait_for([&] { return queue.empty(); });
}

bool Runtime::synchronize(EventId event) {
  const EventMark mark = impl_->mark_of(event);
  return impl_->wait_for([&] { return !mark || mark->has_value(); });
}

std::optional<Cycle> Runtime::time_of(EventId event) const {
  const EventMark& mark = impl_->mark_of(event);
  return mark ? *mark : std::nullopt;
}

void Runtime::abandon() {
  for (auto& [stream, queue] : impl_->streams) Impl::drop_unstarted(queue);
}

}  // namespace aicsim::host
