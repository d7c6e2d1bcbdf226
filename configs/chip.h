// What a chip file says. docs/chips.md explains each figure.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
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
  // When a move reads the bank that a load from GM is writing, each loses this share of the move's
  // time.
  double read_stall = 0;
  double write_stall = 0;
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
  RequestDescription unaligned_request;  // for one of several bursts that starts off a block
  int64_t chunk_bytes = 0;
  int64_t bytes_in_flight = 0;
  double unaligned_burst_cycles = 0;  // for any burst that starts off a block
};

// What moving data from one space to another costs. With GM at one end, it comes on top of the
// pipe's own figures.
struct PathDescription {
  double bytes_per_cycle = 0;  // 0 if there is no such path
  Cycle instruction_cycles = 0;
  double burst_cycles = 0;
  Cycle latency = 0;
};

// What an img2col load adds to the time of each fractal.
struct Img2colDescription {
  Cycle stride_cycles = 0;  // for each step of the horizontal stride past the first
  int widest_stride = 1;    // a wider one, or one that is no power of two, costs the most
  Cycle row_cycles = 0;     // for each row of the output, if the fractal spans several
  Cycle most_cycles = 0;
};

// A step multiplies a fractal of A by a fractal of B.
struct CubeDescription {
  std::map<DType, double> step_cycles;  // by the type of A and B; empty if there is no cube
  double hf32_step_cycles = 0;          // 0 if there is no such mode
  Cycle instruction_cycles = 0;
  Cycle latency = 0;            // from its last step to its result
  Cycle unit_flag_latency = 0;  // from filling or emptying a unit of L0C to the other side's use
  Img2colDescription img2col;

  // 0 if the cube lacks the type.
  double macs_per_cycle(DType dtype) const;
};

struct VectorTiming {
  double repeat_cycles = 1;
  double repeat_cycles_b16 = 1;    // with sources of 16 bits or fewer
  Cycle fixed_cycles = 0;          // for which it holds the pipe, however many repeats it has
  Cycle partial_block_cycles = 0;  // more, if what it writes ends inside a block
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

// An operand of which a core takes only some of the values.
struct OperandLimit {
  const isa::Opcode* opcode = nullptr;
  size_t operand = 0;
  int64_t min = 0;
  int64_t max = 0;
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
  CubeDescription cube;
  std::array<std::array<PathDescription, kSpaceCount>, kSpaceCount> paths;  // [from][to]
  PathDescription nd_to_nz;  // takes the place of the path from GM to L1 in a load that converts
  CrossCoreDescription cross_core;
  std::vector<const isa::Opcode*> lacks;  // though it has their pipes and buffers; sorted
  std::vector<OperandLimit> limits;

  bool has(Pipe pipe) const { return pipe == Pipe::S || pipes[index_of(pipe)].queue_depth > 0; }
  bool has(Space space) const { return space == Space::GM || bytes_of(space) > 0; }
  int64_t bytes_of(Space space) const { return buffers[index_of(space)].bytes; }
  const PathDescription& path(Space from, Space to) const {
    return paths[index_of(from)][index_of(to)];
  }
  // The most bytes a cycle that one core can move that way; 0 if it cannot.
  double bandwidth(Space from, Space to) const;

  bool runs(const isa::Opcode& opcode) const { return !why_not(opcode); }
  // Also false if there is no instruction of that name.
  bool runs(std::string_view opcode) const;
  // Whether it runs the instruction with that value of an operand: runs_with(vsel, "mode", 2).
  bool runs_with(const isa::Opcode& opcode, std::string_view operand, int64_t value) const;
  // What keeps it from running an instruction, as the end of a sentence: "has no pipe M".
  std::optional<std::string> why_not(const isa::Opcode& opcode) const;
  std::optional<std::string> why_not(const isa::Opcode& opcode, size_t operand,
                                     int64_t value) const;
};

struct L2Description {
  int64_t bytes = 0;
  int64_t line_bytes = 0;
  double bytes_per_cycle = 0;  // peak, for the whole chip
  Cycle latency = 0;           // of a read
  Cycle write_latency = 0;
  int ways = 1;
  int64_t sector_bytes = 0;    // the unit in which it spends its bandwidth
  Cycle same_line_cycles = 0;  // between requests for one line; 0 if they never wait
};

struct HbmDescription {
  int64_t bytes = 0;
  double bytes_per_cycle = 0;  // peak
  Cycle latency = 0;
  // Each request holds the memory for as long as this many more bytes would.
  int64_t read_overhead_bytes = 0;
  int64_t write_overhead_bytes = 0;
  int64_t same_line_overhead_bytes = 0;  // if another request for the line is waiting
  int64_t page_overhead_bytes = 0;       // for each page that a chunk reads from
  int64_t page_bytes = 4096;
  // A read queues for at least this, times the share of the last `load_cycles` that was busy.
  Cycle loaded_latency = 0;
  Cycle load_cycles = 1;
  // For each write that falls among reads: those of about the last `turnaround_cycles`.
  int64_t turnaround_bytes = 0;
  Cycle turnaround_cycles = 1;
};

struct LaunchDescription {
  Cycle task_cycles = 0;
  Cycle core_cycles = 0;  // from starting one core to starting the next
  Cycle first_block_cycles = 0;
  Cycle next_block_cycles = 0;
};

// The host's side of the runtime, in the cores' cycles.
struct HostDescription {
  double bytes_per_cycle = 0;  // of the link, in each direction
  Cycle copy_cycles = 0;       // before a copy's first byte
  Cycle submit_cycles = 0;     // for which the host is busy putting a task on a stream
  Cycle event_cycles = 0;      // to record an event, or to go on after waiting for one
  Cycle sync_cycles = 0;       // from the end of what the host waits for to its going on
};

// A task holds one core for task_cycles + operations / operations_per_cycle + the bytes of its
// tensors / bytes_per_cycle.
struct AiCpuDescription {
  int cores = 0;
  Cycle task_cycles = 0;
  double operations_per_cycle = 0;
  double bytes_per_cycle = 0;
};

struct Chip {
  std::string name;
  std::string description;
  std::string calibrated;  // against what; empty if it is not
  double mhz = 0;
  double timer_mhz = 0;
  std::vector<CoreKind> core_kinds;
  L2Description l2;
  HbmDescription hbm;
  LaunchDescription launch;
  std::optional<HostDescription> host;  // without it, the host costs nothing
  std::optional<AiCpuDescription> ai_cpu;

  // By name. "vector" and "cube" also find the first kind with that unit, whatever its name.
  const CoreKind* find_core_kind(std::string_view kind) const;
  // The kinds that run vector work and cube work. They throw InputError if there is none.
  const CoreKind& vector_cores() const;
  const CoreKind& cube_cores() const;
  bool has_cube() const;
  // One core has both units, and the cube's results leave through UB.
  bool is_coupled() const;
  // How many blocks of a mixed launch run at once, each on a cube core and
  // `vector_cores().cross_core.group_size` vector cores; 0 if the chip cannot run one.
  int mixed_groups() const;
  // Throws InputError, placed at its source line, for the first instruction that the chip lacks.
  void check_runs(const isa::Program& program) const;
  // From a launch on that many cores to the first instruction of the last of them.
  Cycle launch_overhead(int cores) const;
  // "calibrated against ..." or "not calibrated".
  std::string calibration() const;
  std::string_view calibration_in_brief() const {
    return calibrated.empty() ? "not calibrated" : "calibrated";
  }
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
