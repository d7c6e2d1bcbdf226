// Places each DSL tensor's axes in the domain, working back from the outputs.
#include <algorithm>
#include <numeric>
#include <set>

#include "isa/element.h"
#include "kernels/schedule/dataflow.h"
#include "kernels/schedule/index_tile.h"

namespace aicsim::kernels::schedule {
namespace {

using dsl::Node;
using ir::Op;

// For each axis of a tensor, its axis of the domain as a set: empty if its extent is 1.
using AxisMap = std::vector<AxisSet>;

AxisSet axes_in(const AxisMap& map) {
  return std::accumulate(map.begin(), map.end(), AxisSet{0}, std::bit_or<>());
}

// The map of a tensor that broadcasts to one whose map is `wider`.
AxisMap align_right(const Shape& shape, const AxisMap& wider) {
  AxisMap map(wider.end() - static_cast<ptrdiff_t>(shape.size()), wider.end());
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) map[i] = 0;
  }
  return map;
}

// The map of a reduction's result, given its input's.
AxisMap without_reduced(const Node& reduction, const AxisMap& input) {
  const bool keeps_dims = reduction.shape.size() == input.size();
  AxisMap map;
  for (size_t i = 0; i < input.size(); ++i) {
    if (!reduction.reduced[i] || keeps_dims) map.push_back(reduction.reduced[i] ? 0 : input[i]);
  }
  return map;
}

// A reduction over axes of extent 1 only renames axes.
bool combines_elements(const Node& node) {
  return node.kind == Node::Kind::Reduce &&
         element_count(node.shape) != element_count(node.inputs[0].shape());
}

DType stored_type(DType dtype) { return dtype == DType::Bool ? DType::UInt8 : dtype; }

uint64_t negated(DType dtype, uint64_t bits) {
  const uint64_t sign = uint64_t{1} << (bits_of(dtype) - 1);
  return is_float(dtype) ? bits ^ sign : (0 - bits) & isa::element_mask(dtype);
}

class DataflowBuilder {
 public:
  DataflowBuilder(const Shape& domain, const Node* reduction, const Materialized& materialized)
      : materialized_(materialized) {
    flow_.extents = domain;
    for (size_t i = 0; i < domain.size(); ++i) {
      identity_.push_back(domain[i] == 1 ? 0 : axis_bit(i));
    }
    if (reduction != nullptr) flow_.reduced = reduced_axes(*reduction);
  }

  // An output lines up with the domain, or with the axes that the reductions keep.
  bool add_output(const Output& output, const Node* reduction) {
    std::vector<AxisMap> frames{identity_};
    if (reduction != nullptr) {
      frames.emplace_back();
      for (size_t i = 0; i < identity_.size(); ++i) {
        if (!reduction->reduced[i]) frames.back().push_back(identity_[i]);
      }
    }
    const Node& node = output.tensor.node();
    for (const AxisMap& frame : frames) {
      if (!fits(node.shape, frame)) continue;
      const AxisMap map = align_right(node.shape, frame);
      if (const auto value = lower(node, map)) {
        Value store = value_for(node, Op::Store, axes_in(map));
        store.operands = {*value};
        store.tensor = output.name;
        flow_.add(store);
        return true;
      }
    }
    return false;
  }

  const Dataflow& flow() const { return flow_; }

 private:
  bool fits(const Shape& shape, const AxisMap& frame) const {
    Shape extents;
    for (const AxisSet axis : frame) extents.push_back(flow_.elements(axis));
    return broadcast_shapes(shape, extents) == extents;
  }

  AxisSet reduced_axes(const Node& reduction) const {
    return axes_in(identity_) & ~axes_in(without_reduced(reduction, identity_));
  }

  static Value value_for(const Node& node, Op op, AxisSet axes) {
    return {.op = op,
            .dtype = stored_type(node.dtype),
            .axes = axes,
            .varies = axes,
            .source = node.where};
  }

  std::optional<ValueId> lower(const Node& node, const AxisMap& map) {
    const auto known = lowered_.find({&node, map});
    if (known != lowered_.end()) return known->second;
    const auto value = lower_anew(node, map);
    lowered_.emplace(std::pair(&node, map), value);
    return value;
  }

