// A residual block and a transformer's decoder layer, and the layers that they are made of.
#include "host/graphs/builtin_layers.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "host/tensors/tensor.h"

namespace aicsim::host::graphs {
namespace {

using Values = std::vector<ValueId>;

constexpr std::array kConvInputs{"filter", "scale", "offset", "mean", "variance"};

int64_t count_parameter(const LayerBuilder& layer, const char* name, int64_t least = 1) {
  return layer.parameters().at(name).as_integer(least, INT32_MAX);
}

Shape shape_with_axes(const LayerBuilder& layer, const std::string& input, size_t rank,
                      std::string_view axes) {
  Shape shape = layer.desc(layer.input(input)).shape;
  if (shape.size() == rank) return shape;
  throw InputError(fmt::format("{} has the shape {}, but it must be {}", input,
                               kernels::to_string(shape), axes));
}

std::vector<TensorDesc> like_x(const LayerBuilder& layer) { return {layer.desc(layer.input("x"))}; }

Values conv_batch_norm(LayerBuilder& layer) {
  const Shape filter = shape_with_axes(layer, "filter", 4, "[O, C, kh, kw]");
  const ValueId sums =
      layer.emit("Conv2D", {layer.input("x"), layer.input("filter")},
                 fmt::format("{{data_format: NCHW, strides: {}, pads: [{}, {}]}}",
                             count_parameter(layer, "stride"), filter[2] / 2, filter[3] / 2));
  return {layer.emit("BatchNorm",
                     {sums, layer.input("scale"), layer.input("offset"), layer.input("mean"),
                      layer.input("variance")},
                     fmt::format("{{data_format: NCHW, is_training: false, epsilon: {}}}",
                                 layer.parameters().at("epsilon").as_double()))};
}

Values residual_block(LayerBuilder& layer) {
  const int64_t stride = count_parameter(layer, "stride");
  const auto stage = [&](const std::string& name, ValueId x, int64_t own_stride) {
    Operands operands{x};
    for (const char* input : kConvInputs) operands.emplace_back(layer.input(name + "_" + input));
    return layer.emit("ConvBatchNorm", operands,
                      fmt::format("{{stride: {}, epsilon: {}}}", own_stride,
                                  layer.parameters().at("epsilon").as_double()),
                      name);
  };
  const ValueId x = layer.input("x");
  const bool is_bottleneck = layer.find_input("conv3_filter").has_value();
  const ValueId shortcut = layer.find_input("shortcut_filter") ? stage("shortcut", x, stride) : x;
  ValueId y = layer.emit("Relu", {stage("conv1", x, is_bottleneck ? 1 : stride)});
  y = stage("conv2", y, is_bottleneck ? stride : 1);
  if (is_bottleneck) y = stage("conv3", layer.emit("Relu", {y}), 1);
  return {layer.emit("Relu", {layer.emit("Add", {y, shortcut})})};
}

std::vector<std::string> residual_inputs() {
  std::vector<std::string> inputs{"x"};
  for (const std::string_view stage : {"conv1_{}", "conv2_{}", "conv3_{}?", "shortcut_{}?"}) {
    for (const char* input : kConvInputs) inputs.push_back(fmt::format(fmt::runtime(stage), input));
  }
  return inputs;
}

// As rows, whatever the leading axes of x.
ValueId as_rows(LayerBuilder& layer, ValueId x) {
  const Shape shape = layer.desc(x).shape;
  return layer.reshape(x, {-1, shape.empty() ? 1 : shape.back()});
}

ValueId project(LayerBuilder& layer, ValueId rows, const std::string& weight) {
  return layer.emit("MatMul", {rows, layer.input(weight + "_weight")}, "{transpose_x2: true}",
                    weight);
}

Values rotary_embedding(LayerBuilder& layer) {
  const Shape shape = shape_with_axes(layer, "x", 4, "[batch, tokens, heads, head_size]");
  const ValueId x = layer.input("x");
  const Values halves = layer.add("Split", {x}, "{split_dim: -1, num_split: 2}");
  const ValueId turned =
      layer.emit("Concat", {layer.emit("Neg", {halves[1]}), halves[0]}, "{concat_dim: -1}");
  const auto times = [&](ValueId value, const char* angles) {
    const ValueId factor = layer.reshape(layer.input(angles), {-1, shape[1], 1, shape[3]});
    return layer.emit("Mul", {value, factor});
  };
  return {layer.emit("Add", {times(x, "cos"), times(turned, "sin")})};
}

Values rotary_attention(LayerBuilder& layer) {
  const Shape shape = shape_with_axes(layer, "x", 3, "[batch, tokens, hidden]");
  const int64_t heads = count_parameter(layer, "head_num");
  const int64_t size = count_parameter(layer, "head_size");
  const int64_t shared = count_parameter(layer, "kv_head_num", 0);
  const ValueId rows = as_rows(layer, layer.input("x"));
  const auto split = [&](const std::string& weight, int64_t count) {
    const ValueId projected = project(layer, rows, weight);
    if (const int64_t width = layer.desc(projected).shape[1]; width != count * size) {
      throw InputError(fmt::format("{}_weight has {} rows, but {} heads of {} need {}", weight,
                                   width, count, size, count * size));
    }
    return layer.reshape(projected, {shape[0], shape[1], count, size});
  };
  const auto rotated = [&](ValueId x, const char* name) {
    return layer.emit("RotaryEmbedding", {x, layer.input("cos"), layer.input("sin")}, "{}", name);
  };
  const ValueId query = rotated(split("query", heads), "rotate_query");
  ValueId key = rotated(split("key", shared > 0 ? shared : heads), "rotate_key");
  ValueId value = split("value", shared > 0 ? shared : heads);
  if (layer.find_input("past_key") || layer.find_input("past_value")) {
    key = layer.emit("Concat", {layer.input("past_key"), key}, "{concat_dim: 1}", "key_cache");
    value =
        layer.emit("Concat", {layer.input("past_value"), value}, "{concat_dim: 1}", "value_cache");
  }
  const ValueId mixed =
      layer
          .add("FlashAttentionScore", {query, key, value},
               fmt::format("{{input_layout: BSND, sparse_mode: 3, scale_value: {}}}",
                           1 / std::sqrt(static_cast<double>(size))))
          .back();
  const ValueId y = project(layer, layer.reshape(mixed, {-1, heads * size}), "output");
  return {layer.reshape(y, shape), key, value};
}

Values gated_mlp(LayerBuilder& layer) {
  const ValueId x = layer.input("x");
  const ValueId rows = as_rows(layer, x);
  const ValueId up = project(layer, rows, "up");
  const ValueId gate = layer.emit("Swish", {project(layer, rows, "gate")});
  return {
      layer.reshape(project(layer, layer.emit("Mul", {gate, up}), "down"), layer.desc(x).shape)};
}

Values decoder_layer(LayerBuilder& layer) {
  const auto normalised = [&](ValueId x, const std::string& name) {
    return layer.emit("RmsNorm", {x, layer.input(name + "_weight")},
                      fmt::format("{{epsilon: {}}}", layer.parameters().at("epsilon").as_double()),
                      name);
  };
  const auto with_inputs = [&](ValueId x, std::initializer_list<const char*> names) {
    Operands operands{x};
    for (const char* name : names) operands.push_back(layer.find_input(name));
    return operands;
  };
  // On rows, each sum can be the tail of the product before it.
  const auto plus = [&](ValueId x, ValueId change) {
    const ValueId sum = layer.emit("Add", {as_rows(layer, x), as_rows(layer, change)});
    return layer.reshape(sum, layer.desc(x).shape);
  };
  const ValueId x = layer.input("x");
  configs::YamlNode heads = layer.parameters();
  heads.erase("epsilon");
  const Values attended =
      layer.add({.op = "RotaryAttention",
                 .name = "attention",
                 .operands = with_inputs(normalised(x, "input_norm"),
                                         {"query_weight", "key_weight", "value_weight",
                                          "output_weight", "cos", "sin", "past_key", "past_value"}),
                 .parameters = heads});
  const ValueId hidden = plus(x, attended[0]);
  const ValueId change = layer.emit(
      "GatedMlp",
      with_inputs(normalised(hidden, "post_norm"), {"gate_weight", "up_weight", "down_weight"}),
      "{}", "mlp");
  return {plus(hidden, change), attended[1], attended[2]};
}

}  // namespace

std::vector<Layer> builtin_layers() {
  const std::string stride = R"({"stride": 1, "epsilon": 1e-5})";
  const std::string heads = R"("head_num": null, "head_size": null, "kv_head_num": 0)";
  return {
      {"ConvBatchNorm",
       "A convolution in NCHW, padded by half its filter, and an inference BatchNorm",
       {"x", "filter", "scale", "offset", "mean", "variance"},
       {"y"},
       stride,
       conv_batch_norm},
      {"ResidualBlock",
       "ResNet's block of two convolutions, or its bottleneck of three",
       residual_inputs(),
       {"y"},
       stride,
       residual_block},
      {"RotaryEmbedding",
       "Turns element i of each head with element i + head_size / 2",
       {"x", "cos", "sin"},
       {"y"},
       "{}",
       rotary_embedding,
       like_x},
      {"RotaryAttention",
       "Causal self-attention with rotary positions and a cache of keys and values",
       {"x", "query_weight", "key_weight", "value_weight", "output_weight", "cos", "sin",
        "past_key?", "past_value?"},
       {"y", "key", "value"},
       "{" + heads + "}",
       rotary_attention},
      {"GatedMlp",
       "down(swish(gate(x)) * up(x))",
       {"x", "gate_weight", "up_weight", "down_weight"},
       {"y"},
       "{}",
       gated_mlp,
       like_x},
      {"DecoderLayer",
       "A transformer's: RotaryAttention and GatedMlp, each after an RmsNorm and added to its "
       "input",
       {"x", "input_norm_weight", "query_weight", "key_weight", "value_weight", "output_weight",
        "post_norm_weight", "gate_weight", "up_weight", "down_weight", "cos", "sin", "past_key?",
        "past_value?"},
       {"y", "key", "value"},
       "{" + heads + R"(, "epsilon": 1e-6})",
       decoder_layer},
  };
}

}  // namespace aicsim::host::graphs
