// Products, softmaxes and normalisations.
#include "host/import/onnx/mappings.h"

namespace aicsim::host::importer {
namespace {

constexpr float kOnnxEpsilon = 1e-5F;

Value gemm(const Node& node) {
  Product product{node.flag("transA"), node.flag("transB")};
  const double alpha = node.real("alpha", 1);
  const double beta = node.real("beta", 1);
  const Value c = beta == 0 ? Value() : node.optional_input(2);
  const int64_t columns = node.input(1).extent(product.transpose_b ? 0 : 1);
  if (c && alpha == 1 && c.elements() == columns && c.rank() > 0 && c.extent(-1) == columns) {
    product.bias = reshape(c, {columns}) * beta;
  }
  const Value y = matmul(node.input(0), node.input(1), product) * alpha;
  return c && !product.bias ? y + c * beta : y;
}

// Before opset 13 these took every axis from `axis` on together.
Value softmax(const Node& node) {
  const Value& x = node.input(0);
  const int64_t first = x.axis(node.integer("axis", node.opset < 13 && x.rank() > 1 ? 1 : -1));
  const int64_t end = node.opset < 13 ? x.rank() : first + 1;
  if (node.type != "Hardmax") return emit(node.type, {x}, {{"axes", sequence(first, end)}});
  const Value lines = reshape(x, {span_of(x, 0, first), span_of(x, first, end), span_of(x, end)});
  const Value best = emit("ArgMax", {lines}, {{"dimension", int64_t{1}}});
  return reshape(cast(one_hot(best, lines.extent(1), 1), x.dtype()), x.shape());
}

// ONNX's running variance takes the biased one, and `momentum` weights the old value.
Values batch_normalisation(const Node& node) {
  const Value& given = node.input(0);
  Value x = given.rank() == 1 ? unsqueeze(given, {1}) : given;
  if (!node.flag("spatial", true)) x = reshape(x, {x.extent(0), -1});
  const double epsilon = node.real("epsilon", kOnnxEpsilon);
  const bool is_training =
      node.opset >= 14 ? node.flag("training_mode") : node.wants_output(1) && !node.flag("is_test");
  if (!is_training) {
    const Values parameters{node.input(1), node.input(2), node.input(3), node.input(4)};
    return {reshape(batch_norm(x, parameters, epsilon, 1)[0], given.shape())};
  }
  const Values results = batch_norm(x, {node.input(1), node.input(2)}, epsilon, 1);
  const double momentum = node.real("momentum", 0.9F);
  const auto like_the_old = [&](const Value& batch, const Value& old) {
    return reshape(cast(batch, old.dtype()), old.shape());
  };
  const auto running = [&](const Value& batch, const Value& old) {
    return like_the_old(cast(reshape(old, {-1}), batch.dtype()) * momentum + batch * (1 - momentum),
                        old);
  };
  const Value& mean = results[3];
  const Value& biased_variance = results[4];
  return {reshape(results[0], given.shape()), running(mean, node.input(3)),
          running(biased_variance, node.input(4)), like_the_old(mean, node.input(3)),
          like_the_old(biased_variance, node.input(4))};
}

// Each group of each image is a channel of one image.
Value normalise_groups(const Node& node, int64_t groups) {
  const Value& x = node.input(0);
  const Value rows =
      reshape(reshape(x, {x.extent(0), groups, -1}), {1, times(x.extent(0), groups), -1});
  const double epsilon = node.real("epsilon", kOnnxEpsilon);
  if (node.input(1).elements() == groups) {
    const Values parameters{tile(node.input(1), {x.extent(0)}), tile(node.input(2), {x.extent(0)})};
    return reshape(batch_norm(rows, parameters, epsilon, 1)[0], x.shape());
  }
  const TensorDesc each{DType::Float32, {rows.extent(1)}};
  const Value y = batch_norm(rows, {filled(each, 1), filled(each, 0)}, epsilon, 1)[0];
  return reshape(y, x.shape()) * along_axis(node.input(1), 1, x.rank()) +
         along_axis(node.input(2), 1, x.rank());
}

Shape normalised_shape(const Node& node) {
  return part_of(node.input(0).shape(), node.input(0).axis(node.integer("axis", -1)));
}

// A scale or a bias with the shape of the axes that are normalised.
Value spanning(const Value& parameter, const Shape& shape) {
  Shape own = parameter.shape();
  while (own.size() > shape.size() && own.front() == 1) own.erase(own.begin());
  return broadcast_to(reshape(parameter, own), shape);
}

Values layer_normalisation(const Node& node) {
  const Value& x = node.input(0);
  const Shape shape = normalised_shape(node);
  const bool gives_statistics = node.wants_output(1) || node.wants_output(2);
  const DType dtype =
      gives_statistics && bytes_of(x.dtype()) == 2 ? DType::Float32 : node.input(1).dtype();
  const Value gamma = spanning(cast(node.input(1), dtype), shape);
  const Value beta = node.optional_input(2) ? spanning(cast(node.input(2), dtype), shape)
                                            : filled(gamma.desc(), 0);
  const double epsilon = node.real("epsilon", kOnnxEpsilon);
  const Values results = layer_norm(x, gamma, beta, epsilon);
  return {results[0], cast(results[1], DType::Float32),
          cast(emit("Rsqrt", {results[2] + epsilon}), DType::Float32)};
}

Values rms_normalisation(const Node& node) {
  const Value gamma = spanning(node.input(1), normalised_shape(node));
  return add_node("RmsNorm", {cast(node.input(0), gamma.dtype()), gamma},
                  {{"epsilon", node.real("epsilon", kOnnxEpsilon)}});
}

Value mean_variance_normalisation(const Node& node) {
  const Ints axes = node.integers("axes", {0, 2, 3});
  const Value centred = node.input(0) - reduce("ReduceMean", node.input(0), axes, true);
  return centred /
         (emit("Sqrt", {reduce("ReduceMean", emit("Square", {centred}), axes, true)}) + 1e-9);
}

Value lp_normalisation(const Node& node) {
  const Value& x = node.input(0);
  const int64_t p = node.integer("p", 2);
  if (p != 1 && p != 2) refuse("p is {}, but it must be 1 or 2", p);
  Value norm =
      reduce("ReduceSum", emit(p == 1 ? "Abs" : "Square", {x}), {node.integer("axis", -1)}, true);
  if (p == 2) norm = emit("Sqrt", {norm});
  return x / where(emit("Equal", {norm, like(x, 0)}), like(x, 1), norm);
}

Value local_response_normalisation(const Node& node) {
  const int64_t size = bounded(node.integer("size"));
  return local_response(node.input(0), 1, (size - 1) / 2, size / 2,
                        node.real("alpha", 1e-4F) / static_cast<double>(size),
                        node.real("beta", 0.75), node.real("bias", 1));
}

Values dropout(const Node& node) {
  const Value& x = node.input(0);
  const bool is_training = node.optional_input(2) && node.input(2).integer() != 0;
  if (is_training && (!node.optional_input(1) || node.input(1).real() != 0)) {
    refuse("in training it draws random numbers, which a simulation cannot reproduce");
  }
  if (!node.wants_output(1)) return {x};
  return {x, broadcast_to(filled({node.opset < 10 ? x.dtype() : DType::Bool, {}}, 1), x.shape())};
}

}  // namespace

void register_onnx_layers() {
  register_rows({
      {"Gemm", "alpha beta transA transB broadcast", gemm},
      {"MatMul", "", [](const Node& n) { return matmul(n.input(0), n.input(1)); }},
      {"Einsum", "equation", [](const Node& n) { return einsum(n.text("equation"), n.operands); }},
      {"Softmax", "axis", softmax},
      {"LogSoftmax", "axis", softmax},
      {"Hardmax", "axis", softmax},
      {"BatchNormalization", "epsilon momentum spatial is_test training_mode", batch_normalisation},
      {"InstanceNormalization", "epsilon",
       [](const Node& n) { return normalise_groups(n, n.input(0).extent(1)); }},
      {"GroupNormalization", "epsilon num_groups stash_type",
       [](const Node& n) { return normalise_groups(n, n.integer("num_groups")); }},
      {"LayerNormalization", "axis epsilon stash_type", layer_normalisation},
      {"RMSNormalization", "axis epsilon stash_type", rms_normalisation},
      {"SimplifiedLayerNormalization", "axis epsilon stash_type", rms_normalisation},
      {"MeanVarianceNormalization", "axes", mean_variance_normalisation},
      {"LpNormalization", "axis p", lp_normalisation},
      {"LRN", "size alpha beta bias", local_response_normalisation},
      {"Dropout", "ratio is_test seed", dropout},
  });
}

}  // namespace aicsim::host::importer
