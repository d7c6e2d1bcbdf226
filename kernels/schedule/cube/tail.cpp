#include "kernels/schedule/cube/tail.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

namespace aicsim::kernels::schedule::cube {
namespace {

using ir::Op;

constexpr uint64_t kFloatOne = 0x3F800000;

// Makes the axes of the product's rows one. Nullopt if a tensor has only some of them.
std::optional<Dataflow> with_one_row_axis(Dataflow flow, int64_t row_axes) {
  if (row_axes == 1) return flow;
  const size_t outer = flow.extents.size() - 3;
  const AxisSet pair = axis_bit(outer) | axis_bit(outer + 1);
  const int64_t rows = flow.elements(pair);
  for (Value& value : flow.values) {
    const int64_t own = flow.elements(value.axes & pair);
    if (own != 1 && own != rows) return std::nullopt;
    value.axes = (value.axes & (axis_bit(outer) - 1)) | (own != 1 ? axis_bit(outer) : 0) |
                 (contains(value.axes, outer + 2) ? axis_bit(outer + 1) : 0);
    value.varies = value.axes;
  }
  flow.extents.erase(flow.extents.begin() + static_cast<ptrdiff_t>(outer));
  flow.extents[outer] = rows;
  return flow;
}

// Tiles of the result are rows of columns even where one of those axes has the extent 1.
void lay_out_along_all_axes(Dataflow& flow, ValueId sums) {
  for (ValueId id = 0; id < flow.values.size(); ++id) {
    Value& value = flow.values[id];
    for (const ValueId operand : value.operands) value.axes |= flow.values[operand].axes;
    if (id == sums || value.op == Op::Store) value.axes = flow.all_axes();
    value.varies = value.axes;
  }
}

ValueId copy_with_operands(const Dataflow& from, ValueId id, Dataflow& to,
                           std::map<ValueId, ValueId>& copied) {
  if (const auto known = copied.find(id); known != copied.end()) return known->second;
  Value value = from.values[id];
  for (ValueId& operand : value.operands) operand = copy_with_operands(from, operand, to, copied);
  return copied[id] = to.add(value);
}

Dataflow without_unused_values(const Dataflow& flow) {
  Dataflow used{flow.extents};
  std::map<ValueId, ValueId> copied;
  for (ValueId id = 0; id < flow.values.size(); ++id) {
    if (flow.values[id].op == Op::Store) copy_with_operands(flow, id, used, copied);
  }
  return used;
}

std::optional<ValueId> only_user(const Dataflow& flow, ValueId id) {
  std::vector<ValueId> users;
  for (ValueId user = 0; user < flow.values.size(); ++user) {
    const std::vector<ValueId>& operands = flow.values[user].operands;
    if (std::find(operands.begin(), operands.end(), id) != operands.end()) users.push_back(user);
  }
  return users.size() == 1 ? std::optional(users[0]) : std::nullopt;
}

// FixPipe's scale is a float32 with only 10 bits of mantissa.
bool is_exact_scale(uint64_t bits) {
  const auto scale = std::bit_cast<float>(static_cast<uint32_t>(bits));
  return (bits & 0x1FFF) == 0 && std::isnormal(scale) && scale > 0;
}

// Whether the drain can also do `next` to a value of the type `held`. Rounding twice to one type is
// rounding once, and ReLU commutes with rounding and with a positive scale.
bool absorb(Drain& drain, DType held, const Value& next) {
  const bool is_rounded = drain.to != drain.from;
  if (next.operands.size() != 1) return false;
  if (next.op == Op::Convert && next.dtype == DType::Float32 && next.dtype != held) {
    if (held == DType::Int32) drain.scale = kFloatOne;
    return true;
  }
  if (next.op == Op::Convert) {
    const bool narrows = is_float(next.dtype) && held == DType::Float32 && next.mode == "r";
    return narrows && std::exchange(drain.to, next.dtype) == (is_rounded ? next.dtype : drain.from);
  }
  if (next.op == Op::Mul && next.literal && drain.scale == kFloatOne && !is_rounded) {
    drain.scale = next.literal;
    return is_exact_scale(*next.literal);
  }
  if (drain.negatives != Drain::Kept) return false;
  if (next.op == Op::LeakyRelu && drain.from == DType::Float32 && !is_rounded) {
    drain.negatives = Drain::Scaled;
    drain.slope = next.literal.value();
    return true;
  }
  drain.negatives = Drain::Zeroed;
  return next.op == Op::Relu || (next.op == Op::Max && next.literal == 0);
}

bool can_drain(const Drain& drain, const dsl::Product& product, const CubeFeatures& features) {
  const bool splits_groups = product.c.group != 0 && product.c.group != dsl::kFractalRows;
  if (splits_groups && drain.to != drain.from) return false;
  if (!features.has_fixpipe && (drain.scale || drain.negatives == Drain::Scaled)) return false;
  return features.core.runs(drain.opcode(features.has_fixpipe));
}

// Gives the drain the longest run of operations that it can do.
void choose_drain(Tail& tail, const dsl::Product& product, const CubeFeatures& features) {
  const Dataflow& flow = tail.flow;
  Drain drain = tail.drain;
  ValueId last = tail.drained;
  while (const auto next = only_user(flow, last)) {
    if (!absorb(drain, flow.values[last].dtype, flow.values[*next])) return;
    last = *next;
    if (flow.values[last].dtype != drain.to || !can_drain(drain, product, features)) continue;
    tail.drain = drain;
    tail.drained = last;
  }
}

}  // namespace

std::string Drain::opcode(bool has_fixpipe) const {
  return fmt::format("copy_matrix_cc_to_{}.{}{}{}", has_fixpipe ? "gm" : "ubuf", suffix_of(from),
                     from == to ? "" : "2", from == to ? "" : suffix_of(to));
}

std::optional<std::string> Tail::direct_store() const {
  if (flow.values.size() != 2) return std::nullopt;
  return flow.values.back().tensor;
}

std::optional<Tail> find_tail(const std::vector<Output>& outputs, const dsl::Tensor& sums,
                              const dsl::Product& product, const CubeFeatures& features) {
  const auto has_other_shape = [&](const Output& o) { return o.tensor.shape() != sums.shape(); };
  if (std::any_of(outputs.begin(), outputs.end(), has_other_shape) ||
      !find_reductions(outputs).empty()) {
    return std::nullopt;
  }
  std::optional<Dataflow> flow = build_dataflow(outputs);
  if (flow) flow = with_one_row_axis(std::move(*flow), product.row_axes);
  if (!flow) return std::nullopt;

  const std::string& name = sums.node().name;
  const auto find_sums = [&](const Dataflow& in) {
    const auto found = std::find_if(in.values.begin(), in.values.end(),
                                    [&](const Value& value) { return value.tensor == name; });
    return static_cast<ValueId>(found - in.values.begin());
  };
  Tail tail{{sums.dtype()}, std::move(*flow)};
  tail.drained = find_sums(tail.flow);
  lay_out_along_all_axes(tail.flow, tail.drained);
  choose_drain(tail, product, features);

  for (Value& value : tail.flow.values) {
    if (value.tensor == name) value.tensor.clear();
  }
  Value& drained = tail.flow.values[tail.drained];
  drained = {.op = Op::Load,
             .dtype = drained.dtype,
             .axes = drained.axes,
             .varies = drained.varies,
             .tensor = name,
             .source = drained.source};
  tail.flow = without_unused_values(expand_broadcasts_in_place(tail.flow, false));
  tail.drained = find_sums(tail.flow);
  tail.flow.values[tail.drained].tensor.clear();
  return tail;
}

}  // namespace aicsim::kernels::schedule::cube
