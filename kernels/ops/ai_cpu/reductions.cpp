// The AI CPU's kernels for reductions, softmaxes and matrix products.
#include <algorithm>
#include <cmath>

#include "kernels/ops/ai_cpu/support.h"
#include "kernels/ops/families/families.h"
#include "kernels/ops/mat_mul/mat_mul.h"
#include "kernels/ops/prototype.h"

namespace aicsim::kernels::ops {
namespace cpu {
namespace {

// For each element of x, the place of the result that it goes into.
std::vector<size_t> reduced_places(const OpCall& call) {
  const Shape& shape = call.input("x").shape;
  return broadcast_places(reduced_shape(shape, axes_of_x(call), true), shape);
}

template <typename T, typename Combine>
std::vector<T> reduced(const std::vector<T>& x, const std::vector<size_t>& places, T start,
                       Combine combine) {
  std::vector<T> y(x.empty() ? 0 : places.back() + 1, start);
  for (size_t i = 0; i < x.size(); ++i) y[places[i]] = combine(y[places[i]], x[i]);
  return y;
}

double real_sum(double a, double b) { return a + b; }
double real_maximum(double a, double b) { return std::isnan(b) ? b : std::max(a, b); }
int64_t whole_sum(int64_t a, int64_t b) { return static_cast<int64_t>(uint64_t(a) + uint64_t(b)); }
int64_t whole_product(int64_t a, int64_t b) {
  return static_cast<int64_t>(uint64_t(a) * uint64_t(b));
}

struct FoldRow {
  const char* name;
  double real_start;
  double (*real)(double, double);
  int64_t integer_start;
  int64_t (*integer)(int64_t, int64_t);
  bool is_mean = false;
};

CpuKernel fold_kernel(const FoldRow& row) {
  const auto run = [row](const OpCall& call, const WideTensors& inputs) {
    require_signed_range(call, inputs);
    const std::vector<size_t> places = reduced_places(call);
    WideTensor y{reduced(inputs.at("x").reals, places, row.real_start, row.real),
                 reduced(inputs.at("x").integers, places, row.integer_start, row.integer)};
    const auto terms = static_cast<int64_t>(row.is_mean ? places.size() / (places.back() + 1) : 1);
    for (double& total : y.reals) total /= static_cast<double>(terms);
    for (int64_t& total : y.integers) total /= terms;
    return result(std::move(y));
  };
  return {.run = run, .more_dtypes = wide_dtypes()};
}

CpuKernel search_kernel(bool seeks_largest) {
  const auto run = [seeks_largest](const OpCall& call, const WideTensors& inputs) {
    require_signed_range(call, inputs);
    const Lines lines(call.input("x").shape, call.attr<int64_t>("dimension"));
    WideTensor y{.integers = std::vector<int64_t>(lines.count())};
    const auto search = [&](const auto& x) {
      for (size_t line = 0; line < lines.count() && !x.empty(); ++line) {
        auto best = x[lines.place(line, 0)];
        for (size_t step = 1; step < lines.length && !std::isnan(best); ++step) {
          const auto next = x[lines.place(line, step)];
          if (seeks_largest ? next <= best : next >= best) continue;
          best = next;
          y.integers[line] = static_cast<int64_t>(step);
        }
      }
    };
    search(inputs.at("x").reals);
    search(inputs.at("x").integers);
    return result(std::move(y));
  };
  return {.run = run, .more_dtypes = wide_dtypes()};
}

CpuKernel softmax_kernel(bool is_logarithm) {
  const auto run = [is_logarithm](const OpCall& call, const WideTensors& inputs) {
    const std::vector<size_t> places = reduced_places(call);
    std::vector<double> y = inputs.at("x").reals;
    const std::vector<double> peaks = reduced(y, places, -HUGE_VAL, real_maximum);
    for (size_t i = 0; i < y.size(); ++i) y[i] -= peaks[places[i]];
    const std::vector<double> totals =
        reduced(y, places, 0.0, [](double sum, double x) { return sum + exp(x); });
    for (size_t i = 0; i < y.size(); ++i)
      y[i] = is_logarithm ? y[i] - log(totals[places[i]]) : exp(y[i]) / totals[places[i]];
    return result({std::move(y)});
  };
  return {.run = run, .more_dtypes = {DType::Float64}};
}

// One operand's matrices, by their steps along the depth and along the other axis.
struct Operand {
  Operand(const mat_mul::Matrices& x, const std::string& name) : batch(x.batch) {
    if (x.c0 != 0)
      throw KeyError("inputs." + name + ".format", "the AI CPU does not take FRACTAL_NZ");
    const bool is_depth_last = x.is_transposed == (name == "x2");
    const auto rows = static_cast<size_t>(x.rows);
    const auto columns = static_cast<size_t>(x.columns);
    depth = is_depth_last ? columns : rows;
    lines = is_depth_last ? rows : columns;
    depth_step = is_depth_last ? 1 : columns;
    line_step = is_depth_last ? columns : 1;
  }

