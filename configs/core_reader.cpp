// Reads one kind of core from a chip file.
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "configs/chip_reader.h"
#include "isa/opcode.h"
#include "isa/support/names.h"

namespace aicsim::configs {
namespace {

constexpr int64_t kMostCoresOfAKind = 1024;
constexpr int64_t kMostBufferBytes = int64_t{64} << 20;
constexpr int64_t kMostChunkBytes = int64_t{1} << 20;

double read_bytes_per_cycle(const YamlNode& node) { return read_real(node, 0.01, 1e6); }

template <typename Iterator>
size_t position_of_key(const YamlNode& entry, Iterator names) {
  size_t position = 0;
  while (names[position] != entry.key()) ++position;
  return position;
}

BufferDescription read_buffer(const YamlNode& node) {
  node.allow_keys({"bytes", "bank_groups", "banks_per_group", "read_stall", "write_stall"});
  BufferDescription buffer;
  if (const YamlNode* groups = node.find("bank_groups")) {
    buffer.bank_groups = static_cast<int>(read_power_of_two(*groups, 1, 64));
  }
  if (const YamlNode* banks = node.find("banks_per_group")) {
    buffer.banks_per_group = read_count(*banks, 1, 64);
  }
  if (const YamlNode* share = node.find("read_stall")) buffer.read_stall = read_real(*share, 0, 1);
  if (const YamlNode* share = node.find("write_stall")) {
    buffer.write_stall = read_real(*share, 0, 1);
  }
  buffer.bytes = read_multiple(node.at("bytes"), kBlockBytes, kMostBufferBytes, "a block");
  return buffer;
}

RequestDescription read_request(const YamlNode& node) {
  node.allow_keys({"bytes", "cycles"});
  return {.bytes = read_power_of_two(node.at("bytes"), kBlockBytes, kMostLineBytes),
          .cycles = read_real(node.at("cycles"), 0, 1000)};
}

PipeDescription read_pipe(const YamlNode& node, Pipe which) {
  PipeDescription pipe;
  // MTE1 never reaches GM, but a file may give it a port.
  if (which == Pipe::V || which == Pipe::M || (which == Pipe::MTE1 && node.entries().size() <= 1)) {
    node.allow_keys({"queue_depth"});
  } else {
    node.allow_keys({"queue_depth", "bytes_per_cycle", "instruction_cycles", "request",
                     "unaligned_request", "chunk_bytes", "bytes_in_flight"});
    pipe.bytes_per_cycle = read_bytes_per_cycle(node.at("bytes_per_cycle"));
    pipe.instruction_cycles = read_cycles(node.at("instruction_cycles"));
    pipe.request = read_request(node.at("request"));
    pipe.unaligned_request = read_request(node.at("unaligned_request"));
    pipe.chunk_bytes =
        read_multiple(node.at("chunk_bytes"), pipe.request.bytes, kMostChunkBytes, "request.bytes");
    pipe.bytes_in_flight = node.at("bytes_in_flight").as_integer(1, 16 * kMostChunkBytes);
  }
  pipe.queue_depth = read_count(node.at("queue_depth"), 1, 4096);
  return pipe;
}

void read_scalar_unit(const YamlNode& node, CoreKind& kind) {
  node.allow_keys({"alu", "multiply", "divide", "floating", "taken_branch", "dispatch", "control",
                   "buffer_load", "buffer_store"});
  const auto cost = [&](std::string_view key) {
    return static_cast<uint32_t>(read_cycles(node.at(key), 1));
  };
  kind.scalar = {.alu = cost("alu"),
                 .multiply = cost("multiply"),
                 .divide = cost("divide"),
                 .floating = cost("floating"),
                 .taken_branch = cost("taken_branch")};
  kind.scalar_unit = {.dispatch = cost("dispatch"),
                      .control = cost("control"),
                      .buffer_load = cost("buffer_load"),
                      .buffer_store = cost("buffer_store")};
}

DataCacheDescription read_data_cache(const YamlNode& node) {
  node.allow_keys({"bytes", "line_bytes", "ways", "latency"});
  DataCacheDescription cache;
  cache.line_bytes = read_power_of_two(node.at("line_bytes"), 8, 512);
  cache.ways = read_count(node.at("ways"), 1, 64);
  cache.bytes = read_multiple(node.at("bytes"), cache.line_bytes * cache.ways, int64_t{1} << 20,
                              "line_bytes x ways");
  cache.latency = read_cycles(node.at("latency"), 1);
  return cache;
}

VectorTiming read_vector_timing(const YamlNode& node, VectorTiming timing) {
  node.allow_keys({"repeat_cycles", "repeat_cycles_b16", "fixed_cycles", "min_cycles", "latency"});
  if (const YamlNode* cycles = node.find("repeat_cycles")) {
    timing.repeat_cycles = timing.repeat_cycles_b16 = read_real(*cycles, 0.01, 1000);
  }
  if (const YamlNode* cycles = node.find("repeat_cycles_b16")) {
    timing.repeat_cycles_b16 = read_real(*cycles, 0.01, 1000);
  }
  if (const YamlNode* fixed = node.find("fixed_cycles")) timing.fixed_cycles = read_cycles(*fixed);
  if (const YamlNode* least = node.find("min_cycles")) timing.min_cycles = read_cycles(*least, 1);
  if (const YamlNode* latency = node.find("latency")) timing.latency = read_cycles(*latency);
  return timing;
}

std::vector<std::string> vector_family_names() {
  std::vector<std::string> names;
  for (const isa::Opcode& opcode : isa::all_opcodes()) {
    if (opcode.action != isa::Action::Vector) continue;
    if (std::ranges::find(names, opcode.family) == names.end()) names.emplace_back(opcode.family);
  }
  return names;
}

VectorDescription read_vector_unit(const YamlNode& node) {
  node.allow_keys({"write_delay", "default", "families"});
  VectorDescription unit;
  unit.write_delay = static_cast<Cycle>(node.at("write_delay").as_integer(1, 256));
  unit.fallback = read_vector_timing(node.at("default"), {});
  if (const YamlNode* families = node.find("families")) {
    families->allow_keys(vector_family_names());
    for (const YamlNode& family : families->entries()) {
      unit.families[family.key()] = read_vector_timing(family, unit.fallback);
    }
  }
  return unit;
}

PathDescription read_path(const YamlNode& node) {
  node.allow_keys({"bytes_per_cycle", "instruction_cycles", "burst_cycles", "latency"});
  PathDescription path{.bytes_per_cycle = read_bytes_per_cycle(node.at("bytes_per_cycle"))};
  if (const YamlNode* cycles = node.find("instruction_cycles")) {
    path.instruction_cycles = read_cycles(*cycles);
  }
  if (const YamlNode* cycles = node.find("burst_cycles")) {
    path.burst_cycles = read_real(*cycles, 0, 1000);
  }
  if (const YamlNode* cycles = node.find("latency")) path.latency = read_cycles(*cycles);
  return path;
}

void read_paths(const YamlNode& node, CoreKind& kind) {
  std::vector<std::string> names{"ND_to_NZ"};
  std::vector<PathDescription*> paths{&kind.nd_to_nz};
  for (size_t from = 0; from < kSpaceCount; ++from) {
    for (size_t to = 0; to < kSpaceCount; ++to) {
      if (from == to || !kind.has(static_cast<Space>(from)) || !kind.has(static_cast<Space>(to))) {
        continue;
      }
      names.push_back(fmt::format("{}_to_{}", kSpaceNames[from], kSpaceNames[to]));
      paths.push_back(&kind.paths[from][to]);
    }
  }
  node.allow_keys(names);
  for (const YamlNode& path : node.entries()) {
    *paths[position_of_key(path, names.begin())] = read_path(path);
  }
}

Img2colDescription read_img2col(const YamlNode& node) {
  node.allow_keys({"stride_cycles", "widest_stride", "row_cycles", "most_cycles"});
  return {.stride_cycles = read_cycles(node.at("stride_cycles")),
          .widest_stride = read_count(node.at("widest_stride"), 1, 64),
          .row_cycles = read_cycles(node.at("row_cycles")),
          .most_cycles = read_cycles(node.at("most_cycles"))};
}

CubeDescription read_cube(const YamlNode& node) {
  node.allow_keys({"step_cycles", "instruction_cycles", "latency", "unit_flag_latency", "img2col"});
  CubeDescription cube;
  const YamlNode& steps = node.at("step_cycles");
  steps.allow_keys({"float16", "bfloat16", "float32", "hf32", "int8", "int4"});
  for (const YamlNode& step : steps.entries()) {
    const double cycles = read_real(step, 0.01, 1000);
    if (const std::optional<DType> dtype = parse_dtype(step.key())) {
      cube.step_cycles[*dtype] = cycles;
    } else {
      cube.hf32_step_cycles = cycles;
    }
  }
  cube.instruction_cycles = read_cycles(node.at("instruction_cycles"));
  cube.latency = read_cycles(node.at("latency"));
  if (const YamlNode* cycles = node.find("unit_flag_latency")) {
    cube.unit_flag_latency = read_cycles(*cycles);
  }
  if (const YamlNode* loads = node.find("img2col")) cube.img2col = read_img2col(*loads);
  return cube;
}

// Those whose name or family fits a pattern, in which * stands for anything.
std::vector<const isa::Opcode*> opcodes_matching(const std::string& pattern,
                                                 const YamlNode& place) {
  std::vector<const isa::Opcode*> found;
  std::vector<std::string> names;
  for (const isa::Opcode& opcode : isa::all_opcodes()) {
    if (opcode.family == pattern || fnmatch(pattern.c_str(), opcode.name.c_str(), 0) == 0) {
      found.push_back(&opcode);
    }
  }
  if (!found.empty()) return found;
  for (const isa::Opcode& opcode : isa::all_opcodes()) names.push_back(opcode.name);
  place.fail(fmt::format("no instruction matches '{}'; {}", pattern, suggest(pattern, names)));
}

std::vector<const isa::Opcode*> read_lacks(const YamlNode& node) {
  std::vector<const isa::Opcode*> lacks;
  for (const YamlNode& pattern : node.items()) {
    const auto found = opcodes_matching(pattern.as_string(), pattern);
    lacks.insert(lacks.end(), found.begin(), found.end());
  }
  std::ranges::sort(lacks);
  return lacks;
}

// {vsel: {mode: [0, 0]}}
std::vector<OperandLimit> read_limits(const YamlNode& node) {
  std::vector<OperandLimit> limits;
  for (const YamlNode& pattern : node.entries()) {
    for (const isa::Opcode* opcode : opcodes_matching(pattern.key(), pattern)) {
      std::vector<std::string> names;
      for (const isa::OperandSpec& operand : opcode->operands) names.emplace_back(operand.name);
      pattern.allow_keys(names);
      for (const YamlNode& range : pattern.entries()) {
        if (range.items().size() != 2) range.fail("expected [least, greatest]");
        const int64_t least = range.items()[0].as_integer();
        limits.push_back({opcode, position_of_key(range, names.begin()), least,
                          range.items()[1].as_integer(least)});
      }
    }
  }
  return limits;
}

void read_flags(const YamlNode& node, CoreKind& kind) {
  node.allow_keys({"ids", "latency", "between"});
  kind.event_ids = read_count(node.at("ids"), 1, 8);
  kind.flag_latency = read_cycles(node.at("latency"));

  std::vector<std::string> names;
  std::vector<size_t> pipes;
  for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
    if (!kind.has(static_cast<Pipe>(pipe))) continue;
    names.emplace_back(kPipeNames[pipe]);
    pipes.push_back(pipe);
  }
  for (const YamlNode& group : node.at("between").items()) {
    for (const YamlNode& first : group.items()) {
      for (const YamlNode& second : group.items()) {
        const size_t from = pipes[first.as_choice(names)];
        const size_t to = pipes[second.as_choice(names)];
        kind.flag_pairs[from][to] = from != to;
      }
    }
  }
}

CrossCoreDescription read_cross_core(const YamlNode& node) {
  node.allow_keys({"ids", "max_count", "group_size", "latency"});
  return {.flag_ids = read_count(node.at("ids"), 0, 16),
          .max_count = read_count(node.at("max_count"), 1, 65535),
          .group_size = read_count(node.at("group_size"), 1, kMostCoresOfAKind),
          .latency = read_cycles(node.at("latency"), 1)};
}

}  // namespace

