// A computation restated over one iteration domain, which is what one kernel can run.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernels/dsl/tensor.h"

namespace aicsim::kernels::schedule {

using AxisSet = uint32_t;  // bit i is axis i of the domain

constexpr AxisSet axis_bit(size_t axis) { return AxisSet{1} << axis; }
constexpr bool contains(AxisSet set, size_t axis) { return (set & axis_bit(axis)) != 0; }
// The set of just the innermost axis, or the empty set.
constexpr AxisSet innermost(AxisSet set) { return std::bit_floor(set); }
std::vector<size_t> list_axes(AxisSet set);

using ValueId = size_t;

struct Value {
  ir::Op op = ir::Op::Copy;
  DType dtype = DType::Float32;
  AxisSet axes = 0;    // that it is laid out along
  AxisSet varies = 0;  // that its content depends on: fewer, for an expanded broadcast
  std::vector<ValueId> operands;
  std::string mode;
  std::optional<uint64_t> literal;
  std::string tensor;  // that a Load or a Store names
  isa::SourceLine source;
  int stage = 0;  // how many reductions must finish, one after another, before it can be computed

  // It is then a sum that may skip all but one element in `literal`, divided by its terms.
  bool estimates_mean() const { return op == ir::Op::Reduce && literal.has_value(); }
  // The tensor's rows are then twice as long as the value's, and `literal` says which half it is.
  bool loads_half_rows() const { return op == ir::Op::Load && literal.has_value(); }
};

struct Dataflow {
  Shape extents;  // at least one axis
  AxisSet reduced = 0;
  std::vector<Value> values;  // operands before their users

  AxisSet all_axes() const { return axis_bit(extents.size()) - 1; }
  // Rows run along the last axis, and follow each other along the one before it.
  AxisSet last_two_axes() const { return all_axes() & ~(all_axes() >> 2); }
  int64_t elements(AxisSet axes) const;
  // In the tensor that a Load or a Store names, those along `axes`, which are its last.
  int64_t elements_in_memory(const Value& transfer, AxisSet axes) const;
  // Appends the value, unless an equal one is there already.
  ValueId add(Value value);
};

struct Output {
  std::string name;
  dsl::Tensor tensor;
};

// Nodes whose results an earlier kernel has left in the named tensor.
using Materialized = std::map<const dsl::Node*, std::string>;

// Nullopt unless the outputs share a domain, and all reductions are over the same axes of it.
std::optional<Dataflow> build_dataflow(const std::vector<Output>& outputs,
                                       const Materialized& materialized = {});

// The reductions behind the outputs, each after those that it depends on.
std::vector<dsl::Tensor> find_reductions(const std::vector<Output>& outputs,
                                         const Materialized& materialized = {});

// Drops unused values and unit axes, and merges neighbouring axes that no tensor tells apart.
Dataflow simplify(const Dataflow& flow);

// Adds the splats and copies without which the vector unit cannot read a broadcast operand. With
// `to_whole_tiles` it copies every such operand out to the size of a tile, which takes room but
// lets an instruction run along the whole tile with no bank conflict.
// With `for_packed_rows`, an operand that has just one of the last two axes is copied out along
// both.
Dataflow expand_broadcasts(const Dataflow& flow, bool to_whole_tiles, bool for_packed_rows = false);
// The same, but every axis and unused value stays.
Dataflow expand_broadcasts_in_place(const Dataflow& flow, bool to_whole_tiles);

}  // namespace aicsim::kernels::schedule
