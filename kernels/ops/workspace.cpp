#include "kernels/ops/workspace.h"

#include <fmt/format.h>

#include "isa/support/names.h"

namespace aicsim::kernels {
namespace {

int64_t workspace_bytes(const Compiled& compiled) {
  int64_t bytes = 0;
  for (const Workspace& workspace : compiled.workspaces) bytes += workspace.bytes;
  return bytes;
}

const Algorithm& algorithm_within(const Operator& op, const OpCall& call, const configs::Chip& chip,
                                  std::string_view name, const Tiling& tiling, int64_t limit) {
  const Algorithm& preferred = choose_algorithm(op, call, chip, name);
  const int64_t needed = workspace_bytes(compile_call(preferred, call, chip, tiling));
  if (needed <= limit) return preferred;
  for (const Algorithm& other : op.algorithms) {
    if (&other == &preferred || !equal_ignoring_case(name, "auto")) continue;
    if (other.objection && other.objection(call, chip)) continue;
    try {
      if (workspace_bytes(compile_call(other, call, chip, tiling)) <= limit) return other;
    } catch (const KeyError&) {
      continue;  // the tiling was meant for the preferred one
    }
  }
  throw KeyError("workspace_limit",
                 fmt::format("{} bytes of workspace are too few: {}'s algorithm '{}' needs {}",
                             limit, op.name, preferred.name, needed));
}

}  // namespace

CompiledCall compile_within(const Operator& op, const OpCall& call, const configs::Chip& chip,
                            std::string_view algorithm, const Tiling& tiling,
                            std::optional<int64_t> workspace_limit, const IrObserver& observer) {
  const Algorithm& chosen =
      workspace_limit ? algorithm_within(op, call, chip, algorithm, tiling, *workspace_limit)
                      : choose_algorithm(op, call, chip, algorithm);
  return {&chosen, compile_call(chosen, call, chip, tiling, observer)};
}

}  // namespace aicsim::kernels
