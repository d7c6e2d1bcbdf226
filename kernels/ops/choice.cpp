#include "kernels/ops/choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "isa/support/names.h"

namespace aicsim::kernels {
namespace {

bool has_knobs(const Algorithm& algorithm, const configs::Chip& chip, const Tiling& tiling) {
  const std::vector<Knob> knobs = algorithm.knobs(chip);
  return std::ranges::all_of(tiling, [&](const auto& given) {
    return std::ranges::count(knobs, given.first, &Knob::name) > 0;
  });
}

Compiled compile_bounded(const Operator& op, const Algorithm& algorithm, const OpCall& call,
                         const configs::Chip& chip, const Tiling& tiling,
                         std::optional<int64_t> limit, const IrObserver& observer) {
  // The observer is shown nothing of an algorithm that is then passed over.
  Compiled compiled = compile_call(algorithm, call, chip, tiling, limit ? IrObserver{} : observer);
  int64_t needed = 0;
  for (const Workspace& workspace : compiled.workspaces) needed += workspace.bytes;
  if (limit && needed > *limit) {
    throw KeyError("workspace_limit",
                   fmt::format("{} bytes of workspace are too few: {}'s algorithm '{}' needs {}",
                               *limit, op.name, algorithm.name, needed));
  }
  return limit && observer ? compile_call(algorithm, call, chip, tiling, observer) : compiled;
}

}  // namespace

CompiledCall compile_within(const Operator& op, const OpCall& call, const configs::Chip& chip,
                            std::string_view algorithm, const Tiling& tiling,
                            std::optional<int64_t> workspace_limit, const IrObserver& observer) {
  const Algorithm& preferred = choose_algorithm(op, call, chip, algorithm);
  std::vector<const Algorithm*> order{&preferred};
  for (const Algorithm& other : op.algorithms) {
    if (&other != &preferred && equal_ignoring_case(algorithm, "auto")) order.push_back(&other);
  }
  std::stable_partition(order.begin(), order.end(),
                        [&](const Algorithm* one) { return has_knobs(*one, chip, tiling); });

  std::exception_ptr first_refusal;
  for (const Algorithm* next : order) {
    if (next != &preferred && next->objection && next->objection(call, chip)) continue;
    try {
      return {next, compile_bounded(op, *next, call, chip, tiling, workspace_limit, observer)};
    } catch (const KeyError&) {
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  std::rethrow_exception(first_refusal);
}

}  // namespace aicsim::kernels