CoreKind read_core_kind(const YamlNode& node) {
  node.allow_keys({"count", "buffers", "pipes", "scalar", "data_cache", "vector", "cube", "paths",
                   "flags", "cross_core", "lacks", "limits"});
  CoreKind kind;
  kind.name = node.key();
  kind.count = read_count(node.at("count"), 1, kMostCoresOfAKind);

  const YamlNode& buffers = node.at("buffers");
  buffers.allow_keys({kSpaceNames.begin() + 1, kSpaceNames.end()});  // all but GM
  for (const YamlNode& buffer : buffers.entries()) {
    kind.buffers[position_of_key(buffer, kSpaceNames.begin())] = read_buffer(buffer);
  }
  const YamlNode& pipes = node.at("pipes");
  pipes.allow_keys({kPipeNames.begin() + 1, kPipeNames.end() - 1});  // all but S and ALL
  for (const YamlNode& pipe : pipes.entries()) {
    const size_t index = position_of_key(pipe, kPipeNames.begin());
    kind.pipes[index] = read_pipe(pipe, static_cast<Pipe>(index));
  }

  read_scalar_unit(node.at("scalar"), kind);
  kind.data_cache = read_data_cache(node.at("data_cache"));
  read_flags(node.at("flags"), kind);
  if (const YamlNode* signals = node.find("cross_core"))
    kind.cross_core = read_cross_core(*signals);
  if (kind.has(Pipe::V)) {
    if (buffers.find("UB") == nullptr) buffers.fail("a core with the pipe V needs the buffer UB");
    kind.vector = read_vector_unit(node.at("vector"));
    kind.vector_latency = kind.vector.fallback.latency;
  } else if (const YamlNode* unit = node.find("vector")) {
    unit->fail("a core without the pipe V has no vector unit");
  }
  if (const YamlNode* unit = node.find("cube")) {
    if (!kind.has(Pipe::M)) unit->fail("a core without the pipe M has no cube");
    kind.cube = read_cube(*unit);
  }
  if (const YamlNode* paths = node.find("paths")) read_paths(*paths, kind);
  if (const YamlNode* lacks = node.find("lacks")) kind.lacks = read_lacks(*lacks);
  if (const YamlNode* limits = node.find("limits")) kind.limits = read_limits(*limits);
  return kind;
}

}  // namespace aicsim::configs
