#include "configs/chip.h"

#include "isa/support/input_error.h"

namespace aicsim::configs {

const VectorTiming& VectorDescription::timing_of(std::string_view family) const {
  const auto found = families.find(family);
  return found == families.end() ? fallback : found->second;
}

const CoreKind* Chip::find_core_kind(std::string_view kind) const {
  for (const CoreKind& candidate : core_kinds) {
    if (candidate.name == kind) return &candidate;
  }
  return nullptr;
}

const CoreKind& Chip::vector_cores() const {
  for (const CoreKind& kind : core_kinds) {
    if (kind.has(Pipe::V)) return kind;
  }
  throw InputError("chip '" + name + "' has no core with a vector unit");
}

Cycle Chip::launch_overhead(int cores) const {
  const auto later_cores = static_cast<Cycle>(cores > 1 ? cores - 1 : 0);
  return launch.task_cycles + later_cores * launch.core_cycles + launch.first_block_cycles;
}

}  // namespace aicsim::configs
