#include "configs/chip.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/support/input_error.h"
#include "isa/support/names.h"

namespace aicsim::configs {
namespace {

const CoreKind* find_kind_with(const Chip& chip, Pipe pipe) {
  for (const CoreKind& kind : chip.core_kinds) {
    if (kind.has(pipe)) return &kind;
  }
  return nullptr;
}

// Of the first operand in that role.
std::optional<Space> space_in_role(const isa::Opcode& opcode, isa::OperandRole role) {
  const auto found = std::ranges::find(opcode.operands, role, &isa::OperandSpec::role);
  return found == opcode.operands.end() ? std::nullopt : std::optional(found->space);
}

std::optional<std::string> missing_path(const CoreKind& kind, const isa::Opcode& opcode) {
  const std::optional<Space> from = space_in_role(opcode, isa::OperandRole::Reads);
  const std::optional<Space> to = space_in_role(opcode, isa::OperandRole::Writes);
  if (!from || !to || kind.bandwidth(*from, *to) > 0) return std::nullopt;
  return fmt::format("has no path from {} to {}", name_of(*from), name_of(*to));
}

}  // namespace

double CubeDescription::macs_per_cycle(DType dtype) const {
  const auto found = step_cycles.find(dtype);
  if (found == step_cycles.end()) return 0;
  const int64_t depth = kBlockBytes * 8 / bits_of(dtype);
  return static_cast<double>(kFractalRows * depth * kFractalRows) / found->second;
}

double CoreKind::bandwidth(Space from, Space to) const {
  if (!has(from) || !has(to)) return 0;
  const double width = path(from, to).bytes_per_cycle;
  if (from != Space::GM && to != Space::GM) return width;
  const Pipe pipe = from == Space::GM ? Pipe::MTE2 : from == Space::L0C ? Pipe::FIX : Pipe::MTE3;
  const double port = pipes[index_of(pipe)].bytes_per_cycle;
  return width > 0 ? std::min(width, port) : port;
}

bool CoreKind::runs(std::string_view opcode) const {
  const isa::Opcode* found = isa::find_opcode(opcode);
  return found != nullptr && runs(*found);
}

bool CoreKind::runs_with(const isa::Opcode& opcode, std::string_view operand, int64_t value) const {
  const std::optional<size_t> index = opcode.find_operand(operand);
  return index && runs(opcode) && opcode.operands[*index].accepts(value) &&
         !why_not(opcode, *index, value);
}

std::optional<std::string> CoreKind::why_not(const isa::Opcode& opcode) const {
  using isa::Action;
  if (!has(opcode.pipe)) return fmt::format("has no pipe {}", name_of(opcode.pipe));
  for (const isa::OperandSpec& operand : opcode.operands) {
    if (operand.is_address() && !operand.fallback && !has(operand.space)) {
      return fmt::format("has no {}", name_of(operand.space));
    }
  }
  if (std::ranges::binary_search(lacks, &opcode)) return "lacks it";
  if (opcode.action == Action::Move || opcode.action == Action::Transfer) {
    return missing_path(*this, opcode);
  }
  if (opcode.action == Action::Matrix && !cube.step_cycles.contains(opcode.dtype)) {
    return fmt::format("cannot multiply {} matrices", name_of(opcode.dtype));
  }
  const bool signals = opcode.action == Action::SignalCores || opcode.action == Action::WaitCores;
  if (signals && cross_core.flag_ids == 0) return "has no cross-core flags";
  return std::nullopt;
}

std::optional<std::string> CoreKind::why_not(const isa::Opcode& opcode, size_t operand,
                                             int64_t value) const {
  for (const OperandLimit& limit : limits) {
    if (limit.opcode != &opcode || limit.operand != operand) continue;
    if (value >= limit.min && value <= limit.max) continue;
    return fmt::format("takes {} {}, not {}", opcode.operands[operand].name,
                       limit.min == limit.max ? fmt::format("{} only", limit.min)
                                              : fmt::format("{} to {}", limit.min, limit.max),
                       value);
  }
  return std::nullopt;
}

const VectorTiming& VectorDescription::timing_of(std::string_view family) const {
  const auto found = families.find(family);
  return found == families.end() ? fallback : found->second;
}

const CoreKind* Chip::find_core_kind(std::string_view kind) const {
  for (const CoreKind& candidate : core_kinds) {
    if (candidate.name == kind) return &candidate;
  }
  if (kind == "vector") return find_kind_with(*this, Pipe::V);
  return kind == "cube" ? find_kind_with(*this, Pipe::M) : nullptr;
}

const CoreKind& Chip::vector_cores() const {
  const CoreKind* kind = find_core_kind("vector");
  if (kind == nullptr || !kind->has(Pipe::V)) {
    throw InputError("chip '" + name + "' has no core with a vector unit");
  }
  return *kind;
}

const CoreKind& Chip::cube_cores() const {
  if (!has_cube()) throw InputError("chip '" + name + "' has no core with a cube");
  return *find_core_kind("cube");
}

bool Chip::has_cube() const {
  const CoreKind* kind = find_core_kind("cube");
  return kind != nullptr && kind->has(Pipe::M);
}

bool Chip::is_coupled() const { return has_cube() && cube_cores().has(Pipe::V); }

int Chip::mixed_groups() const {
  const CoreKind* vector = find_core_kind("vector");
  if (!has_cube() || is_coupled() || vector == nullptr) return 0;
  return std::min(cube_cores().count, vector->count / vector->cross_core.group_size);
}

void Chip::check_runs(const isa::Program& program) const {
  const CoreKind* kind = find_core_kind(program.core);
  if (kind == nullptr) {
    std::vector<std::string> kinds;
    for (const CoreKind& other : core_kinds) kinds.push_back(other.name);
    throw InputError(fmt::format("kernel '{}' runs on '{}' cores, and chip '{}' has none; {}",
                                 program.name, program.core, name, suggest(program.core, kinds)));
  }
  for (const isa::Statement& statement : program.statements) {
    const isa::Opcode& opcode = *statement.opcode;
    std::optional<std::string> cause = kind->why_not(opcode);
    for (size_t i = 0; !cause && i < statement.operands.size(); ++i) {
      const isa::Operand& operand = statement.operands[i];
      if (!operand.is_register) cause = kind->why_not(opcode, i, operand.value);
    }
    if (!cause) continue;
    for (const CoreKind& other : core_kinds) {
      if (kind->runs(opcode) || !other.runs(opcode)) continue;
      *cause += fmt::format("; it belongs under `.core {}`", other.name);
      break;
    }
    throw InputError(
        {statement.source.file, statement.source.line},
        fmt::format("cannot run {}: a {} core of {} {}", opcode.name, kind->name, name, *cause));
  }
}

std::string Chip::calibration() const {
  return calibrated.empty() ? "not calibrated" : "calibrated against " + calibrated;
}

Cycle Chip::launch_overhead(int cores) const {
  const auto later_cores = static_cast<Cycle>(cores > 1 ? cores - 1 : 0);
  return launch.task_cycles + later_cores * launch.core_cycles + launch.first_block_cycles;
}

}  // namespace aicsim::configs
