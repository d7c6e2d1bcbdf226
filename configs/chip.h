// What a chip file says. docs/chips.md explains each figure.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "isa/instruction_source.h"
#include "isa/machine.h"

namespace aicsim::configs {

class YamlNode;

struct BufferDescription {
  int64_t bytes = 0;  // 0 if the core has no such buffer
  // Consecutive blocks go to consecutive groups; each group's banks split the addresses evenly.
  int bank_groups = 1;
  int banks_per_group = 1;
};

// How a transfer pipe cuts a burst up. No request crosses a multiple of `bytes`.
struct RequestDescription {
  int64_t bytes = 0;
  double cycles = 0;  // from one request to the next
};

struct PipeDescription {
  int queue_depth = 0;         // 0 if the core has no such pipe
  double bytes_per_cycle = 0;  // the width of a transfer pipe's port; 0 if it has none
  Cycle instruction_cycles = 0;
  RequestDescription request;
  RequestDescription unaligned_request;  // for a burst that does not start on a block
  int64_t chunk_bytes = 0;
  int64_t bytes_in_flight = 0;
};

struct VectorTiming {
  double repeat_cycles = 1;
  double repeat_cycles_b16 = 1;  // with sources of 16 bits or fewer
  Cycle fixed_cycles = 0;        // for which it holds the pipe, however many repeats it has
  Cycle min_cycles = 1;
  Cycle latency = 0;  // from its last repeat to its result
};

struct VectorDescription {
  Cycle write_delay = 1;  // from a repeat's last read of UB to its write
  VectorTiming fallback;
  std::map<std::string, VectorTiming, std::less<>> families;

  const VectorTiming& timing_of(std::string_view family) const;
};

// The scalar instructions that the core runs, rather than the instruction source.
struct ScalarUnitDescription {
  Cycle dispatch = 1;
  Cycle control = 1;
  Cycle buffer_load = 1;
  Cycle buffer_store = 1;
};

struct DataCacheDescription {
  int64_t bytes = 0;
  int64_t line_bytes = 0;
  int ways = 1;
  Cycle latency = 1;
};

struct CrossCoreDescription {
  int flag_ids = 0;  // 0 if the cores cannot signal each other
  int max_count = 0;
  int group_size = 1;
  Cycle latency = 1;
};

struct CoreKind {
  std::string name;
  int count = 0;
  int event_ids = 0;
  std::array<BufferDescription, kSpaceCount> buffers;
  std::array<PipeDescription, kPipeCount> pipes;
  isa::ScalarCosts scalar;
  Cycle vector_latency = 0;  // from a typical vector instruction's last repeat to its result
  Cycle flag_latency = 0;
  std::array<std::array<bool, kPipeCount>, kPipeCount> flag_pairs{};  // [from][to]
  ScalarUnitDescription scalar_unit;
  DataCacheDescription data_cache;
  VectorDescription vector;
  CrossCoreDescription cross_core;

  bool has(Pipe pipe) const { return pipe == Pipe::S || pipes[index_of(pipe)].queue_depth > 0; }
};

struct L2Description {
  int64_t bytes = 0;
  int64_t line_bytes = 0;
  double bytes_per_cycle = 0;  // peak, for the whole chip
  Cycle latency = 0;           // of a read
  Cycle write_latency = 0;
  int ways = 1;
  int64_t sector_bytes = 0;  // the unit in which it spends its bandwidth
};

struct HbmDescription {
  int64_t bytes = 0;
  double bytes_per_cycle = 0;  // peak
  Cycle latency = 0;
  // Each request holds the memory for as long as this many more bytes would.
  int64_t read_overhead_bytes = 0;
  int64_t write_overhead_bytes = 0;
};

struct LaunchDescription {
  Cycle task_cycles = 0;
  Cycle core_cycles = 0;  // from starting one core to starting the next
  Cycle first_block_cycles = 0;
  Cycle next_block_cycles = 0;
};

struct Chip {
  std::string name;
  std::string description;
  double mhz = 0;
  double timer_mhz = 0;
  std::vector<CoreKind> core_kinds;
  L2Description l2;
  HbmDescription hbm;
  LaunchDescription launch;

  const CoreKind* find_core_kind(std::string_view kind) const;
  // The kind of core that has the vector unit.
  const CoreKind& vector_cores() const;
  // From a launch on that many cores to the first instruction of the last of them.
  Cycle launch_overhead(int cores) const;
  double to_microseconds(Cycle cycles) const { return static_cast<double>(cycles) / mhz; }
};

std::vector<std::string> builtin_chip_names();

// A built-in chip in any letter case, or a chip file relative to `folder`. Throws InputError.
Chip load_chip(const std::string& name_or_path, const std::filesystem::path& folder = {});

// The same in two steps: the figures as one tree, with `extends` followed, and what they describe.
// emit_yaml() of the tree is a chip file.
YamlNode load_chip_tree(const std::string& name_or_path, const std::filesystem::path& folder = {});
Chip read_chip(const YamlNode& tree);

}  // namespace aicsim::configs
