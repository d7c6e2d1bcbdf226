// A finished run, as the analyses and writers here see it. It owns nothing.
#pragma once

#include <string>
#include <vector>

#include "configs/chip.h"
#include "isa/program.h"
#include "traces/counters.h"
#include "traces/recorder.h"

namespace aicsim::traces {

struct LaunchView {
  std::string name;
  Cycle offset = 0;  // from the start of the run
  Cycle cycles = 0;
  uint32_t blocks = 1;
  bool completed = false;
  const Counters* counters = nullptr;
  // Statements are numbered through the whole run: this launch's are from `first_statement` on, in
  // the order of their program counters.
  std::vector<const isa::Statement*> statements;
  uint32_t first_statement = 0;

  // The core that ended last; null if none ran.
  const CoreCounters* slowest_core() const;
};

inline constexpr uint32_t kNoStatement = UINT32_MAX;

struct RunView {
  const configs::Chip* chip = nullptr;
  const Recorder* recorder = nullptr;
  std::vector<LaunchView> launches;

  Cycle cycles() const;
  uint32_t statement_count() const;
  size_t launch_of(uint32_t statement) const;
  const isa::Statement& statement(uint32_t number) const;

  // Cores are numbered through the chip's kinds in order.
  const configs::CoreKind& kind_of(int core) const;
  int index_in_kind(int core) const;
  std::vector<int> cores() const;  // those that ran, in order
};

}  // namespace aicsim::traces
