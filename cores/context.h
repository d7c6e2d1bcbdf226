// What the units of one core share.
#pragma once

#include <cstdint>
#include <string>

#include "configs/chip.h"
#include "cores/agenda.h"
#include "cores/observer.h"
#include "cores/slot.h"
#include "cores/task.h"
#include "isa/core_state.h"
#include "memory/global_memory.h"
#include "memory/port.h"
#include "traces/counters.h"

namespace aicsim::cores {

class CrossCoreFlags;
class Repertoire;
class VectorCosts;

// What a core is plugged into.
struct Wiring {
  const configs::Chip& chip;
  const configs::CoreKind& kind;
  memory::Port& port;
  memory::GlobalMemory& tensors;  // for its map: the bytes come through the port
  traces::MemoryCounters& traffic;
  Sequencer& sequencer;
  CrossCoreFlags& cross_core;
  VectorCosts& vector_costs;
  const Repertoire& repertoire;
};

// An instruction to name in a finding.
struct Culprit {
  const isa::Instruction* instruction = nullptr;  // its opcode is null if only its pc is known
  Pipe pipe = Pipe::S;
};

struct Context : Wiring {
  Context(int core_id, const Wiring& wiring);

  // Whether the core may now do something that other cores can notice.
  bool is_turn(Cycle now) const { return sequencer.is_turn(id, now); }

  void observe_access(const Slot& slot, Pipe pipe, const isa::Footprint& footprint,
                      const memory::Allocation* tensor = nullptr) const {
    if (observer != nullptr) observer->on_access(slot, pipe, footprint, tensor);
  }
  void observe_control(const Slot& slot, Pipe pipe) const {
    if (observer != nullptr) observer->on_control(slot, pipe);
  }

  void observe_effect(const Slot& slot, Pipe pipe) const {
    if (observer != nullptr) observer->on_effect(slot, pipe);
  }

  // These give the listeners the record of a flag, a barrier or a scalar instruction; or of work.
  void record(const Slot& slot, Pipe pipe, Cycle end, uint64_t flag_serial = 0) const {
    if (!listening) return;
    traces::Record made = record_of(slot, pipe, end);
    made.flag_serial = flag_serial;
    publish(made);
  }
  void record_work(const Slot& slot, Pipe pipe, Cycle end, uint64_t bytes,
                   const traces::Delays& delays) const {
    if (!listening) return;
    traces::Record made = record_of(slot, pipe, end);
    made.bytes = bytes;
    made.delays = delays;
    publish(made);
  }
  void publish(const traces::Record& record) const {
    for (traces::Listener* listener : task->listeners) listener->on_record(record);
  }

  // "core 3 (block 51), pipe V, `vadd.f16 ...` at add.s:12"
  std::string describe(const Culprit& who) const;
  traces::Finding finding(const std::string& finding_kind, traces::Severity severity,
                          const Culprit& who, const std::string& cause, Cycle now) const;

  // Notes something that the kernel survives. `cause()` says what.
  template <typename Cause>
  void report(const std::string& finding_kind, traces::Severity severity, Cycle now, Cause cause) {
    task->findings.add(finding_kind, severity, culprit.instruction->pc,
                       [&] { return finding(finding_kind, severity, culprit, cause(), now); });
  }

  Agenda agenda;
  const int id;
  uint32_t block = 0;
  Task* task = nullptr;
  CoreObserver* observer = nullptr;
  bool listening = false;
  bool with_values = true;
  Culprit culprit;  // of any isa::Fault that is thrown now
  SlotPool slots;
  traces::CoreCounters counters;
  isa::CoreState state;

 private:
  traces::Record record_of(const Slot& slot, Pipe pipe, Cycle end) const {
    return {.instruction = &slot.instruction,
            .pc = slot.instruction.pc,
            .block = block,
            .core = static_cast<uint16_t>(id),
            .pipe = pipe,
            .dispatched = slot.dispatched - task->start,
            .start = slot.start - task->start,
            .end = end - task->start};
  }
};

}  // namespace aicsim::cores
