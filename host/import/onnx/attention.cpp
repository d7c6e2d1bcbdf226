// Attention and rotary embedding, as products and element-wise operators.
#include <cmath>
#include <limits>

#include "host/import/onnx/mappings.h"

namespace aicsim::host::importer {
namespace {

constexpr double kMaskedScore = -std::numeric_limits<double>::infinity();

// [batch, heads, sequence, size], from that or from [batch, sequence, heads x size].
Value by_heads(const Node& node, const Value& x, const std::string& heads_attr) {
  if (x.rank() == 4) return x;
  return move_axis(reshape(x, {x.extent(0), x.extent(1), node.integer(heads_attr), -1}), 2, 1);
}

Value like_the_input(const Value& y, const Value& input) {
  return input.rank() == 4 ? y : reshape(move_axis(y, 1, 2), {y.extent(0), y.extent(2), -1});
}

// The query heads that share a key head are one tall matrix.
Value grouped_product(const Value& a, const Value& b, bool transpose_b) {
  const Value tall = reshape(a, {a.extent(0), b.extent(1), -1, a.extent(3)});
  return reshape(matmul(tall, b, {.transpose_b = transpose_b}),
                 {a.extent(0), a.extent(1), a.extent(2), -1});
}

Value masked_scores(const Node& node, Value scores, int64_t cached) {
  const Value keys = index_constant(sequence(0, scores.extent(3)));
  const Value hidden = like(scores, kMaskedScore);
  if (const Value mask = node.optional_input(3)) {
    Ints after(mask.shape().size());
    after[mask.axis(-1)] = scores.extent(3) - mask.extent(-1);
    const Ints before(after.size());
    scores = mask.dtype() == DType::Bool
                 ? where(pad(mask, before, after), scores, hidden)
                 : scores + pad(cast(mask, scores.dtype()), before, after, kMaskedScore);
  }
  Value offset = like(keys, static_cast<double>(cached));
  if (node.optional_input(6)) {
    const Value lengths = reshape(cast(node.input(6), DType::Int32), {-1, 1, 1, 1});
    scores = where(emit("Less", {keys, lengths}), scores, hidden);
    offset = lengths + static_cast<double>(-scores.extent(2));
  }
  if (!node.flag("is_causal")) return scores;
  const Value queries = unsqueeze(index_constant(sequence(0, scores.extent(2))), {1});
  return where(emit("LessEqual", {keys, queries + offset}), scores, hidden);
}

Values attention(const Node& node) {
  const Value query = by_heads(node, node.input(0), "q_num_heads");
  Value key = by_heads(node, node.input(1), "kv_num_heads");
  Value value = by_heads(node, node.input(2), "kv_num_heads");
  const int64_t cached = node.optional_input(4) ? node.input(4).extent(2) : 0;
  if (node.optional_input(4)) key = concat({node.input(4), key}, 2);
  if (node.optional_input(5)) value = concat({node.input(5), value}, 2);

  const double scale = node.real("scale", 1 / std::sqrt(static_cast<double>(query.extent(3))));
  const Value scores = grouped_product(query * scale, key, true);
  const double cap = node.real("softcap", 0);
  const Value capped = cap > 0 ? emit("Tanh", {scores * (1 / cap)}) * cap : scores;
  const Value masked = masked_scores(node, capped, cached);
  Value weights = emit("Softmax", {masked});
  if (node.optional_input(3) || node.optional_input(6)) {  // a query that sees no key gives zeros
    const Value best = reduce("ReduceMax", masked, {3}, true);
    weights = where(emit("Equal", {best, like(best, kMaskedScore)}), like(weights, 0), weights);
  }
  const Values stages{scores, capped, masked, weights};
  const int64_t stage = node.integer("qk_matmul_output_mode", 0);
  if (stage < 0 || stage >= std::ssize(stages))
    refuse("there is no qk_matmul_output_mode {}", stage);
  const Value y = grouped_product(cast(weights, value.dtype()), value, false);
  return {like_the_input(cast(y, query.dtype()), node.input(0)), key, value, stages[stage]};
}

Value rotary_embedding(const Node& node) {
  const Value x = by_heads(node, node.input(0), "num_heads");
  const int64_t stated = bounded(node.integer("rotary_embedding_dim", 0));
  const int64_t turned = stated == 0 ? x.extent(3) : stated;
  const auto angles = [&](const Value& cache) {
    const Value rows = node.optional_input(3) ? gather(cache, node.input(3), 0) : cache;
    return unsqueeze(slice(rows, -1, {0, turned / 2}), {1});
  };
  const Value cosine = angles(node.input(1));
  const Value sine = angles(node.input(2));
  const bool is_interleaved = node.flag("interleaved");
  const int64_t step = is_interleaved ? 2 : 1;
  const Value real = slice(x, 3, {0, turned / 2, step});
  const Value imaginary = slice(x, 3, {is_interleaved ? 1 : turned / 2, turned / 2, step});
  const Value pairs = stack({real * cosine - imaginary * sine, real * sine + imaginary * cosine},
                            is_interleaved ? 4 : 3);
  const Value rest = slice(x, 3, {turned, x.extent(3) - turned});
  return like_the_input(
      concat({reshape(pairs, joined(part_of(x.shape(), 0, 3), {turned})), rest}, 3), node.input(0));
}

}  // namespace

void register_onnx_attention() {
  register_rows({
      {"Attention",
       "is_causal q_num_heads kv_num_heads qk_matmul_output_mode scale softcap softmax_precision",
       attention},
      {"RotaryEmbedding", "interleaved num_heads rotary_embedding_dim", rotary_embedding},
  });
}

}  // namespace aicsim::host::importer
