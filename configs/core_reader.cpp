// Reads one kind of core from a chip file.
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "configs/chip_reader.h"
#include "isa/opcode.h"
#include "isa/support/names.h"

namespace aicsim::configs {
namespace {

template <typename Iterator>
size_t position_of_key(const YamlNode& entry, Iterator names) {
  size_t position = 0;
  while (names[position] != entry.key()) ++position;
  return position;
}

BufferDescription read_buffer(const Section& section) {
  return {.bytes = section.whole("bytes"),
          .bank_groups = section.count("bank_groups"),
          .banks_per_group = section.count("banks_per_group"),
          .read_stall = section.real("read_stall"),
          .write_stall = section.real("write_stall")};
}

RequestDescription read_request(const Section& section) {
  return {.bytes = section.whole("bytes"), .cycles = section.real("cycles")};
}

PipeDescription read_pipe(const Section& section, Pipe which) {
  PipeDescription pipe{.queue_depth = section.count("queue_depth")};
  // MTE1 never reaches GM, but a file may give it a port.
  const bool is_portless = which == Pipe::MTE1 && section.node().entries().size() == 1;
  if (which == Pipe::V || which == Pipe::M || is_portless) return pipe;
  pipe.bytes_per_cycle = section.real("bytes_per_cycle");
  pipe.instruction_cycles = section.cycles("instruction_cycles");
  pipe.request = read_request(section.at("request"));
  pipe.unaligned_request = read_request(section.at("unaligned_request"));
  pipe.unaligned_burst_cycles = section.real("unaligned_burst_cycles");
  pipe.chunk_bytes = read_multiple(section, "chunk_bytes", pipe.request.bytes, "request.bytes");
  pipe.bytes_in_flight = section.whole("bytes_in_flight");
  return pipe;
}

void read_scalar_unit(const Section& section, CoreKind& kind) {
  const auto cost = [&](std::string_view key) { return static_cast<uint32_t>(section.whole(key)); };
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

DataCacheDescription read_data_cache(const Section& section) {
  DataCacheDescription cache;
  cache.line_bytes = section.whole("line_bytes");
  cache.ways = section.count("ways");
  cache.bytes = read_multiple(section, "bytes", cache.line_bytes * cache.ways, "line_bytes x ways");
  cache.latency = section.cycles("latency");
  return cache;
}

// A figure that it leaves out is that of `base`, or with none the table's default.
VectorTiming read_vector_timing(const Section& section, const VectorTiming* base) {
  VectorTiming timing = base ? *base : VectorTiming{};
  const auto gives = [&](std::string_view key) { return base == nullptr || section.has(key); };
  if (gives("repeat_cycles")) {
    timing.repeat_cycles = timing.repeat_cycles_b16 = section.real("repeat_cycles");
  }
  if (section.has("repeat_cycles_b16"))
    timing.repeat_cycles_b16 = section.real("repeat_cycles_b16");
  if (gives("fixed_cycles")) timing.fixed_cycles = section.cycles("fixed_cycles");
  if (gives("partial_block_cycles")) {
    timing.partial_block_cycles = section.cycles("partial_block_cycles");
  }
  if (gives("min_cycles")) timing.min_cycles = section.cycles("min_cycles");
  if (gives("latency")) timing.latency = section.cycles("latency");
  return timing;
}

VectorDescription read_vector_unit(const Section& section) {
  VectorDescription unit{.write_delay = section.cycles("write_delay"),
                         .fallback = read_vector_timing(section.at("default"), nullptr)};
  if (const auto families = section.find("families")) {
    for (const YamlNode& family : families->node().entries()) {
      unit.families[family.key()] = read_vector_timing(families->at(family.key()), &unit.fallback);
    }
  }
  return unit;
}

PathDescription read_path(const Section& section) {
  return {.bytes_per_cycle = section.real("bytes_per_cycle"),
          .instruction_cycles = section.cycles("instruction_cycles"),
          .burst_cycles = section.real("burst_cycles"),
          .latency = section.cycles("latency")};
}

void read_paths(const Section& section, CoreKind& kind) {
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
  section.node().allow_keys(names);
  for (const YamlNode& path : section.node().entries()) {
    *paths[position_of_key(path, names.begin())] = read_path(section.at(path.key()));
  }
}

Img2colDescription read_img2col(const Section& section) {
  return {.stride_cycles = section.cycles("stride_cycles"),
          .widest_stride = section.count("widest_stride"),
          .row_cycles = section.cycles("row_cycles"),
          .most_cycles = section.cycles("most_cycles")};
}

CubeDescription read_cube(const Section& section) {
  CubeDescription cube;
  const Section steps = section.at("step_cycles");
  for (const YamlNode& step : steps.node().entries()) {
    const std::optional<DType> dtype = parse_dtype(step.key());
    (dtype ? cube.step_cycles[*dtype] : cube.hf32_step_cycles) = steps.real(step.key());
  }
  cube.instruction_cycles = section.cycles("instruction_cycles");
  cube.latency = section.cycles("latency");
  cube.unit_flag_latency = section.cycles("unit_flag_latency");
  if (const auto loads = section.find("img2col")) cube.img2col = read_img2col(*loads);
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

void read_flags(const Section& section, CoreKind& kind) {
  kind.event_ids = section.count("ids");
  kind.flag_latency = section.cycles("latency");

  std::vector<std::string> names;
  std::vector<size_t> pipes;
  for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
    if (!kind.has(static_cast<Pipe>(pipe))) continue;
    names.emplace_back(kPipeNames[pipe]);
    pipes.push_back(pipe);
  }
  for (const YamlNode& group : section.node().at("between").items()) {
    for (const YamlNode& first : group.items()) {
      for (const YamlNode& second : group.items()) {
        const size_t from = pipes[first.as_choice(names)];
        const size_t to = pipes[second.as_choice(names)];
        kind.flag_pairs[from][to] = from != to;
      }
    }
  }
}

CrossCoreDescription read_cross_core(const Section& section) {
  return {.flag_ids = section.count("ids"),
          .max_count = section.count("max_count"),
          .group_size = section.count("group_size"),
          .latency = section.cycles("latency")};
}

}  // namespace

CoreKind read_core_kind(const Section& section) {
  const YamlNode& node = section.node();
  CoreKind kind;
  kind.name = node.key();
  kind.count = section.count("count");

  const Section buffers = section.at("buffers");
  for (const YamlNode& buffer : buffers.node().entries()) {
    kind.buffers[position_of_key(buffer, kSpaceNames.begin())] =
        read_buffer(buffers.at(buffer.key()));
  }
  const Section pipes = section.at("pipes");
  for (const YamlNode& pipe : pipes.node().entries()) {
    const size_t index = position_of_key(pipe, kPipeNames.begin());
    kind.pipes[index] = read_pipe(pipes.at(pipe.key()), static_cast<Pipe>(index));
  }

  read_scalar_unit(section.at("scalar"), kind);
  kind.data_cache = read_data_cache(section.at("data_cache"));
  read_flags(section.at("flags"), kind);
  if (const auto signals = section.find("cross_core")) kind.cross_core = read_cross_core(*signals);
  if (kind.has(Pipe::V)) {
    if (!buffers.has("UB")) buffers.node().fail("a core with the pipe V needs the buffer UB");
    kind.vector = read_vector_unit(section.at("vector"));
    kind.vector_latency = kind.vector.fallback.latency;
  } else if (const YamlNode* unit = node.find("vector")) {
    unit->fail("a core without the pipe V has no vector unit");
  }
  if (const YamlNode* unit = node.find("cube")) {
    if (!kind.has(Pipe::M)) unit->fail("a core without the pipe M has no cube");
    kind.cube = read_cube(section.at("cube"));
  }
  if (const auto paths = section.find("paths")) read_paths(*paths, kind);
  if (const YamlNode* lacks = node.find("lacks")) kind.lacks = read_lacks(*lacks);
  if (const YamlNode* limits = node.find("limits")) kind.limits = read_limits(*limits);
  return kind;
}

}  // namespace aicsim::configs
