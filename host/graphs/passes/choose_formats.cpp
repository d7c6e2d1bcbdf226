// Feature maps are in NCHW, or in NC1HWC0 with zeros in the channels that pad the last block.
#include <algorithm>

#include "host/graphs/evaluate.h"
#include "host/graphs/passes/cut.h"
#include "host/graphs/passes/passes.h"
#include "host/graphs/passes/rewriter.h"
#include "host/graphs/passes/weights.h"
#include "host/tensors/tensor.h"
#include "isa/support/arithmetic.h"
#include "kernels/dsl/product.h"
#include "kernels/ops/conv2d/geometry.h"

namespace aicsim::host::graphs {
namespace {

using kernels::Format;
using kernels::ops::conv_geometry;
using kernels::ops::ConvGeometry;

bool is_feature_map(const TensorDesc& desc) {
  const Format format = desc.format.value_or(Format::ND);
  return desc.shape.size() == 4 && (format == Format::ND || format == Format::NCHW) &&
         is_float(desc.dtype) && desc.dtype != DType::Float64;
}

TensorDesc with_four_axes(TensorDesc desc) {
  desc.shape.insert(desc.shape.begin(), 4 - std::min<size_t>(desc.shape.size(), 4), 1);
  return desc;
}

bool is_depthwise(const ConvGeometry& conv) {
  return conv.groups > 1 && conv.group_channels() == 1;
}

// One C0 serves the whole graph, so that a Cast need not change it. The cube reads float32 faster
// in blocks of 8.
int64_t block_size_for(const Graph& graph) {
  const bool has_halves = std::ranges::any_of(graph.values(), [](const Value& value) {
    return is_feature_map(value.desc) && value.desc.dtype != DType::Float32;
  });
  return kernels::dsl::fractal_depth(has_halves ? DType::Float16 : DType::Float32);
}

// Whether an element-wise node gives 0 where all its inputs are 0.
bool keeps_zeros(const Node& node) {
  if (!has_reference(node)) return false;
  kernels::OpCall call = node.call;
  kernels::WideTensors zeros;
  for (auto& [name, desc] : call.inputs) {
    desc.shape = {1};
    zeros[name].reals = {0};
  }
  const std::vector<kernels::WideTensor> results = node.op->reference(call, zeros);
  return !results.empty() && results[0].reals == std::vector<double>{0};
}

class FormatPass {
 public:
  FormatPass(const Graph& graph, const configs::Chip& chip)
      : graph_(graph),
        chip_(chip),
        readers_(graph),
        c0_(block_size_for(graph)),
        rewriter_(graph, [this](ValueId old, ValueId other, Form wanted) {
          return convert(old, other, wanted);
        }) {}

  Graph run() {
    std::vector<Change> changes;
    for (const Node& node : graph_.nodes()) changes.push_back(change_of(node));
    const std::vector<bool> chosen = cheapest_changes(graph_, changes, [&](ValueId id) {
      return lies_alike(graph_.desc(id)) ? 1 : launch_cost(graph_.desc(id));
    });
    for (size_t index = 0; index < changes.size(); ++index) {
      const Node& node = graph_.nodes()[index];
      if (chosen[index] || has_packable_filter(node)) {
        rewrite(node, chosen[index] ? changes[index] : Change{});
      } else {
        rewriter_.copy(node);
      }
    }
    return rewriter_.finish();
  }

 private:
  using Form = Rewriter::Form;
  using Need = Change::Need;

  bool is_whole_blocks(const TensorDesc& map) const { return map.shape[1] % c0_ == 0; }
  // Its bytes are the same in both formats.
  bool lies_alike(const TensorDesc& desc) const {
    return is_feature_map(desc) && desc.shape[2] * desc.shape[3] == 1 && is_whole_blocks(desc);
  }

  Change change_of(const Node& node) const {
    const ValueId y = node.outputs.front();
    if (!is_for_ai_core(graph_, node) || !is_feature_map(graph_.desc(y))) return {};
    Change change = node.op->name == "Conv2D"   ? convolution_change(node)
                    : node.op->name == "Concat" ? concat_change(node)
                    : node.op->formats.empty()  ? elementwise_change(node)
                                                : declared_change(node);
    if (change.need != Need::Never) change.outputs = {y};
    return change;
  }

