// The prototype: what MatMul takes, and what it refuses.
#include "kernels/ops/mat_mul/mat_mul.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/support/arithmetic.h"
#include "kernels/dsl/product.h"
#include "kernels/ops/cube_types.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {
namespace mat_mul {
namespace {

using dsl::kFractalRows;

bool is_set(const OpCall& call, const std::string& attr) {
  return call.attrs.contains(attr) && call.attr<bool>(attr);
}

Matrices matrices_of(const OpCall& call, const std::string& name) {
  const TensorDesc& x = call.input(name);
  const std::string key = fmt::format("inputs.{}.shape", name);
  const auto last = x.shape.rbegin();
  const bool is_transposed = is_set(call, "transpose_" + name) || is_set(call, "adj_" + name);
  if (x.format != Format::FractalNZ) {
    if (x.shape.size() < 2) {
      throw KeyError(key, fmt::format("{} has the shape {}, but a matrix has two axes", name,
                                      to_string(x.shape)));
    }
    return {{x.shape.begin(), x.shape.end() - 2}, last[1], last[0], 0, is_transposed};
  }
  const int64_t c0 = dsl::fractal_depth(x.dtype);
  if (x.shape.size() < 4 || last[1] != kFractalRows ||
      (last[0] != c0 && last[0] != std::max(c0, kFractalRows))) {
    throw KeyError(key,
                   fmt::format("in FRACTAL_NZ {0} has the shape as stored, [..., columns / {1}, "
                               "rows / 16, 16, {1}], and not {2}",
                               name, c0, to_string(x.shape)));
  }
  return {{x.shape.begin(), x.shape.end() - 4},
          last[2] * kFractalRows,
          last[3] * last[0],
          last[0],
          is_transposed};
}

// Whether a matrix is `k` deep, but for the padding of its fractals.
bool has_depth(const Matrices& x, bool along_columns, int64_t k) {
  const int64_t padding = x.c0 == 0 ? 1 : along_columns ? x.c0 : kFractalRows;
  return (along_columns ? x.columns : x.rows) == round_up(k, padding);
}

std::string describe(const Matrices& x) {
  return x.is_transposed ? fmt::format("{} x {} once transposed", x.columns, x.rows)
                         : fmt::format("{} x {}", x.rows, x.columns);
}

std::vector<TensorDesc> infer(const OpCall& call, bool has_batch) {
  for (const std::string name : {"x1", "x2"}) {
    if (has_batch || matrices_of(call, name).batch.empty()) continue;
    throw KeyError(fmt::format("inputs.{}.shape", name),
                   fmt::format("{} has the shape {}, but MatMul takes one matrix; use BatchMatMul",
                               name, to_string(call.input(name).shape)));
  }
  const Matrices y = geometry_of(call).y;
  TensorDesc result{check_cube_inputs(call, "x1", "x2", y.columns), y.batch};
  if (y.c0 == 0) {
    result.shape.insert(result.shape.end(), {y.rows, y.columns});
  } else {
    result.shape.insert(result.shape.end(),
                        {y.columns / y.c0, y.rows / kFractalRows, kFractalRows, y.c0});
    result.format = Format::FractalNZ;
  }
  return {result};
}

std::optional<AxisLabels> by_rows_and_columns(const OpCall& call, const std::string& tensor,
                                              const Shape& shape) {
  const Geometry sizes = geometry_of(call);
  if (sizes.x1.c0 != 0 || sizes.x2.c0 != 0) return std::nullopt;
  AxisLabels labels = by_element(call, tensor, shape);
  if (tensor == "x1" || tensor == "x2") {
    const auto last = labels.rbegin();
    last[tensor == "x1" ? 0 : 1] = kUncut;
    if ((tensor == "x1" ? sizes.x1 : sizes.x2).is_transposed) std::swap(last[0], last[1]);
  }
  return labels;
}

}  // namespace

Geometry geometry_of(const OpCall& call) {
  const Matrices x1 = matrices_of(call, "x1");
  const Matrices x2 = matrices_of(call, "x2");
  const int64_t k =
      std::min(x1.is_transposed ? x1.rows : x1.columns, x2.is_transposed ? x2.columns : x2.rows);
  if (!has_depth(x1, !x1.is_transposed, k) || !has_depth(x2, x2.is_transposed, k)) {
    throw KeyError(
        "inputs.x2.shape",
        fmt::format("x1 is {} and x2 is {}, but x2 must have a row for each column of x1",
                    describe(x1), describe(x2)));
  }
  const auto batch = broadcast_shapes(x1.batch, x2.batch);
  if (!batch) {
    throw KeyError("inputs.x2.shape", fmt::format("the batches {} and {} do not broadcast",
                                                  to_string(x1.batch), to_string(x2.batch)));
  }
  Matrices y{*batch, x1.is_transposed ? x1.columns : x1.rows,
             x2.is_transposed ? x2.rows : x2.columns};
  const bool is_in_fractals = y.rows % kFractalRows == 0 && y.columns % kFractalRows == 0;
  if (x1.c0 != 0 && x2.c0 != 0 && is_in_fractals) y.c0 = kFractalRows;
  return {x1, x2, y, k};
}

Operator declare(const std::string& name, bool has_batch) {
  const std::string batch = has_batch ? "..., " : "";
  return {
      .name = name,
      .inputs = {{"x1", cube_dtypes(), fmt::format("[{0}M, K], or [{0}K, M] if transposed", batch)},
                 {"x2", cube_dtypes(), fmt::format("[{0}K, N], or [{0}N, K] if transposed", batch)},
                 cube_bias_input("[N], of y's type or float32")},
      .outputs = {{"y", fmt::format("[{}M, N], of x1's type, or int32 for int8. In FRACTAL_NZ if "
                                    "both x1 and x2 are",
                                    batch)}},
      .formats = {Format::ND, Format::NCHW, Format::NHWC, Format::FractalNZ},
      .infer = [=](const OpCall& call) { return infer(call, has_batch); },
      .reference = Separable{by_rows_and_columns, reference},
      .least_vector_bytes = [](const OpCall&) { return int64_t{0}; },
      .least_cube_macs =
          [](const OpCall& call) {
            const Geometry sizes = geometry_of(call);
            return element_count(sizes.y.batch) * sizes.y.rows * sizes.y.columns * sizes.k;
          },
      .algorithms = algorithms(name),
  };
}

}  // namespace mat_mul

Operator make_mat_mul() {
  Operator op = mat_mul::declare("MatMul", false);
  op.aliases = {"MatMulV2", "MatMulV3"};
  op.description = "x1 x2 + bias on the cube, summed in float32 or int32";
  op.attrs = {{"transpose_x1", AttrType::Bool, false, "Whether x1 is stored transposed"},
              {"transpose_x2", AttrType::Bool, false, "Whether x2 is stored transposed"}};
  return op;
}

}  // namespace aicsim::kernels::ops
