// The name scope in which a detector decodes its boxes becomes one DecodeBboxV2.
#include <algorithm>
#include <cmath>

#include "host/import/tensorflow/mappings.h"
#include "kernels/ops/decode_bbox_v2/decode_bbox_v2.h"

namespace aicsim::host::importer {
namespace {

bool has_decoders_counts(const Scope& scope) {
  const std::map<std::string, int64_t> counts{{"Exp", 2},    {"Mul", 4},  {"Sub", 4},
                                              {"Unpack", 2}, {"Pack", 1}, {"Transpose", 3},
                                              {"Softmax", 0}};
  const auto has = [&](const auto& entry) { return scope.count(entry.first) == entry.second; };
  return std::ranges::all_of(counts, has) && scope.count("RealDiv") % 2 == 0;
}

// The constant divisors of what is unstacked, each in the place of the coordinate that it divides.
Reals decoders_scales(const Scope& scope) {
  Reals scales(4, 1);
  for (const SourceNode* node : scope.nodes) {
    if (node->type != "RealDiv" || node->inputs.size() != 2) continue;
    const std::string& dividend = node->inputs[0];
    const SourceNode* source = scope.producer(dividend);
    const std::optional<Reals> divisor = scope.constant(node->inputs[1]);
    if (source == nullptr || dividend.find("/unstack") == std::string::npos || !divisor ||
        divisor->size() != 1)
      continue;
    const auto place = std::ranges::find(source->outputs, dividend) - source->outputs.begin();
    if (place < 4) scales[place] = divisor->front();
  }
  return scales;
}

// A tensor of one box: its four coordinates, in a row or a column, or one of them.
struct Sample {
  Reals numbers;
  bool is_column = false;
};
using Samples = std::map<std::string, Sample>;

std::optional<double> arithmetic(const std::string& type, const Reals& x) {
  if (x.size() == 1) return type == "Exp" ? std::optional(std::exp(x[0])) : std::nullopt;
  if (x.size() != 2) return std::nullopt;
  const std::map<std::string, double> results{{"Add", x[0] + x[1]},
                                              {"AddV2", x[0] + x[1]},
                                              {"Sub", x[0] - x[1]},
                                              {"Mul", x[0] * x[1]},
                                              {"RealDiv", x[0] / x[1]}};
  return results.contains(type) ? std::optional(results.at(type)) : std::nullopt;
}

// Leaves out the outputs that it cannot work out.
void try_node(const Scope& scope, const SourceNode& node, Samples& known) {
  std::vector<Sample> inputs;
  Reals scalars;
  for (const std::string& input : node.inputs) {
    inputs.push_back(known.contains(input) ? known.at(input)
                                           : Sample{scope.constant(input).value_or(Reals())});
    if (inputs.back().numbers.size() == 1) scalars.push_back(inputs.back().numbers[0]);
  }
  if (inputs.empty() || node.outputs.empty() || known.contains(node.outputs[0])) return;
  const Sample& first = inputs[0];
  const auto is_along_columns = [&] { return node.integer("axis", 0) % 2 == 0; };
  if (node.type == "Identity" && !first.numbers.empty()) {
    known[node.outputs[0]] = first;
  } else if (node.type == "Transpose" && inputs.back().numbers != Reals{0, 1}) {
    known[node.outputs[0]] = {first.numbers, !first.is_column};
  } else if (node.type == "Unpack" && first.numbers.size() == 4 &&
             is_along_columns() == first.is_column) {
    for (size_t i = 0; i < node.outputs.size() && i < 4; ++i)
      known[node.outputs[i]] = {{first.numbers[i]}};
  } else if (scalars.size() != inputs.size()) {
    return;
  } else if (node.type == "Pack") {
    known[node.outputs[0]] = {scalars, is_along_columns()};
  } else if (const std::optional<double> result = arithmetic(node.type, scalars)) {
    known[node.outputs[0]] = {{*result}};
  }
}

// Counts of nodes cannot tell a decoder from something like it, so both are tried on one box.
bool computes_the_same(const Scope& scope, const SourceNode& fused) {
  const kernels::WideTensors box{{"boxes", {{0.31, -0.73, 0.47, 1.13}}},
                                 {"anchors", {{0.19, 1.07, 2.23, 4.61}}}};
  Samples known{{fused.inputs[0], {box.at("boxes").reals}},
                {fused.inputs[1], {box.at("anchors").reals}}};
  for (const SourceNode* node : scope.nodes) try_node(scope, *node, known);
  const Sample& got = known[scope.outputs.front()];
  const kernels::OpCall call{.attrs = {{"scales", fused.reals("scales")}}};
  const auto is_close = [](double a, double b) { return std::abs(a - b) <= 1e-9 * std::abs(b); };
  // Not the registered operator, which a package may have replaced by one with no reference.
  const Reals meant = kernels::ops::make_decode_bbox_v2().reference(call, box).at(0).reals;
  return !got.is_column && std::ranges::equal(got.numbers, meant, is_close);
}

std::optional<SourceNode> fuse_decoder(const Scope& scope) {
  if (!has_decoders_counts(scope) || scope.outputs.size() != 1) return std::nullopt;
  // The boxes and the anchors are what the two transposes read that are unstacked.
  std::vector<std::string> sources;
  for (const SourceNode* node : scope.nodes) {
    if (node->type == "Exp" && node->dtype("T", DType::Float32) == DType::Float64)
      return std::nullopt;
    const SourceNode* source =
        node->type == "Unpack" && !node->inputs.empty() ? scope.producer(node->inputs[0]) : nullptr;
    if (source != nullptr && source->type == "Transpose" && !source->inputs.empty())
      sources.push_back(source->inputs[0]);
  }
  if (sources.size() != 2) return std::nullopt;
  SourceNode fused{
      .type = "DecodeBboxV2", .inputs = sources, .attrs = {{"scales", decoders_scales(scope)}}};
  if (computes_the_same(scope, fused)) return fused;
  std::swap(fused.inputs[0], fused.inputs[1]);
  return computes_the_same(scope, fused) ? std::optional(fused) : std::nullopt;
}

Values decode_boxes(const Node& node) {
  const Shape shape = kernels::broadcast_shapes(node.input(0).shape(), node.input(1).shape())
                          .value_or(node.input(0).shape());
  Attrs attrs;
  if (node.has("scales")) attrs["scales"] = node.reals("scales");
  return add_node("DecodeBboxV2",
                  {broadcast_to(node.input(0), shape), broadcast_to(node.input(1), shape)}, attrs);
}

}  // namespace

void register_decode_bbox_fusion() {
  register_scope_fusion({.name = "DecodeBboxV2", .fuse = fuse_decoder});
  register_mapping({.framework = Framework::TensorFlow,
                    .type = "DecodeBboxV2",
                    .expand = decode_boxes,
                    .known_attrs = std::vector<std::string>{"T", "scales"}});
}

}  // namespace aicsim::host::importer