  std::optional<ValueId> lower_anew(const Node& node, const AxisMap& map) {
    const auto stored = materialized_.find(&node);
    if (node.kind == Node::Kind::Placeholder || stored != materialized_.end()) {
      Value load = value_for(node, Op::Load, axes_in(map));
      load.tensor = stored != materialized_.end() ? stored->second : node.name;
      if (node.kind == Node::Kind::Placeholder) load.literal = node.literal;
      return flow_.add(load);
    }
    if (node.kind == Node::Kind::Constant) {
      Value fill = value_for(node, Op::Fill, 0);
      fill.literal = node.literal;
      return flow_.add(fill);
    }
    if (node.kind == Node::Kind::Reduce) return lower_reduction(node, map);
    if (node.op == Op::Index) return add_index(flow_, axes_in(map), node.where);

    Value value = value_for(node, node.op, 0);
    for (const dsl::Tensor& input : node.inputs) {
      const auto operand = lower(input.node(), align_right(input.shape(), map));
      // A broadcast costs nothing, and leaves its users as small as its input.
      if (!operand || node.kind == Node::Kind::Alias) return operand;
      value.operands.push_back(*operand);
      value.varies = value.axes |= flow_.values[*operand].axes;
    }
    value.mode = node.mode;
    value.literal = node.literal;
    absorb_constant(value);
    return flow_.add(value);
  }

  std::optional<ValueId> lower_reduction(const Node& node, const AxisMap& map) {
    const dsl::Tensor& input = node.inputs[0];
    if (!combines_elements(node)) {
      const bool keeps_dims = map.size() == node.reduced.size();
      AxisMap renamed;
      auto next = map.begin();
      for (const bool reduced : node.reduced) {
        renamed.push_back(reduced && !keeps_dims ? 0 : *next++);
      }
      return lower(input.node(), renamed);
    }
    if (input.shape() != flow_.extents || reduced_axes(node) != flow_.reduced ||
        without_reduced(node, identity_) != map) {
      return std::nullopt;
    }
    const auto operand = lower(input.node(), identity_);
    if (!operand) return std::nullopt;
    Value value = value_for(node, Op::Reduce, flow_.values[*operand].axes & ~flow_.reduced);
    value.operands = {*operand};
    value.mode = ir::name_of(node.op);
    value.literal = node.literal;
    return flow_.add(value);
  }

  // Uses the forms that take a scalar in place of their second tensor.
  void absorb_constant(Value& value) const {
    if (value.operands.size() < 2) return;
    const auto is_constant = [&](size_t i) {
      return flow_.values[value.operands[i]].op == Op::Fill;
    };
    const bool commutes =
        value.op == Op::Add || value.op == Op::Mul || value.op == Op::Max || value.op == Op::Min;
    if (commutes && is_constant(0)) std::swap(value.operands[0], value.operands[1]);
    if (!is_constant(1) || !(commutes || value.op == Op::Sub || value.op == Op::Select)) return;

    const uint64_t bits = flow_.values[value.operands[1]].literal.value();
    value.literal = value.op == Op::Sub ? negated(value.dtype, bits) : bits;
    if (value.op == Op::Sub) value.op = Op::Add;
    value.operands.erase(value.operands.begin() + 1);
  }

  const Materialized& materialized_;
  Dataflow flow_;
  AxisMap identity_;
  std::map<std::pair<const Node*, AxisMap>, std::optional<ValueId>> lowered_;
};

void collect_reductions(const dsl::Tensor& tensor, const Materialized& materialized,
                        std::set<const Node*>& seen, std::vector<dsl::Tensor>& found) {
  const Node& node = tensor.node();
  if (materialized.contains(&node) || !seen.insert(&node).second) return;
  for (const dsl::Tensor& input : node.inputs) collect_reductions(input, materialized, seen, found);
  if (combines_elements(node)) found.push_back(tensor);
}

Shape largest_shape(const std::vector<Output>& outputs) {
  const auto size = [](const Shape& shape) {
    return std::pair(element_count(shape), shape.size());
  };
  Shape largest;
  for (const Output& output : outputs) {
    if (size(output.tensor.shape()) > size(largest)) largest = output.tensor.shape();
  }
  return largest;
}

}  // namespace

std::vector<dsl::Tensor> find_reductions(const std::vector<Output>& outputs,
                                         const Materialized& materialized) {
  std::set<const Node*> seen;
  std::vector<dsl::Tensor> found;
  for (const Output& output : outputs) collect_reductions(output.tensor, materialized, seen, found);
  return found;
}

std::optional<Dataflow> build_dataflow(const std::vector<Output>& outputs,
                                       const Materialized& materialized) {
  const std::vector<dsl::Tensor> reductions = find_reductions(outputs, materialized);
  const Node* reduction = reductions.empty() ? nullptr : &reductions.front().node();
  DataflowBuilder builder(
      reduction != nullptr ? reduction->inputs[0].shape() : largest_shape(outputs), reduction,
      materialized);
  for (const Output& output : outputs) {
    if (!builder.add_output(output, reduction)) return std::nullopt;
  }
  return builder.flow();
}

}  // namespace aicsim::kernels::schedule