  Change convolution_change(const Node& node) const {
    const ConvGeometry conv = conv_geometry(node.call);
    if (conv.format != Format::NCHW || conv.filter_format == Format::FractalZ) return {};
    if (is_depthwise(conv))
      return {conv.group_out_channels() == 1 ? Need::Free : Need::Never, {"x"}};
    const bool starts_blocks = conv.groups == 1 || (conv.group_channels() % c0_ == 0 &&
                                                    conv.group_out_channels() % c0_ == 0);
    return {starts_blocks ? Need::Always : Need::Never, {"x"}};
  }

  Change concat_change(const Node& node) const {
    const std::vector<std::string> names = node.call.members("x");
    Change change{Need::Free, {names.begin(), names.end()}};
    for (const std::string& name : names) {
      const TensorDesc& x = node.call.input(name);
      const bool leaves_gap = concat_axis(node) == 1 && name != names.back() && !is_whole_blocks(x);
      if (!is_feature_map(x) || leaves_gap) return {};
    }
    return change;
  }

  static int64_t concat_axis(const Node& node) {
    return (node.call.attr<int64_t>("concat_dim") + 4) % 4;
  }

  // An operand that is the same in every channel is not blocked, and only gains an axis.
  Change elementwise_change(const Node& node) const {
    if (role_of(graph_, node, chip_) != Role::Elementwise) return {};
    const TensorDesc& y = graph_.desc(node.outputs.front());
    Change change{Need::Free};
    std::map<std::string, TensorDesc> inputs;
    for (const auto& [name, id] : node.inputs) {
      const Value& input = graph_.value(id);
      const TensorDesc map = with_four_axes(input.desc);
      if (map.shape[1] != y.shape[1]) {
        inputs[name] = {map.dtype, across_lanes(map.shape)};
      } else if (is_feature_map(input.is_constant() ? map : input.desc)) {
        change.inputs.insert(name);
        inputs[name] = blocked_desc(map, c0_);
      } else {
        return {};
      }
    }
    const bool pads_with_zeros =
        is_whole_blocks(y) || (change.inputs.size() == inputs.size() && keeps_zeros(node));
    return pads_with_zeros && gives_blocks(node, inputs) ? change : Change{};
  }

  static Shape across_lanes(Shape shape) {
    shape.push_back(1);
    return shape;
  }

  Change declared_change(const Node& node) const {
    const auto takes = [&](Format format) {
      return std::ranges::count(node.op->formats, format) > 0;
    };
    const auto order = node.call.attrs.find("data_format");
    const bool is_nchw =
        order == node.call.attrs.end() || order->second == kernels::AttrValue(std::string("NCHW"));
    if (!takes(Format::NC1HWC0) || !is_nchw || !readers_.reads_only_first(node)) return {};
    Change change{takes(Format::ND) || takes(Format::NCHW) ? Need::Free : Need::Always};
    std::map<std::string, TensorDesc> inputs;
    for (const auto& [name, desc] : node.call.inputs) {
      if (!is_feature_map(desc)) continue;
      change.inputs.insert(name);
      inputs[name] = blocked_desc(desc, c0_);
    }
    return gives_blocks(node, inputs) ? change : Change{};
  }

  bool gives_blocks(const Node& node, const std::map<std::string, TensorDesc>& inputs) const {
    const auto outputs = try_inputs(node, inputs);
    return outputs && outputs->size() == node.outputs.size() &&
           outputs->front().shape == blocked_desc(graph_.desc(node.outputs.front()), c0_).shape;
  }

  bool has_packable_filter(const Node& node) const {
    if (node.op->name != "Conv2D" || !is_for_ai_core(graph_, node)) return false;
    const ConvGeometry conv = conv_geometry(node.call);
    return graph_.value(node.inputs.at("filter")).is_constant() && !is_depthwise(conv) &&
           conv.filter_format != Format::FractalZ && conv.format != Format::NC1HWC0;
  }

