#include <algorithm>

#include "kernels/schedule/dataflow.h"

namespace aicsim::kernels::schedule {
namespace {

std::vector<bool> find_used_values(const Dataflow& flow) {
  std::vector<bool> used(flow.values.size());
  for (ValueId id = flow.values.size(); id-- > 0;) {
    if (flow.values[id].op == ir::Op::Store) used[id] = true;
    if (!used[id]) continue;
    for (const ValueId operand : flow.values[id].operands) used[operand] = true;
  }
  return used;
}

// For each new axis, the old ones that it stands for.
std::vector<AxisSet> group_axes(const Dataflow& flow, const std::vector<bool>& used) {
  std::vector<AxisSet> sets{flow.reduced};
  for (ValueId id = 0; id < flow.values.size(); ++id) {
    if (!used[id]) continue;
    const Value& value = flow.values[id];
    sets.push_back(value.axes);
    if (value.loads_half_rows()) sets.push_back(innermost(value.axes));
  }
  std::vector<AxisSet> groups;
  for (size_t axis = 0; axis < flow.extents.size(); ++axis) {
    if (flow.extents[axis] == 1) continue;
    const bool joins_last = !groups.empty() && std::all_of(sets.begin(), sets.end(), [&](auto set) {
      return contains(set, axis) == ((set & groups.back()) != 0);
    });
    if (!joins_last) groups.push_back(0);
    groups.back() |= axis_bit(axis);
  }
  if (groups.empty()) groups.push_back(0);
  return groups;
}

}  // namespace

Dataflow simplify(const Dataflow& flow) {
  const std::vector<bool> used = find_used_values(flow);
  const std::vector<AxisSet> groups = group_axes(flow, used);
  const auto regroup = [&](AxisSet set) {
    AxisSet result = 0;
    for (size_t axis = 0; axis < groups.size(); ++axis) {
      if ((set & groups[axis]) != 0) result |= axis_bit(axis);
    }
    return result;
  };

  Dataflow result{.reduced = regroup(flow.reduced)};
  for (const AxisSet group : groups) result.extents.push_back(flow.elements(group));
  std::vector<ValueId> renumbered(flow.values.size());
  for (ValueId id = 0; id < flow.values.size(); ++id) {
    if (!used[id]) continue;
    Value value = flow.values[id];
    value.axes = regroup(value.axes);
    value.varies = regroup(value.varies);
    for (ValueId& operand : value.operands) operand = renumbered[operand];
    renumbered[id] = result.add(value);
  }
  return result;
}

}  // namespace aicsim::kernels::schedule
