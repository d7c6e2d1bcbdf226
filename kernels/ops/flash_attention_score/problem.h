// What a call of the operator asks for, whatever its layout.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops::attention {

// A tensor as [batch, heads, length, size]. The last axis is contiguous.
struct Heads {
  int64_t batch = 1;
  int64_t heads = 1;
  int64_t length = 1;
  int64_t size = 1;
  int64_t batch_stride = 0;
  int64_t head_stride = 0;
  int64_t row_stride = 0;
};

struct Problem {
  DType dtype = DType::Float16;
  Heads query;
  Heads key;
  Heads value;
  Heads out;
  std::optional<Heads> mask;  // a row for each query; the axes that it shares have no stride
  std::optional<int64_t> causal_shift;  // query i sees the keys up to i plus this
  double scale = 1;
};

// Each row of softmax_max and softmax_sum is a block of equal elements.
inline constexpr int64_t kStatisticCopies = 8;

// Throws KeyError.
Problem problem_of(const OpCall& call);

std::vector<WideTensor> reference(const OpCall& call, const WideTensors& inputs);
Algorithm online_softmax_algorithm();

}  // namespace aicsim::kernels::ops::attention
