#include "kernels/schedule/dataflow.h"

namespace aicsim::kernels::schedule {
namespace {

using ir::Op;

ValueId derive_value(Dataflow& flow, ValueId from, Op op, DType dtype, AxisSet axes,
                     std::string mode = {}) {
  const Value& origin = flow.values[from];
  return flow.add({.op = op,
                   .dtype = dtype,
                   .axes = axes,
                   .varies = origin.varies,
                   .operands = {from},
                   .mode = std::move(mode),
                   .source = origin.source});
}

// Strides of 0 repeat blocks and rows. Along the innermost axis, an element must fill a block
// first.
ValueId readable_along(Dataflow& flow, ValueId id, AxisSet axes) {
  const Value& value = flow.values[id];
  const bool only_scalar_unit_reads = bytes_of(value.dtype) == 8;
  if (innermost(value.axes) == innermost(axes) || value.op == Op::Fill || only_scalar_unit_reads) {
    return id;
  }
  return derive_value(flow, id, Op::Splat, value.dtype, value.axes);
}

// A copy of the value that really is laid out along `axes`.
ValueId laid_out_along(Dataflow& flow, ValueId id, AxisSet axes) {
  Value value = flow.values[id];
  if (value.axes == axes) return id;
  if (value.op == Op::Fill) {
    value.axes = axes;
    return flow.add(value);
  }
  if (bytes_of(value.dtype) == 1) {
    const ValueId half = derive_value(flow, id, Op::Convert, DType::Float16, value.axes);
    return derive_value(flow, laid_out_along(flow, half, axes), Op::Convert, value.dtype, axes,
                        "z");
  }
  return derive_value(flow, readable_along(flow, id, axes), Op::Copy, value.dtype, axes);
}

// The operands of whatever has all of `together` have all of those axes too, or none.
Dataflow with_broadcasts_expanded(const Dataflow& flow, bool to_whole_tiles, AxisSet together) {
  Dataflow result{flow.extents, flow.reduced};
  std::vector<ValueId> renumbered;
  for (Value value : flow.values) {
    for (ValueId& operand : value.operands) {
      operand = renumbered[operand];
      const AxisSet own = result.values[operand].axes;
      const AxisSet user = value.axes | (value.op == Op::Reduce ? flow.reduced : 0);
      if ((user & together) == together && (own & together) != 0) {
        operand = laid_out_along(result, operand, own | together);
      }
      if (value.op == Op::Reduce) {
        operand = laid_out_along(result, operand, value.axes | flow.reduced);
      } else if (value.op == Op::Store || value.op == Op::Select ||
                 (to_whole_tiles && value.axes == flow.all_axes())) {
        operand = laid_out_along(result, operand, value.axes);
      } else {
        operand = readable_along(result, operand, value.axes);
      }
    }
    renumbered.push_back(result.add(value));
  }
  return result;
}

}  // namespace

Dataflow expand_broadcasts_in_place(const Dataflow& flow, bool to_whole_tiles) {
  return with_broadcasts_expanded(flow, to_whole_tiles, 0);
}

Dataflow expand_broadcasts(const Dataflow& flow, bool to_whole_tiles, bool for_packed_rows) {
  return simplify(
      with_broadcasts_expanded(flow, to_whole_tiles, for_packed_rows ? flow.last_two_axes() : 0));
}

}  // namespace aicsim::kernels::schedule
