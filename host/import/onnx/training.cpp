// Losses and optimisers.
#include "host/import/onnx/mappings.h"

namespace aicsim::host::importer {
namespace {

Value likelihood_loss(const Node& node, const Value& log_probabilities) {
  Value labels = node.input(1);
  Value is_ignored;
  if (node.has("ignore_index")) {
    is_ignored = emit(
        "Equal", {labels, integer_constant({labels.dtype(), {}}, {node.integer("ignore_index")})});
    labels = where(is_ignored, like(labels, 0), labels);
  }
  const Value picked = squeeze(take_along(log_probabilities, unsqueeze(labels, {1}), 1), {1});
  const auto counted = [&](const Value& x) {
    return is_ignored ? where(is_ignored, like(x, 0), x) : x;
  };
  const bool is_weighted = static_cast<bool>(node.optional_input(2));
  const Value weights = is_weighted ? gather(node.input(2), labels, 0) : filled(picked.desc(), 1);
  Value losses = counted(emit("Neg", {is_weighted ? picked * weights : picked}));

  const std::string reduction = node.text("reduction", "mean");
  if (reduction == "none") return losses;
  if (reduction != "sum" && reduction != "mean") refuse("there is no reduction '{}'", reduction);
  const Ints all = sequence(0, losses.rank());
  const Value total = reduce("ReduceSum", losses, all, false);
  return reduction == "sum" ? total : total / reduce("ReduceSum", counted(weights), all, false);
}

Values cross_entropy_loss(const Node& node) {
  const Value log_probabilities = emit("LogSoftmax", {node.input(0)}, {{"axes", Ints{1}}});
  return {likelihood_loss(node, log_probabilities), log_probabilities};
}

// One tensor's update. The inputs of a node are the rate, the count of steps, and then lists of
// the tensors, their gradients, and each part of their state.
struct Update {
  Value rate;
  Value steps;
  Value x;
  Value gradient;  // with the regularisation's share
  Values state;
};

Values optimise(const Node& node, size_t state_parts, Values (*rule)(const Node&, const Update&)) {
  const size_t lists = 2 + state_parts;
  if (node.operands.size() < 2 + lists || (node.operands.size() - 2) % lists != 0) {
    refuse("it takes a rate, a count, and {} inputs for each tensor", lists);
  }
  const size_t count = (node.operands.size() - 2) / lists;
  Values outputs(count * (1 + state_parts));
  for (size_t i = 0; i < count; ++i) {
    const Value& x = node.input(2 + i);
    Update update{cast(node.input(0), x.dtype()), cast(node.input(1), x.dtype()), x,
                  node.input(2 + count + i) + x * node.real("norm_coefficient", 0)};
    for (size_t part = 2; part < lists; ++part)
      update.state.push_back(node.input(2 + part * count + i));
    const Values results = rule(node, update);
    for (size_t part = 0; part < results.size(); ++part) outputs[part * count + i] = results[part];
  }
  return outputs;
}

Values adagrad(const Node& node, const Update& u) {
  const Value rate = u.rate / (u.steps * node.real("decay_factor", 0) + 1.0);
  const Value squares = u.state[0] + emit("Square", {u.gradient});
  return {u.x - rate * u.gradient / (emit("Sqrt", {squares}) + node.real("epsilon", 1e-6F)),
          squares};
}

Values momentum(const Node& node, const Update& u) {
  const double alpha = node.real("alpha");
  const Value beta =
      where(emit("Greater", {u.steps, like(u.x, 0)}), like(u.x, node.real("beta")), like(u.x, 1));
  const Value velocity = u.state[0] * alpha + beta * u.gradient;
  const Value step = node.text("mode") == "nesterov" ? u.gradient + velocity * alpha : velocity;
  return {u.x - u.rate * step, velocity};
}

Values adam(const Node& node, const Update& u) {
  const double alpha = node.real("alpha", 0.9F);
  const double beta = node.real("beta", 0.999F);
  const Value mean = u.state[0] * alpha + u.gradient * (1 - alpha);
  const Value square = u.state[1] * beta + emit("Square", {u.gradient}) * (1 - beta);
  const auto unbiasing = [&](double decay) {
    return like(u.x, 1) - emit("Pow", {like(u.x, decay), u.steps});
  };
  const Value rate = where(emit("Greater", {u.steps, like(u.x, 0)}),
                           u.rate * emit("Sqrt", {unbiasing(beta)}) / unbiasing(alpha), u.rate);
  const Value x = u.x - rate * mean / (emit("Sqrt", {square}) + node.real("epsilon", 1e-6F));
  return {x * (1 - node.real("norm_coefficient_post", 0)), mean, square};
}

}  // namespace

void register_onnx_training() {
  register_rows({
      {"NegativeLogLikelihoodLoss", "ignore_index reduction",
       [](const Node& n) { return likelihood_loss(n, n.input(0)); }},
      {"SoftmaxCrossEntropyLoss", "ignore_index reduction", cross_entropy_loss},
      {"ai.onnx.preview.training::Adagrad", "decay_factor epsilon norm_coefficient",
       [](const Node& n) { return optimise(n, 1, adagrad); }},
      {"ai.onnx.preview.training::Momentum", "alpha beta mode norm_coefficient",
       [](const Node& n) { return optimise(n, 1, momentum); }},
      {"ai.onnx.preview.training::Adam",
       "alpha beta epsilon norm_coefficient norm_coefficient_post",
       [](const Node& n) { return optimise(n, 2, adam); }},
  });
}

}  // namespace aicsim::host::importer
