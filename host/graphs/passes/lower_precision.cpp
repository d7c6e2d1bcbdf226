#include <algorithm>
#include <cmath>

#include "host/graphs/evaluate.h"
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

class PrecisionPass {
 public:
  explicit PrecisionPass(const Graph& graph)
      : graph_(graph), rewriter_(graph, [this](ValueId old, ValueId other, Form wanted) {
          return convert(old, other, wanted);
        }) {}

  Graph run() {
    std::vector<Change> changes;
    for (const Node& node : graph_.nodes()) changes.push_back(change_of(node));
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

  // Null for a mask that would become infinite, or an epsilon that would lose its digits.
  const Data& narrowed(ValueId constant) {
    const auto [entry, is_new] = narrowed_.try_emplace(constant);
    if (!is_new) return entry->second;
    constexpr double kLeastNormal = 0x1p-14;
    const Value& value = graph_.value(constant);
    const double only =
        value.desc.elements() == 1 ? widen_data(value.desc, value.data).reals[0] : 0;
    if (only == 0 || std::abs(only) >= kLeastNormal) entry->second = float16_weights(value.data);
    return entry->second;
  }

  Change change_of(const Node& node) {
    // A model's own casts say what it wants.
    if ((!node.is_view() && !is_for_ai_core(graph_, node)) || node.op->name == "Cast") return {};
    const bool computes = node.op->least_vector_bytes || node.op->least_cube_macs;
    const bool gives_floats = is_float(graph_.desc(node.outputs.front()).dtype);
    Change change{computes && gives_floats ? Change::Need::Always : Change::Need::Free};
    std::map<std::string, TensorDesc> inputs;
    for (const auto& [name, id] : node.inputs) {
      const Value& input = graph_.value(id);
      const bool is_summed_wide = node.op->least_cube_macs && name == "bias";
      if (input.desc.dtype != DType::Float32 || is_summed_wide ||
          std::ranges::count(node.op->find_input(name)->dtypes, DType::Float16) == 0) {
        continue;
      }
      // A rounded threshold would change which elements pass it.
      if (input.is_constant() && (!gives_floats || !narrowed(id))) return {};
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
  Rewriter rewriter_;
  std::map<ValueId, Data> narrowed_;
};

}  // namespace

Graph lower_precision(const Graph& graph, const PassContext& /*context*/) {
  return PrecisionPass(graph).run();
}

}  // namespace aicsim::host::graphs