  Shape batch;
  size_t depth = 0;
  size_t lines = 0;
  size_t depth_step = 0;
  size_t line_step = 0;
};

std::vector<WideTensor> multiply_on_cpu(const OpCall& call, const WideTensors& inputs) {
  const mat_mul::Geometry sizes = mat_mul::geometry_of(call);
  const Operand a(sizes.x1, "x1");
  const Operand b(sizes.x2, "x2");
  const Shape& batch = sizes.y.batch;
  const std::vector<size_t> a_matrices = broadcast_places(a.batch, batch);
  const std::vector<size_t> b_matrices = broadcast_places(b.batch, batch);
  const WideTensor none;
  const WideTensor& biases = inputs.contains("bias") ? inputs.at("bias") : none;
  const auto multiply = [&]<typename T>(const std::vector<T>& x1, const std::vector<T>& x2,
                                        const std::vector<T>& bias, auto add_product) {
    std::vector<T> y(x1.empty() ? 0 : a_matrices.size() * a.lines * b.lines);
    for (size_t i = 0; i < y.size(); ++i) {
      const size_t matrix = i / b.lines / a.lines;
      const T* left =
          &x1[a_matrices[matrix] * a.lines * a.depth + i / b.lines % a.lines * a.line_step];
      const T* right = &x2[b_matrices[matrix] * b.lines * b.depth + i % b.lines * b.line_step];
      T sum = bias.empty() ? 0 : bias[i % b.lines];
      for (size_t k = 0; k < a.depth; ++k)
        sum = add_product(sum, left[k * a.depth_step], right[k * b.depth_step]);
      y[i] = sum;
    }
    return y;
  };
  const WideTensor& x1 = inputs.at("x1");
  const WideTensor& x2 = inputs.at("x2");
  return result(
      {multiply(x1.reals, x2.reals, biases.reals,
                [](double sum, double p, double q) { return sum + p * q; }),
       multiply(x1.integers, x2.integers, biases.integers, [](int64_t sum, int64_t p, int64_t q) {
         return whole_sum(sum, whole_product(p, q));
       })});
}

}  // namespace
}  // namespace cpu

void attach_cpu_reductions(std::vector<Operator>& all) {
  const std::vector<cpu::FoldRow> folds{
      {"ReduceSum", 0, cpu::real_sum, 0, cpu::whole_sum},
      {"ReduceMean", 0, cpu::real_sum, 0, cpu::whole_sum, true},
      {"ReduceProd", 1, [](double a, double b) { return a * b; }, 1, cpu::whole_product},
      {"ReduceMax", -HUGE_VAL, cpu::real_maximum, INT64_MIN,
       [](int64_t a, int64_t b) { return std::max(a, b); }},
      {"ReduceMin", HUGE_VAL, [](double a, double b) { return -cpu::real_maximum(-a, -b); },
       INT64_MAX, [](int64_t a, int64_t b) { return std::min(a, b); }}};
  for (const cpu::FoldRow& row : folds) operator_called(all, row.name).ai_cpu = fold_kernel(row);
  operator_called(all, "ArgMax").ai_cpu = cpu::search_kernel(true);
  operator_called(all, "ArgMin").ai_cpu = cpu::search_kernel(false);
  operator_called(all, "Softmax").ai_cpu = cpu::softmax_kernel(false);
  operator_called(all, "LogSoftmax").ai_cpu = cpu::softmax_kernel(true);
  for (const char* name : {"MatMul", "BatchMatMul"}) {
    Operator& op = operator_called(all, name);
    op.ai_cpu = CpuKernel{
        cpu::multiply_on_cpu, op.least_cube_macs, {DType::Float64, DType::Int32, DType::Int64}};
  }
}

}  // namespace aicsim::kernels::ops
