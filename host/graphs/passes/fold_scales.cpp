// The two passes that know what an inference BatchNorm is.
#include <algorithm>
#include <cmath>

#include "host/graphs/evaluate.h"
#include "host/graphs/passes/passes.h"
#include "host/graphs/passes/rewriter.h"
#include "host/graphs/passes/weights.h"
#include "host/tensors/tensor.h"
#include "kernels/ops/channels.h"
#include "kernels/ops/conv2d/geometry.h"

namespace aicsim::host::graphs {
namespace {

using kernels::Format;
using Reals = std::vector<double>;

// y = (x - mean) * gain + offset, for each entry of one axis.
struct Affine {
  size_t axis = 0;
  Reals mean;
  Reals gain;
  Reals offset;
};

std::optional<Reals> constant_reals(const Graph& graph, ValueId id) {
  const Value& value = graph.value(id);
  if (!value.is_constant() || !is_float(value.desc.dtype)) return std::nullopt;
  return widen_data(value.desc, value.data).reals;
}

bool is_in_blocks(const TensorDesc& desc) {
  return desc.format && desc.format != Format::ND && desc.format != Format::NCHW &&
         desc.format != Format::NHWC && desc.format != Format::HWCN;
}

std::optional<Affine> batch_norm_affine(const Graph& graph, const Node& node,
                                        const Readers& readers) {
  if (node.op->name != "BatchNorm" || !is_for_ai_core(graph, node) ||
      !node.inputs.contains("mean") || is_in_blocks(node.call.input("x")) ||
      !readers.reads_only_first(node)) {
    return std::nullopt;
  }
  const auto read = [&](const char* name) { return constant_reals(graph, node.inputs.at(name)); };
  const auto mean = read("mean");
  const auto variance = read("variance");
  auto gain = read("scale");
  const auto offset = read("offset");
  if (!mean || !variance || !gain || !offset) return std::nullopt;
  const double epsilon = node.call.attr<double>("epsilon");
  for (size_t c = 0; c < gain->size(); ++c) (*gain)[c] /= std::sqrt((*variance)[c] + epsilon);
  const bool is_last = kernels::ops::channel_layout(node.call).lanes > 1;
  return Affine{is_last ? node.call.input("x").shape.size() - 1 : 1, *mean, *gain, *offset};
}

// Of x and a constant that has one element, or one for each entry of the axis.
std::optional<Affine> arithmetic_affine(const Graph& graph, const Node& node, ValueId x,
                                        size_t axis) {
  const std::string& op = node.op->name;
  const bool commutes = op == "Add" || op == "Mul";
  if ((!commutes && op != "Sub" && op != "RealDiv") || !is_for_ai_core(graph, node)) return {};
  const bool is_first = node.inputs.at("x1") == x;
  const ValueId other = node.inputs.at(is_first ? "x2" : "x1");
  const Shape& whole = graph.desc(x).shape;
  const Shape& part = graph.desc(other).shape;
  const size_t from_end = whole.size() - axis;
  const int64_t along = part.size() >= from_end ? part[part.size() - from_end] : 1;
  if ((!is_first && !commutes) || graph.desc(node.outputs.front()).shape != whole ||
      graph.desc(other).elements() != along) {
    return std::nullopt;
  }
  std::optional<Reals> values = constant_reals(graph, other);
  if (!values) return std::nullopt;
  const auto count = static_cast<size_t>(whole[axis]);
  values->resize(count, values->front());
  if (op == "RealDiv")
    std::ranges::transform(*values, values->begin(), [](double v) { return 1 / v; });
  Affine affine{axis, Reals(count, 0), Reals(count, 1), Reals(count, 0)};
  (op == "Add" ? affine.offset : op == "Sub" ? affine.mean : affine.gain) = *values;
  return affine;
}

// A product whose weights and bias are constants.
struct Product {
  std::string weights;  // the input's name
  size_t axis = 0;      // of the result's channels
  int64_t run = 1;      // the weights in a row that belong to one channel
  Reals bias;
};

std::optional<Product> product_of(const Graph& graph, const Node& node) {
  const std::string& op = node.op->name;
  const bool is_conv = op == "Conv2D";
  if ((!is_conv && op != "MatMul" && op != "BatchMatMul") || !is_for_ai_core(graph, node))
    return {};
  const TensorDesc& y = graph.desc(node.outputs.front());
  Product product{is_conv ? "filter" : "x2", y.shape.size() - 1};
  const Value& weights = graph.value(node.inputs.at(product.weights));
  if (!weights.is_constant() || !is_float(y.dtype) || is_in_blocks(weights.desc) ||
      is_in_blocks(y)) {
    return std::nullopt;
  }
  if (is_conv) {
    const kernels::ops::ConvGeometry conv = kernels::ops::conv_geometry(node.call);
    if (conv.format == Format::NCHW) product.axis = 1;
    if (conv.filter_format != Format::HWCN)
      product.run = weights.desc.elements() / conv.out_channels;
  } else if (node.call.attr<bool>(op == "MatMul" ? "transpose_x2" : "adj_x2")) {
    product.run = weights.desc.shape.back();
  }
  const auto bias = node.inputs.contains("bias") ? constant_reals(graph, node.inputs.at("bias"))
                                                 : Reals(y.shape[product.axis], 0);
  if (!bias) return std::nullopt;
  product.bias = *bias;
  return product;
}

// Whether the scales have left the weights so small that float16 would lose their digits.
bool vanishes(DType dtype, const Data& scaled, const Reals& scales) {
  return std::ranges::all_of(scales, [](double scale) { return std::abs(scale) < 0.25; }) &&
         largest_magnitude(dtype, scaled) < kLeastNormalFloat16;
}

// Returns the nodes that it took in.
std::vector<size_t> fold_into(const Graph& graph, const Node& node, Product product,
                              const Readers& readers, Rewriter& rewriter) {
  const auto is_finite = [](double x) { return std::isfinite(x); };
  Reals scales(product.bias.size(), 1);
  std::vector<size_t> folded;
  Node merged = node;
  ValueId last = node.outputs.front();
  while (const std::optional<size_t> next = readers.only(last)) {
    const Node& reader = graph.nodes()[*next];
    std::optional<Affine> step = batch_norm_affine(graph, reader, readers);
    if (!step) step = arithmetic_affine(graph, reader, last, product.axis);
    if (!step || step->axis != product.axis || step->gain.size() != scales.size() ||
        !std::ranges::all_of(step->gain, is_finite)) {
      break;
    }
    for (size_t c = 0; c < scales.size(); ++c) {
      scales[c] *= step->gain[c];
      product.bias[c] = (product.bias[c] - step->mean[c]) * step->gain[c] + step->offset[c];
    }
    folded.push_back(*next);
    merged.sources.insert(merged.sources.end(), reader.sources.begin(), reader.sources.end());
    last = reader.outputs.front();
  }
  if (folded.empty()) return {};
  const Value& weights = graph.value(node.inputs.at(product.weights));
  const Data scaled = std::ranges::count(scales, 1) == std::ssize(scales)
                          ? weights.data
                          : scaled_weights(weights.desc.dtype, weights.data, scales, product.run);
  if (!scaled || vanishes(weights.desc.dtype, scaled, scales)) return {};

  Inputs inputs = rewriter.plain_inputs(node);
  inputs[product.weights] = rewriter.graph.add_constant(weights.name, weights.desc, scaled);
  inputs["bias"] = rewriter.graph.add_constant(
      node.name + "/bias", {DType::Float32, {std::ssize(scales)}}, {.reals = product.bias});
  rewriter.set(last, rewriter.vary(merged, std::move(inputs)).front());
  return folded;
}

void expand_batch_norm(const Node& node, const Affine& affine, Rewriter& rewriter) {
  const TensorDesc& x = node.call.input("x");
  Shape per_channel(x.shape.size(), 1);
  per_channel[affine.axis] = std::ssize(affine.gain);
  ValueId y = rewriter.get(node.inputs.at("x"));
  const auto cast = [&](DType dtype) {
    if (x.dtype == DType::Float32) return;
    y = rewriter.insert({"Cast", node.name, {{"x", y}}, {{"dst_type", dtype}}}, node.sources);
  };
  const auto apply = [&](const char* op, const char* name, const Reals& values) {
    const ValueId operand = rewriter.graph.add_constant(
        node.name + name, {DType::Float32, per_channel}, {.reals = values});
    y = rewriter.insert({op, node.name, {{"x1", y}, {"x2", operand}}}, node.sources);
  };
  cast(DType::Float32);
  apply("Sub", "/mean", affine.mean);
  apply("Mul", "/gain", affine.gain);
  apply("Add", "/offset", affine.offset);
  cast(x.dtype);
  rewriter.set(node.outputs.front(), y);
}

}  // namespace

Graph fold_scales(const Graph& graph, const PassContext& /*context*/) {
  const Readers readers(graph);
  Rewriter rewriter(graph);
  std::set<size_t> folded;
  for (size_t index = 0; index < graph.nodes().size(); ++index) {
    if (folded.contains(index)) continue;
    const Node& node = graph.nodes()[index];
    const std::optional<Product> product = product_of(graph, node);
    const auto taken =
        product ? fold_into(graph, node, *product, readers, rewriter) : std::vector<size_t>{};
    if (taken.empty()) rewriter.copy(node);
    folded.insert(taken.begin(), taken.end());
  }
  return rewriter.finish();
}

Graph expand_batch_norms(const Graph& graph, const PassContext& context) {
  const Readers readers(graph);
  Rewriter rewriter(graph);
  for (const Node& node : graph.nodes()) {
    const std::optional<Affine> affine = batch_norm_affine(graph, node, readers);
    const std::optional<size_t> next = readers.only(node.outputs.front());
    if (affine && next && role_of(graph, graph.nodes()[*next], context.chip) == Role::Elementwise) {
      expand_batch_norm(node, *affine, rewriter);
    } else {
      rewriter.copy(node);
    }
  }
  return rewriter.finish();
}

}  // namespace aicsim::host::graphs
