#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/ops/builtin.h"
#include "kernels/ops/flash_attention_score/problem.h"
#include "kernels/ops/prototype.h"

namespace aicsim::kernels::ops {
namespace attention {
namespace {

constexpr int64_t kCausalFromTopLeft = 2;
constexpr int64_t kCausalFromBottomRight = 3;

[[noreturn]] void refuse_shape(const OpCall& call, const std::string& input,
                               const std::string& cause) {
  throw KeyError(
      fmt::format("inputs.{}.shape", input),
      fmt::format("{} has the shape {}, but {}", input, to_string(call.input(input).shape), cause));
}

// The layouts with an H keep all heads in their last axis.
Heads lay_out(const std::string& layout, Heads tensor) {
  const int64_t hidden = tensor.heads * tensor.size;
  tensor.batch_stride = layout == "SBH" ? hidden : tensor.length * hidden;
  tensor.head_stride = layout == "BNSD" ? tensor.length * tensor.size : tensor.size;
  tensor.row_stride = layout == "SBH" ? tensor.batch * hidden : hidden;
  if (layout == "BNSD") tensor.row_stride = tensor.size;
  return tensor;
}

// `heads` is for the layouts that do not show it.
Heads read_heads(const OpCall& call, const std::string& input, int64_t heads) {
  const auto& layout = call.attr<std::string>("input_layout");
  const Shape& shape = call.input(input).shape;
  Heads tensor{.batch = shape[layout.find('B')], .length = shape[layout.find('S')]};
  tensor.heads = layout.back() == 'H' ? heads : shape[layout.find('N')];
  tensor.size = layout.back() == 'H' ? shape.back() / heads : shape.back();
  if (layout.back() == 'H' && shape.back() % heads != 0) {
    refuse_shape(call, input, fmt::format("its last axis must hold {} equal heads", heads));
  }
  return lay_out(layout, tensor);
}

void check_operands(const OpCall& call) {
  const auto& layout = call.attr<std::string>("input_layout");
  for (const std::string input : {"query", "key", "value"}) {
    const TensorDesc& tensor = call.input(input);
    if (tensor.shape.size() != layout.size()) {
      refuse_shape(call, input, fmt::format("input_layout {} has {} axes", layout, layout.size()));
    }
    require_type_of(call, input, "query");
  }
}

Heads read_mask(const OpCall& call, const Problem& problem) {
  const Shape whole{problem.query.batch, problem.query.heads, problem.query.length,
                    problem.key.length};
  Shape shape = call.input("atten_mask").shape;
  if (shape.size() == 2) shape.insert(shape.begin(), 2, 1);
  bool fits = shape.size() == whole.size() && shape.back() == whole.back();
  for (size_t axis = 0; fits && axis < 3; ++axis)
    fits = shape[axis] == 1 || shape[axis] == whole[axis];
  if (!fits) {
    refuse_shape(call, "atten_mask",
                 fmt::format("it must be {} or its last two axes; all but the last may be 1",
                             to_string(whole)));
  }
  Heads mask = lay_out("BNSD", {shape[0], shape[1], shape[2], shape[3]});
  if (mask.batch == 1) mask.batch_stride = 0;
  if (mask.heads == 1) mask.head_stride = 0;
  if (mask.length == 1) mask.row_stride = 0;
  return mask;
}

std::vector<TensorDesc> infer(const OpCall& call) {
  const Problem problem = problem_of(call);
  const Heads& out = problem.out;
  const TensorDesc statistic{DType::Float32, {out.batch, out.heads, out.length, kStatisticCopies}};
  TensorDesc result = call.input("query");
  result.shape.back() = result.shape.size() == 4 ? out.size : out.heads * out.size;
  return {statistic, statistic, result};
}

// The pairs of a query and a key that a causal mask leaves.
int64_t count_scores(const Problem& problem) {
  int64_t scores = 0;
  for (int64_t row = 0; row < problem.query.length; ++row) {
    const int64_t seen =
        problem.causal_shift ? row + *problem.causal_shift + 1 : problem.key.length;
    scores += std::clamp<int64_t>(seen, 0, problem.key.length);
  }
  return scores * problem.query.batch * problem.query.heads;
}

}  // namespace

Problem problem_of(const OpCall& call) {
  check_operands(call);
  const auto& layout = call.attr<std::string>("input_layout");
  const auto head_num = call.attr<int64_t>("head_num");
  if (layout.back() == 'H' && head_num < 1) {
    throw KeyError("attrs.head_num", fmt::format("input_layout {} needs head_num", layout));
  }
  Problem problem{.dtype = call.input("query").dtype,
                  .query = read_heads(call, "query", head_num),
                  .scale = call.attr<double>("scale_value")};
  const Heads& query = problem.query;
  if (head_num != 0 && head_num != query.heads) {
    throw KeyError("attrs.head_num",
                   fmt::format("head_num is {}, but query has {} heads", head_num, query.heads));
  }
  const Heads& key = problem.key =
      read_heads(call, "key", std::max<int64_t>(call.input("key").shape.back() / query.size, 1));
  if (key.batch != query.batch || key.size != query.size || query.heads % key.heads != 0) {
    refuse_shape(call, "key",
                 fmt::format("it needs a batch of {}, heads of {} elements, and a number of them "
                             "that divides {}",
                             query.batch, query.size, query.heads));
  }
  const Heads& value = problem.value = read_heads(call, "value", key.heads);
  if (value.batch != key.batch || value.heads != key.heads || value.length != key.length) {
    refuse_shape(call, "value", "only the size of its heads may differ from key's");
  }
  problem.out = lay_out(layout, {query.batch, query.heads, query.length, value.size});

  if (!(std::abs(problem.scale) <= std::numeric_limits<float>::max())) {
    throw KeyError("attrs.scale_value", "scale_value must be finite in float32");
  }
  const auto mode = call.attr<int64_t>("sparse_mode");
  if (mode == kCausalFromTopLeft || mode == kCausalFromBottomRight) {
    problem.causal_shift = mode == kCausalFromTopLeft ? 0 : key.length - query.length;
  } else if (mode != 0 && mode != 1) {
    throw KeyError("attrs.sparse_mode", fmt::format("sparse_mode is 0 to 3, not {}", mode));
  } else if (call.inputs.contains("atten_mask")) {
    problem.mask = read_mask(call, problem);
  }
  return problem;
}

}  // namespace attention

Operator make_flash_attention_score() {
  const std::vector<DType> floats{DType::Float16, DType::BFloat16, DType::Float32};
  return {
      .name = "FlashAttentionScore",
      .aliases = {"Attention"},
      .description =
          "softmax(query key^T * scale_value) value, for each head. A query that sees "
          "no key gives 0 in every output",
      .inputs = {{"query", floats, "In input_layout"},
                 {"key", floats, "Consecutive heads of query may share one of its heads"},
                 {"value", floats, "As key, with heads of any size"},
                 {"atten_mask",
                  {DType::Bool, DType::UInt8},
                  "Not 0 hides a key: [queries, keys] or [batch, heads, queries, keys], where all "
                  "but keys may be 1",
                  true}},
      .outputs = {{"softmax_max", "float32 [batch, heads, queries, 8]: each row's largest score"},
                  {"softmax_sum", "The same: the sum of exp(score - softmax_max)"},
                  {"attention_out", "As query, with heads of value's size"}},
      .attrs = {{"scale_value", AttrType::Float, 1.0, "Usually 1 / sqrt(the size of a head)"},
                {"input_layout",
                 AttrType::String,
                 std::string("BNSD"),
                 "B is the batch, N the heads, S the sequence, D a head and H all heads",
                 {"BNSD", "BSND", "BSH", "SBH"}},
                {"head_num", AttrType::Int, int64_t{0}, "Of query; needed where the layout has H"},
                {"sparse_mode", AttrType::Int, int64_t{0},
                 "0 or 1: atten_mask, if there is one. 2: causal, from the top left. 3: causal, "
                 "to the bottom right. The causal ones do not read atten_mask"}},
      .formats = unblocked_formats(),
      .infer = attention::infer,
      .reference = attention::reference,
      .least_vector_bytes =
          [](const OpCall& call) {
            return attention::count_scores(attention::problem_of(call)) * bytes_of(DType::Float32);
          },
      .least_cube_macs =
          [](const OpCall& call) {
            const attention::Problem problem = attention::problem_of(call);
            return attention::count_scores(problem) * (problem.key.size + problem.value.size);
          },
      .algorithms = {attention::online_softmax_algorithm()},
  };
}

}  // namespace aicsim::kernels::ops
