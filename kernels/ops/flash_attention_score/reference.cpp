#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/ops/flash_attention_score/problem.h"

namespace aicsim::kernels::ops::attention {
namespace {

struct QueryPlace {
  int64_t batch;
  int64_t head;
  int64_t row;
};

// Where a row starts, in the head of `tensor` that this query's head uses.
size_t start_of(const Problem& problem, const Heads& tensor, const QueryPlace& query, int64_t row) {
  const int64_t head = query.head / (problem.query.heads / tensor.heads);
  return static_cast<size_t>(query.batch * tensor.batch_stride + head * tensor.head_stride +
                             row * tensor.row_stride);
}

bool sees(const Problem& problem, const WideTensors& inputs, const QueryPlace& query, int64_t key) {
  if (problem.causal_shift) return key <= query.row + *problem.causal_shift;
  if (!problem.mask) return true;
  const size_t row = start_of(problem, *problem.mask, query, query.row);
  return inputs.at("atten_mask").integers[row + static_cast<size_t>(key)] == 0;
}

struct Softmax {
  double max = -std::numeric_limits<double>::infinity();
  double sum = 0;
};

Softmax attend(const Problem& problem, const WideTensors& inputs, const QueryPlace& query,
               double* out) {
  const double* q = &inputs.at("query").reals[start_of(problem, problem.query, query, query.row)];
  const std::vector<double>& keys = inputs.at("key").reals;
  const std::vector<double>& values = inputs.at("value").reals;
  std::vector<std::pair<int64_t, double>> scores;
  Softmax softmax;
  for (int64_t key = 0; key < problem.key.length; ++key) {
    if (!sees(problem, inputs, query, key)) continue;
    const double* k = &keys[start_of(problem, problem.key, query, key)];
    double product = 0;
    for (int64_t d = 0; d < problem.key.size; ++d) product += q[d] * k[d];
    scores.emplace_back(key, product * problem.scale);
    softmax.max = std::max(softmax.max, scores.back().second);
  }
  if (scores.empty()) return {0, 0};
  for (auto& [key, score] : scores) softmax.sum += score = std::exp(score - softmax.max);
  for (const auto& [key, weight] : scores) {
    const double* v = &values[start_of(problem, problem.value, query, key)];
    for (int64_t d = 0; d < problem.value.size; ++d) out[d] += weight / softmax.sum * v[d];
  }
  return softmax;
}

}  // namespace

std::vector<WideTensor> reference(const OpCall& call, const WideTensors& inputs) {
  const Problem problem = problem_of(call);
  const Heads& shape = problem.out;
  WideTensor max;
  WideTensor sum;
  WideTensor out;
  out.reals.resize(static_cast<size_t>(shape.batch * shape.heads * shape.length * shape.size));
  for (int64_t batch = 0; batch < shape.batch; ++batch) {
    for (int64_t head = 0; head < shape.heads; ++head) {
      for (int64_t row = 0; row < shape.length; ++row) {
        const QueryPlace query{batch, head, row};
        const Softmax softmax =
            attend(problem, inputs, query, &out.reals[start_of(problem, shape, query, row)]);
        max.reals.insert(max.reals.end(), kStatisticCopies, softmax.max);
        sum.reals.insert(sum.reals.end(), kStatisticCopies, softmax.sum);
      }
    }
  }
  return {max, sum, out};
}

}  // namespace aicsim::kernels::ops::attention
