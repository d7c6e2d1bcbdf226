// Losses.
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

}  // namespace

void register_onnx_losses() {
  register_rows({
      {"NegativeLogLikelihoodLoss", "ignore_index reduction",
       [](const Node& n) { return likelihood_loss(n, n.input(0)); }},
      {"SoftmaxCrossEntropyLoss", "ignore_index reduction", cross_entropy_loss},
  });
}

}  // namespace aicsim::host::importer
