// What a chip file says. docs/chips.md explains each figure.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "isa/instruction_source.h"
#include "isa/machine.h"

namespace aicsim::configs {

struct BufferDescription {
  int64_t bytes = 0;  // 0 if the core has no such buffer
  // Consecutive blocks go to consecutive groups; each group's banks split the addresses evenly.
  int bank_groups = 1;
  int banks_per_group = 1;
};

struct PipeDescription {
  int queue_depth = 0;         // 0 if the core has no such pipe
  double bytes_per_cycle = 0;  // the width of a transfer pipe's port
};

struct CoreKind {
  std::string name;
  int count = 0;
  int event_ids = 0;
  std::array<BufferDescription, kSpaceCount> buffers;
  std::array<PipeDescription, kPipeCount> pipes;
  isa::ScalarCosts scalar;
  Cycle vector_latency = 0;  // from a typical vector instruction's last repeat to its result
};

struct L2Description {
  int64_t bytes = 0;
  int64_t line_bytes = 0;
  double bytes_per_cycle = 0;  // peak, for the whole chip
  Cycle latency = 0;
};

struct HbmDescription {
  int64_t bytes = 0;
  double bytes_per_cycle = 0;  // peak
  Cycle latency = 0;
};

struct Chip {
  std::string name;
  std::string description;
  double mhz = 0;
  std::vector<CoreKind> core_kinds;
  L2Description l2;
  HbmDescription hbm;

  const CoreKind* find_core_kind(std::string_view kind) const;
  // The kind of core that has the vector unit.
  const CoreKind& vector_cores() const;
  // What a launch on that many cores costs before they have all started, and after they end.
  Cycle launch_overhead(int cores) const;
  double to_microseconds(Cycle cycles) const { return static_cast<double>(cycles) / mhz; }
};

std::vector<std::string> builtin_chip_names();

// A built-in chip in any letter case, or a chip file relative to `folder`. Throws InputError.
Chip load_chip(const std::string& name_or_path, const std::filesystem::path& folder = {});

}  // namespace aicsim::configs
