// Linear quantisation, and integer products on the cube.
#include <algorithm>

#include "host/import/onnx/mappings.h"

namespace aicsim::host::importer {
namespace {

// A scale or a zero point for the whole tensor, for each entry of `axis`, or for each block of it.
Value spread_over(const Node& node, const Value& x, const Value& parameter) {
  const int64_t block = node.integer("block_size", 0);
  const int64_t axis = node.integer("axis", 1);
  if (parameter.elements() == 1) return reshape(parameter, {});
  if (block <= 0) return along_axis(parameter, axis, x.rank());
  Ints blocks = sequence(0, x.extent(axis));
  for (int64_t& entry : blocks) entry /= block;
  return take(parameter, axis, blocks);
}

// The conversion saturates.
Value quantise(const Value& scaled, const Value& zero_point) {
  const Value whole = emit("Round", {cast(scaled, DType::Float32)});
  return cast(whole + cast(zero_point, DType::Float32), zero_point.dtype());
}

Value quantise_linear(const Node& node) {
  const Value& x = node.input(0);
  const Value scale = spread_over(node, x, node.input(1));
  const DType dtype =
      node.integer("output_dtype", 0) == 0 ? DType::UInt8 : node.dtype("output_dtype");
  return quantise(cast(x, scale.dtype()) / scale, node.optional_input(2)
                                                      ? spread_over(node, x, node.input(2))
                                                      : filled({dtype, {}}, 0));
}

Value dequantise_linear(const Node& node) {
  const Value& x = node.input(0);
  Value y = cast(x, DType::Float32);
  if (node.optional_input(2)) y = y - cast(spread_over(node, x, node.input(2)), DType::Float32);
  const DType dtype =
      node.integer("output_dtype", 0) == 0 ? node.input(1).dtype() : node.dtype("output_dtype");
  return cast(y * cast(spread_over(node, x, node.input(1)), DType::Float32), dtype);
}

Values quantise_dynamically(const Node& node) {
  const Value& x = node.input(0);
  const Ints all = sequence(0, x.rank());
  const Value least = emit("Minimum", {reduce("ReduceMin", x, all, false), like(x, 0)});
  const Value width = emit("Maximum", {reduce("ReduceMax", x, all, false), like(x, 0)}) - least;
  const Value scale = where(emit("Equal", {width, like(x, 0)}), like(x, 1), width) / like(x, 255);
  const Value zero_point = cast(emit("Round", {emit("Neg", {least}) / scale}), DType::UInt8);
  return {quantise(x / scale, zero_point), scale, zero_point};
}

// A tensor and its zero point as int8, which the cube multiplies. Their difference stays the same.
struct Centred {
  Value elements;
  Value zero_point;  // broadcast to the elements; absent if it is 0
};

Centred centred(const Value& x, const Value& zero_point) {
  const auto as_int8 = [](const Value& bytes) {
    if (bytes.dtype() != DType::UInt8) return bytes;
    return cast(cast(bytes, DType::Float16) + -128.0, DType::Int8);
  };
  const Value zero = as_int8(zero_point ? zero_point : like(x, 0));
  const bool is_zero =
      zero.is_constant() && std::ranges::count(zero.integers(), 0) == zero.elements();
  return {as_int8(x), is_zero ? Value() : broadcast_to(zero, x.shape())};
}

// Multiplies out (a - za)(b - zb). With constant weights, the terms without `a` fold away.
Value integer_product(const Centred& a, const Centred& b,
                      const std::function<Value(const Value&, const Value&)>& product) {
  const auto times_b = [&](const Value& left) {
    const Value whole = product(left, b.elements);
    return b.zero_point ? whole - product(left, b.zero_point) : whole;
  };
  return a.zero_point ? times_b(a.elements) - times_b(a.zero_point) : times_b(a.elements);
}

// A vector of the first operand's has an entry for each row.
Value by_row(const Value& parameter) {
  return parameter && parameter.rank() == 1 ? along_axis(parameter, 0, 2) : parameter;
}

Value scalar_if_single(const Value& parameter) {
  return parameter && parameter.elements() == 1 ? reshape(parameter, {}) : parameter;
}

Value integer_matmul(const Value& a, const Value& a_zero, const Value& b, const Value& b_zero) {
  return integer_product(centred(a, by_row(a_zero)), centred(b, scalar_if_single(b_zero)),
                         [](const Value& left, const Value& right) { return matmul(left, right); });
}

Value integer_convolution(const Node& node, const Value& x_zero, const Value& filter,
                          const Value& filter_zero) {
  const Value& x = node.input(0);
  const Windows windows = onnx_windows(node, x, part_of(filter.shape(), 2));
  return integer_product(
      centred(x, x_zero),
      centred(filter, filter_zero ? along_axis(filter_zero, 0, filter.rank()) : Value()),
      [&](const Value& map, const Value& taps) {
        return convolve(map, taps, {}, windows, node.integer("group", 1));
      });
}

// The inputs of both are x, its scale and zero point, the same of the weights, and the same of y.
Value requantise(const Node& node, const Value& sums, const Value& x_scale,
                 const Value& weight_scale) {
  const auto wide = [](const Value& x) { return cast(x, DType::Float32); };
  const Value gain = wide(x_scale) * wide(weight_scale) / wide(by_row(node.input(6)));
  return quantise(wide(sums) * gain, by_row(node.input(7)));
}

Value quantised_matmul(const Node& node) {
  const Value sums = integer_matmul(node.input(0), node.input(2), node.input(3), node.input(5));
  return requantise(node, sums, by_row(node.input(1)), scalar_if_single(node.input(4)));
}

Value quantised_convolution(const Node& node) {
  Value sums = integer_convolution(node, node.input(2), node.input(3), node.input(5));
  if (node.optional_input(8)) sums = sums + along_axis(node.input(8), 1, sums.rank());
  return requantise(node, sums, node.input(1), along_axis(node.input(4), 1, sums.rank()));
}

}  // namespace

void register_onnx_quantised() {
  constexpr std::string_view kConvolution = "auto_pad kernel_shape strides pads dilations group";
  register_rows({
      {"QuantizeLinear", "axis block_size output_dtype saturate", quantise_linear},
      {"DequantizeLinear", "axis block_size output_dtype", dequantise_linear},
      {"DynamicQuantizeLinear", "", quantise_dynamically},
      {"MatMulInteger", "",
       [](const Node& n) {
         return integer_matmul(n.input(0), n.optional_input(2), n.input(1), n.optional_input(3));
       }},
      {"ConvInteger", kConvolution,
       [](const Node& n) {
         return integer_convolution(n, n.optional_input(2), n.input(1), n.optional_input(3));
       }},
      {"QLinearMatMul", "", quantised_matmul},
      {"QLinearConv", kConvolution, quantised_convolution},
  });
}

}  // namespace aicsim::host::importer
