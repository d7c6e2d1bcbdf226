// What a cycle can be spent on.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <string_view>

#include "traces/record.h"

namespace aicsim::traces {

enum class Cause : uint8_t {
  Launch,  // starting and ending tasks, cores and blocks
  Scalar,
  Vector,
  Cube,
  Load,  // a transfer's bytes at the port's best rate
  Store,
  Move,  // from one of a core's buffers to another
  Conflict,
  ShortBursts,
  Contention,
  MemoryLatency,
  ResultLatency,
  Synchronisation,  // a flag on its way
  Unexplained,      // after an error, or on a core whose records were not kept
};

inline constexpr size_t kCauseCount = 14;

struct CauseName {
  std::string_view key;  // in summary.json
  std::string_view label;
};

inline constexpr std::array<CauseName, kCauseCount> kCauseNames{{
    {"launch", "launch"},
    {"scalar", "scalar code"},
    {"vector", "vector work"},
    {"cube", "cube work"},
    {"load", "loads"},
    {"store", "stores"},
    {"move", "on-chip moves"},
    {"bank_conflict", "bank conflicts"},
    {"short_bursts", "short bursts"},
    {"memory_contention", "memory contention"},
    {"memory_latency", "memory latency"},
    {"result_latency", "result latency"},
    {"synchronisation", "flags in flight"},
    {"unexplained", "unexplained"},
}};

struct CyclesByCause {
  std::array<Cycle, kCauseCount> cycles{};

  Cycle& operator[](Cause cause) { return cycles[static_cast<size_t>(cause)]; }
  Cycle operator[](Cause cause) const { return cycles[static_cast<size_t>(cause)]; }
  Cycle total() const { return std::accumulate(cycles.begin(), cycles.end(), Cycle{0}); }
  CyclesByCause& operator+=(const CyclesByCause& other) {
    for (size_t i = 0; i < kCauseCount; ++i) cycles[i] += other.cycles[i];
    return *this;
  }
};

// Flags, barriers and the scalar unit's own instructions are not.
inline bool is_pipe_work(const isa::Opcode& opcode) { return opcode.pipe != Pipe::S; }

inline Cause work_of(const isa::Opcode& opcode) {
  switch (opcode.action) {
    case isa::Action::Vector:
      return Cause::Vector;
    case isa::Action::Matrix:
      return Cause::Cube;
    case isa::Action::Move:
      return Cause::Move;
    case isa::Action::Transfer:
      return opcode.pipe == Pipe::MTE2 ? Cause::Load : Cause::Store;
    default:
      return Cause::Scalar;
  }
}

inline Cause latency_of(const isa::Opcode& opcode) {
  return opcode.action == isa::Action::Transfer ? Cause::MemoryLatency : Cause::ResultLatency;
}

// Shares out `cycles` of a pipe's instruction, which took `duration` once it was no longer blocked.
// Overlap with its neighbours hides latency first and work last. Calls charge(cause, cycles).
template <typename Charge>
void split_work(const isa::Opcode& opcode, const Delays& delays, Cycle duration, Cycle cycles,
                Charge charge) {
  const auto take = [&](Cause cause, Cycle most) {
    const Cycle part = std::min(cycles, most);
    if (part > 0) charge(cause, part);
    cycles -= part;
  };
  const Cycle lost = Cycle{delays.conflict} + delays.overhead + delays.contention + delays.latency;
  take(work_of(opcode), duration - std::min(duration, lost));
  take(Cause::Conflict, delays.conflict);
  take(Cause::ShortBursts, delays.overhead);
  take(Cause::Contention, delays.contention);
  take(latency_of(opcode), cycles);
}

}  // namespace aicsim::traces
