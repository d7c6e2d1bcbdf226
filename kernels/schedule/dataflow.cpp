#include "kernels/schedule/dataflow.h"

#include <algorithm>
#include <tuple>

namespace aicsim::kernels::schedule {

std::vector<size_t> list_axes(AxisSet set) {
  std::vector<size_t> axes;
  for (; set != 0; set &= set - 1) axes.push_back(static_cast<size_t>(std::countr_zero(set)));
  return axes;
}

int64_t Dataflow::elements(AxisSet axes) const {
  int64_t count = 1;
  for (const size_t axis : list_axes(axes)) count *= extents[axis];
  return count;
}

int64_t Dataflow::elements_in_memory(const Value& transfer, AxisSet axes) const {
  return elements(axes) * (transfer.loads_half_rows() && axes != 0 ? 2 : 1);
}

ValueId Dataflow::add(Value value) {
  const auto identity = [](const Value& v) {
    return std::tie(v.op, v.dtype, v.axes, v.operands, v.mode, v.literal, v.tensor);
  };
  for (ValueId id = 0; id < values.size(); ++id) {
    if (identity(values[id]) == identity(value)) return id;
  }
  value.stage = 0;
  for (const ValueId operand : value.operands) {
    value.stage = std::max(value.stage, values[operand].stage);
  }
  if (value.op == ir::Op::Reduce) ++value.stage;
  values.push_back(std::move(value));
  return values.size() - 1;
}

}  // namespace aicsim::kernels::schedule
