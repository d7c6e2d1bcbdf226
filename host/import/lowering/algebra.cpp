// Arithmetic, reductions, normalisations and products.
#include "host/import/lowering/algebra.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/import/construction.h"
#include "isa/support/limits.h"

namespace aicsim::host::importer {
namespace {

// The mean and the biased variance.
Values moments(const Value& x, const Ints& axes) {
  const Value mean = reduce("ReduceMean", x, axes, true);
  return {mean, reduce("ReduceMean", emit("Square", {x - mean}), axes, true)};
}

Value standardised(const Value& x, const Values& moments, double epsilon) {
  return (x - moments[0]) * emit("Rsqrt", {moments[1] + epsilon});
}

}  // namespace

int64_t bounded(int64_t number) { return times(number, 1); }

int64_t times(int64_t a, int64_t b) {
  const double product = static_cast<double>(a) * static_cast<double>(b);
  if (limits::kTensorBytes.allows(std::abs(product))) return a * b;
  refuse("it needs a size or a position of {:.3g}, which no tensor has", product);
}

Ints sequence(int64_t first, int64_t end) {
  if (end <= first) return {};
  Allowance::require_entries(static_cast<double>(end) - static_cast<double>(first));
  Ints all(static_cast<size_t>(end - first));
  std::iota(all.begin(), all.end(), first);
  return all;
}

Ints part_of(const Ints& all, int64_t first, int64_t end) {
  end = std::clamp<int64_t>(end, 0, std::ssize(all));
  return {all.begin() + std::clamp<int64_t>(first, 0, end), all.begin() + end};
}

Ints joined(Ints front, const Ints& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

int64_t span_of(const Value& x, int64_t first, int64_t end) {
  return element_count(part_of(x.shape(), first, end));
}

Ints normal_axes(const Ints& axes, int64_t rank) {
  Ints normal;
  for (const int64_t axis : axes) {
    if (axis < -rank || axis >= rank) refuse("a tensor of {} axes has no axis {}", rank, axis);
    normal.push_back((axis + rank) % rank);
    if (std::ranges::count(normal, normal.back()) > 1) refuse("axis {} is named twice", axis);
  }
  return normal;
}

Value filled(const TensorDesc& desc, double value) { return constant(desc, {value}); }

Value like(const Value& x, double value) { return filled({x.dtype(), {}}, value); }

Value index_constant(const Ints& elements, DType dtype) {
  return integer_constant({dtype, {std::ssize(elements)}}, elements);
}

Value operator+(const Value& a, const Value& b) { return emit("Add", {a, b}); }
Value operator-(const Value& a, const Value& b) { return emit("Sub", {a, b}); }
Value operator*(const Value& a, const Value& b) { return emit("Mul", {a, b}); }
Value operator/(const Value& a, const Value& b) {
  return emit(is_float(a.dtype()) ? "RealDiv" : "Div", {a, b});
}
Value operator+(const Value& a, double b) { return b == 0 ? a : a + like(a, b); }
Value operator*(const Value& a, double b) {
  if (b == 1) return a;
  if (is_float(a.dtype()) || b == std::trunc(b)) return a * like(a, b);
  return cast(cast(a, DType::Float64) * b, a.dtype());
}

Value cast(const Value& x, DType dtype) {
  return x.dtype() == dtype ? x : emit("Cast", {x}, {{"dst_type", dtype}});
}

Value where(const Value& condition, const Value& if_true, const Value& if_false) {
  return emit("Select", {condition, if_true, if_false});
}

Value chain(const std::string& op, const Values& operands) {
  if (operands.empty()) refuse("it has no inputs");
  Value result = operands.front();
  for (size_t i = 1; i < operands.size(); ++i) result = emit(op, {result, operands[i]});
  return result;
}

Value reduce(const std::string& op, const Value& x, const Ints& axes, bool keep_dims) {
  if (axes.empty()) return x;
  if (x.dtype() == DType::Bool) {
    return cast(reduce(op, cast(x, DType::UInt8), axes, keep_dims), DType::Bool);
  }
  const Ints normal = normal_axes(axes, x.rank());
  if (x.elements() > 0) return emit(op, {x}, {{"axes", normal}, {"keep_dims", keep_dims}});

  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::map<std::string, double> of_nothing{{"ReduceSum", 0},
                                                 {"ReduceProd", 1},
                                                 {"ReduceMax", -kInfinity},
                                                 {"ReduceMin", kInfinity},
                                                 {"ReduceMean", std::nan("")}};
  Shape kept = x.shape();
  for (const int64_t axis : normal) kept[axis] = 1;
  const Value result = filled({x.dtype(), kept}, of_nothing.at(op));
  return keep_dims ? result : squeeze(result, normal);
}

Value range(const Value& start, const Value& limit, const Value& delta) {
  if (delta.real() == 0) refuse("the step of a range cannot be 0");
  const double steps = std::ceil((limit.real() - start.real()) / delta.real());
  if (std::isnan(steps) || steps > INT32_MAX) refuse("a range cannot have {} elements", steps);
  const Ints counter = sequence(0, static_cast<int64_t>(std::max(steps, 0.0)));
  return index_constant(counter, start.dtype()) * reshape(delta, {}) + reshape(start, {});
}

Values batch_norm(const Value& x, const Values& parameters, double epsilon, int64_t axis) {
  const bool is_training = parameters.size() == 2;
  const bool has_kernel = x.dtype() != DType::Float64;
  Values inputs{x};
  for (const Value& vector : parameters) {
    inputs.push_back(has_kernel ? cast(reshape(vector, {-1}), DType::Float32)
                                : along_axis(cast(vector, x.dtype()), axis, x.rank()));
  }
  if (has_kernel) {
    const std::string format = axis == 1 ? "NCHW" : "NHWC";
    return add_node("BatchNorm", inputs,
                    {{"epsilon", epsilon}, {"data_format", format}, {"is_training", is_training}});
  }
  Ints others = sequence(0, x.rank());
  std::erase(others, x.axis(axis));
  const Values used = is_training ? moments(x, others) : Values{inputs[3], inputs[4]};
  const Value mean = reshape(used[0], {-1});
  const Value variance = reshape(used[1], {-1});
  const double samples = static_cast<double>(x.elements()) / static_cast<double>(x.extent(axis));
  const double unbiasing = is_training && samples > 1 ? samples / (samples - 1) : 1;
  return {standardised(x, used, epsilon) * inputs[1] + inputs[2],
          mean,
          variance * unbiasing,
          mean,
          variance,
          like(x, 0)};
}

Values layer_norm(const Value& x, const Value& gamma, const Value& beta, double epsilon) {
  if (x.dtype() != DType::Float64)
    return add_node("LayerNorm", {x, gamma, beta}, {{"epsilon", epsilon}});
  const Values used = moments(x, sequence(x.rank() - gamma.rank(), x.rank()));
  return {standardised(x, used, epsilon) * gamma + beta, used[0], used[1]};
}

Value matmul(const Value& a, const Value& b, const Product& product) {
  if (a.rank() == 0 || b.rank() == 0) refuse("a scalar has no matrix product");
  if (a.rank() == 1)
    return squeeze(matmul(unsqueeze(a, {0}), b, product), {b.rank() > 1 ? -2 : -1});
  if (b.rank() == 1) return squeeze(matmul(a, unsqueeze(b, {1}), product), {-1});
  if (a.rank() > 2 && b.rank() == 2 && !product.transpose_a) {  // one taller product is faster
    const Value y = matmul(reshape(a, {span_of(a, 0, a.rank() - 1), a.extent(-1)}), b, product);
    return reshape(y, joined(part_of(a.shape(), 0, a.rank() - 1), {y.extent(-1)}));
  }
  const bool is_batched = a.rank() > 2 || b.rank() > 2;
  const std::string prefix = is_batched ? "adj_" : "transpose_";
  return emit(is_batched ? "BatchMatMul" : "MatMul", {a, b, product.bias},
              {{prefix + "x1", product.transpose_a}, {prefix + "x2", product.transpose_b}});
}

}  // namespace aicsim::host::importer