  // Here, once, and not by a launch before each convolution.
  void pack_filter(const Node& node, bool is_blocked, Inputs& inputs, Attrs& attrs) {
    const ConvGeometry conv = conv_geometry(node.call);
    const Value& filter = graph_.value(node.inputs.at("filter"));
    const DType dtype = filter.desc.dtype;
    inputs["filter"] = rewriter_.graph.add_constant(
        filter.name, {dtype, conv.fractal_filter_shape(dtype), Format::FractalZ},
        fractal_weights(dtype, filter.data,
                        {conv.filter_format, conv.groups, conv.group_out_channels(),
                         conv.group_channels(), conv.rows.kernel * conv.columns.kernel}));
    int64_t outputs = conv.out_channels;
    if (is_blocked && inputs.contains("bias")) {
      if (Value bias = rewriter_.graph.value(inputs["bias"]); bias.is_constant()) {
        outputs = round_up(outputs, c0_);
        kernels::WideTensor values = widen_data(bias.desc, bias.data);
        values.reals.resize(outputs);
        inputs["bias"] =
            rewriter_.graph.add_constant(bias.name, {bias.desc.dtype, {outputs}}, values);
      }
    }
    attrs["filter_shape"] =
        Shape{outputs, conv.group_channels(), conv.rows.kernel, conv.columns.kernel};
  }

  void rewrite(const Node& node, const Change& change) {
    const bool is_blocked = !change.outputs.empty();
    const bool is_conv = node.op->name == "Conv2D";
    Inputs inputs;
    for (const auto& [name, id] : node.inputs) {
      inputs[name] = rewriter_.get(id, change.inputs.contains(name) ? Form::Changed : Form::Plain);
      if (is_conv || change.inputs.contains(name) || !node.op->formats.empty()) continue;
      inputs[name] = view(inputs[name], {graph_.desc(id).dtype,
                                         across_lanes(with_four_axes(graph_.desc(id)).shape)});
    }
    Attrs attrs;
    if (node.op->name == "Concat") attrs["concat_dim"] = concat_axis(node);
    if (has_packable_filter(node)) pack_filter(node, is_blocked, inputs, attrs);
    const std::vector<ValueId> outputs = rewriter_.vary(node, std::move(inputs), std::move(attrs));
    if (is_blocked) rewriter_.graph.value(outputs.front()).desc.format = Format::NC1HWC0;
    rewriter_.set(node.outputs.front(), outputs.front(), is_blocked ? Form::Changed : Form::Plain);
  }

  ValueId view(ValueId of, const TensorDesc& desc) {
    Graph& graph = rewriter_.graph;
    const Value value = graph.value(of);
    if (value.is_constant()) return graph.add_constant(value.name, desc, value.data);
    const ValueId viewed = graph.reshape(of, desc.shape, value.name + "/view");
    graph.value(viewed).desc = desc;
    return viewed;
  }

  ValueId convert(ValueId old, ValueId other, Form wanted) {
    const Value& value = graph_.value(old);
    const TensorDesc map = with_four_axes(value.desc);
    const TensorDesc desc = wanted == Form::Changed ? blocked_desc(map, c0_) : value.desc;
    if (lies_alike(map)) return view(other, desc);
    if (value.is_constant()) {
      return rewriter_.graph.add_constant(value.name, desc, blocked_weights(map, value.data, c0_));
    }
    const std::string to = wanted == Form::Changed ? "NC1HWC0" : "NCHW";
    Attrs attrs{{"dst_format", to}};
    if (wanted == Form::Changed) {
      attrs.insert({{"src_format", std::string("NCHW")}, {"c0", c0_}});
    } else {
      attrs["origin_shape"] = desc.shape;
    }
    const ValueId converted =
        rewriter_.insert({"TransData", value.name + "/to_" + to, {{"x", other}}, std::move(attrs)});
    rewriter_.graph.value(converted).desc = desc;
    return converted;
  }

  const Graph& graph_;
  const configs::Chip& chip_;
  const Readers readers_;
  const int64_t c0_;
  Rewriter rewriter_;
};

}  // namespace

Graph choose_formats(const Graph& graph, const PassContext& context) {
  return FormatPass(graph, context.chip).run();
}

}  // namespace aicsim::host::graphs
