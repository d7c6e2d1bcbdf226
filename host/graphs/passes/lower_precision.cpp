#include <algorithm>
#include <set>

#include "host/graphs/passes/cut.h"
#include "host/graphs/passes/passes.h"
#include "host/graphs/passes/rewriter.h"
#include "host/graphs/passes/weights.h"
#include "host/tensors/tensor.h"

namespace aicsim::host::graphs {
namespace {

TensorDesc as_float16(TensorDesc desc) {
  desc.dtype = DType::Float16;
  return desc;
}

bool does_arithmetic(const Node& node) {
  return node.op->least_vector_bytes || node.op->least_cube_macs;
}

bool is_sum(const Node& node) {
  return (node.op->name == "ReduceSum" || node.op->name == "ReduceMean") &&
         node.inputs.contains("x");
}

class PrecisionPass {
 public:
  PrecisionPass(const Graph& graph, const configs::Chip& chip)
      : graph_(graph),
        chip_(chip),
        rewriter_(graph, [this](ValueId old, ValueId other, Form wanted) {
          return convert(old, other, wanted);
        }) {}

  Graph run() {
    for (const Node& node : graph_.nodes()) {
      if (is_sum(node)) summed_.insert(node.inputs.at("x"));
    }
    std::vector<Change> changes;
    for (const Node& node : graph_.nodes()) {
      std::set<ValueId>* wide = nullptr;
      if (works_on_squares(node)) wide = &from_squares_;
      if (works_on_integers(node)) wide = &from_integers_;
      if (wide != nullptr) wide->insert(node.outputs.begin(), node.outputs.end());
      changes.push_back(wide != nullptr ? Change{} : change_of(node));
    }
    const std::vector<bool> chosen =
        cheapest_changes(graph_, changes, [&](ValueId id) { return launch_cost(graph_.desc(id)); });
    for (size_t index = 0; index < changes.size(); ++index) {
      if (chosen[index]) {
        lower(graph_.nodes()[index], changes[index]);
      } else {
        rewriter_.copy(graph_.nodes()[index]);
      }
    }
    return rewriter_.finish();
  }

 private:
  using Form = Rewriter::Form;

  // Float16 counts only to 2048, which would spoil positions and a quantised product's sums.
  bool works_on_integers(const Node& node) const {
    if (node.op->name == "Cast") {
      const DType from = node.call.input("x").dtype;
      if (!is_float(from))
        return bytes_of(from) > 1 && is_float(graph_.desc(node.outputs[0]).dtype);
    }
    return reads_only(node, from_integers_) && is_elementwise(node);
  }

  // The square of 256 is too large for float16, so a variance that is spelt out stays wide until
  // its root meets another tensor.
  bool works_on_squares(const Node& node) const {
    const bool is_power =
        node.op->name == "Pow" ||
        (node.op->name == "Mul" && node.inputs.begin()->second == node.inputs.rbegin()->second);
    return (is_power && summed_.contains(node.outputs[0])) ||
           (reads_only(node, from_squares_) && (is_sum(node) || is_elementwise(node)));
  }

  bool is_elementwise(const Node& node) const {
    return !does_arithmetic(node) || role_of(graph_, node, chip_) == Role::Elementwise;
  }

  // Whether some of its floats are among `values`, and the rest are constants.
  bool reads_only(const Node& node, const std::set<ValueId>& values) const {
    bool reads_one = false;
    for (const auto& [name, id] : node.inputs) {
      if (!is_float(graph_.desc(id).dtype)) continue;
      if (values.contains(id)) {
        reads_one = true;
      } else if (!graph_.value(id).is_constant()) {
        return false;
      }
    }
    return reads_one;
  }

  // A mask would become infinite, and an epsilon or a small scale would lose its digits. A product
  // takes small weights all the same, since its chip may have no wider one.
  bool can_narrow(const Node& node, ValueId constant) {
    const Value& value = graph_.value(constant);
    if (!node.op->least_cube_macs) {
      const double largest = largest_magnitude(value.desc.dtype, value.data);
      if (largest > 0 && largest < kLeastNormalFloat16) return false;
    }
    return narrowed(constant) != nullptr;
  }

  // Null if an element would overflow.
  const Data& narrowed(ValueId constant) {
    const auto [entry, is_new] = narrowed_.try_emplace(constant);
    if (is_new) entry->second = float16_weights(graph_.value(constant).data);
    return entry->second;
  }

  Change change_of(const Node& node) {
    // A model's own casts say what it wants.
    if ((!node.is_view() && !is_for_ai_core(graph_, node)) || node.op->name == "Cast") return {};
    const bool gives_floats = is_float(graph_.desc(node.outputs.front()).dtype);
    Change change{does_arithmetic(node) && gives_floats ? Change::Need::Always
                                                        : Change::Need::Free};
    std::map<std::string, TensorDesc> inputs;
    for (const auto& [name, id] : node.inputs) {
      const Value& input = graph_.value(id);
      const bool is_summed_wide = node.op->least_cube_macs && name == "bias";
      if (input.desc.dtype != DType::Float32 || is_summed_wide ||
          std::ranges::count(node.op->find_input(name)->dtypes, DType::Float16) == 0) {
        continue;
      }
      // A rounded threshold would change which elements pass it.
      if (input.is_constant() && (!gives_floats || !can_narrow(node, id))) return {};
      change.inputs.insert(name);
      inputs[name] = as_float16(input.desc);
    }
    const auto outputs = inputs.empty() ? std::nullopt : try_inputs(node, inputs);
    if (!outputs) return {};
    for (size_t i = 0; i < outputs->size(); ++i) {
      const ValueId id = node.outputs[i];
      if ((*outputs)[i].dtype != graph_.desc(id).dtype) change.outputs.insert(id);
    }
    return change;
  }

  void lower(const Node& node, const Change& change) {
    const auto form = [](bool is_changed) { return is_changed ? Form::Changed : Form::Plain; };
    Inputs inputs;
    for (const auto& [name, id] : node.inputs) {
      inputs[name] = rewriter_.get(id, form(change.inputs.contains(name)));
    }
    const std::vector<ValueId> outputs = rewriter_.vary(node, std::move(inputs));
    for (size_t i = 0; i < outputs.size(); ++i) {
      rewriter_.set(node.outputs[i], outputs[i], form(change.outputs.contains(node.outputs[i])));
    }
  }

  ValueId convert(ValueId old, ValueId other, Form wanted) {
    const Value& value = graph_.value(old);
    const DType dtype = wanted == Form::Changed ? DType::Float16 : DType::Float32;
    if (value.is_constant() || value.desc.elements() == 0) {
      return rewriter_.graph.add_constant(value.name, {dtype, value.desc.shape, value.desc.format},
                                          value.is_constant() ? narrowed(old) : Data());
    }
    return rewriter_.insert({"Cast",
                             value.name + "/to_" + std::string(name_of(dtype)),
                             {{"x", other}},
                             {{"dst_type", dtype}}});
  }

  const Graph& graph_;
  const configs::Chip& chip_;
  Rewriter rewriter_;
  std::set<ValueId> from_integers_;
  std::set<ValueId> from_squares_;
  std::set<ValueId> summed_;
  std::map<ValueId, Data> narrowed_;
};

}  // namespace

Graph lower_precision(const Graph& graph, const PassContext& context) {
  return PrecisionPass(graph, context.chip).run();
}

}  // namespace aicsim::host::graphs
