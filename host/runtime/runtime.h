// The host's view of a chip: memory, streams of tasks, and events. docs/networks.md gives the
// costs.
//
// A call puts a task on a stream and returns. A stream's tasks run one after another, and those of
// different streams run together where there are free cores. They are simulated when the host
// waits, so the host memory that a task names must last until then.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sim/device.h"

namespace aicsim::host {

enum class StreamId : uint32_t { Default = 0 };
enum class EventId : uint32_t {};

enum class TaskKind : uint8_t { AiCore, AiCpu, ToDevice, ToHost, OnDevice, Memset };
std::string_view name_of(TaskKind kind);  // "ai_core", "ai_cpu", "to_device", ...

// Cycles count from the making of the runtime.
struct TaskRecord {
  TaskKind kind = TaskKind::AiCore;
  StreamId stream = StreamId::Default;
  Cycle submitted = 0;
  Cycle start = 0;
  Cycle end = 0;
  sim::LaunchResult result;  // of a launch on the AI Cores; its cycles count from `start`
};

// Called in the order of simulated time. The runtime keeps nothing of a task that has ended. They
// may use the device's memory, and of the runtime only `abandon`.
struct TaskHooks {
  std::function<void(Cycle)> on_start;
  std::function<void(const TaskRecord&)> on_end;
};

struct CpuTask {
  int64_t operations = 0;
  int64_t bytes = 0;          // of its tensors
  std::function<void()> run;  // computes in the device's memory, at the task's end
};

// Misuse, such as a range outside every allocation or a stream that was destroyed, throws
// InputError from the call that commits it. What a task or a hook throws comes out of the call that
// waits, and every task that has not ended is then dropped.
class Runtime {
 public:
  explicit Runtime(const configs::Chip& chip);
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  // For what costs no time, such as loading weights.
  sim::Device& device();
  Cycle host_time() const;

  uint64_t allocate(uint64_t bytes, const std::string& name);
  void release(uint64_t address);  // waits for every stream

  StreamId create_stream();
  void destroy(StreamId stream);  // waits for it
  EventId create_event();
  void destroy(EventId event);  // what is already on streams still happens

  // An address may be anywhere in an allocation. Bytes move at the task's end, and leave L2.
  void copy_to_device(StreamId stream, uint64_t to, std::span<const std::byte> from,
                      TaskHooks hooks = {});
  void copy_to_host(StreamId stream, std::span<std::byte> to, uint64_t from, TaskHooks hooks = {});
  void copy_on_device(StreamId stream, uint64_t to, uint64_t from, uint64_t bytes,
                      TaskHooks hooks = {});
  // Takes the time of a copy of that kind, to or from `address`, for a run that has no values.
  void skip_copy(StreamId stream, TaskKind kind, uint64_t address, uint64_t bytes,
                 TaskHooks hooks = {});
  void fill(StreamId stream, uint64_t to, std::byte value, uint64_t bytes, TaskHooks hooks = {});

  // It starts once it can have a core for each block, or all that the chip has. The kernel and the
  // listeners must last until it ends; a hook can own them. If it does not complete, the launches
  // and copies that are then on its stream are dropped.
  void launch(StreamId stream, sim::Launch launch, TaskHooks hooks = {});
  void launch(StreamId stream, CpuTask task, TaskHooks hooks = {});

  void record(StreamId stream, EventId event);
  // For the latest `record` so far, and for nothing if there has been none.
  void wait(StreamId stream, EventId event);

  // The host waits. False if a launch has failed to complete since one of these last said so.
  bool synchronize();
  bool synchronize(StreamId stream);
  bool synchronize(EventId event);
  // When its latest `record` happened, if the host has waited for that.
  std::optional<Cycle> time_of(EventId event) const;

  // Drops every task that has not started.
  void abandon();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// For a chip that has an AI CPU. Throws InputError for one that has not.
Cycle ai_cpu_cycles(const configs::Chip& chip, int64_t operations, int64_t bytes);

}  // namespace aicsim::host
