#include "tests/kernels/naive.h"

#include <gtest/gtest.h>

#include <cmath>

#include "kernels/schedule/auto_schedule.h"

namespace aicsim::kernels::testing {
namespace {

// The element of `part` that element `index` of `whole` broadcasts from.
size_t broadcast_index(int64_t index, const Shape& whole, const Shape& part) {
  int64_t result = 0;
  int64_t stride = 1;
  for (size_t back = 1; back <= part.size(); ++back) {
    const int64_t extent = whole[whole.size() - back];
    if (part[part.size() - back] > 1) result += index % extent * stride;
    stride *= part[part.size() - back];
    index /= extent;
  }
  return static_cast<size_t>(result);
}

double stored_as(DType dtype, double value) {
  if (is_float(dtype)) return round_to(dtype, value);
  if (dtype == DType::Bool) return value != 0 ? 1 : 0;
  const double range = std::ldexp(1, bits_of(dtype));
  if (std::abs(value) < range / 2 && (value >= 0 || is_signed_integer(dtype))) return value;
  const double least = is_signed_integer(dtype) ? -range / 2 : 0;
  return value - range * std::floor((value - least) / range);
}

}  // namespace

Twin mapped(const dsl::Tensor& result, const std::vector<Twin>& operands,
            const std::function<double(const Elements&)>& f) {
  Array expected{result.dtype(), result.shape()};
  Elements in(operands.size());
  for (int64_t i = 0; i < element_count(result.shape()); ++i) {
    for (size_t k = 0; k < operands.size(); ++k) {
      const Array& operand = operands[k].expected;
      in[k] = operand.values[broadcast_index(i, result.shape(), operand.shape)];
    }
    expected.values.push_back(stored_as(result.dtype(), f(in)));
  }
  return {result, expected};
}

Twin reduced(const dsl::Tensor& result, const Twin& x, const dsl::Axes& axes,
             const std::function<double(const Elements&)>& f) {
  Shape kept = x.expected.shape;
  for (const int64_t axis : axes)
    kept[static_cast<size_t>(axis < 0 ? axis + std::ssize(kept) : axis)] = 1;
  std::vector<Elements> groups(static_cast<size_t>(element_count(kept)));
  int64_t index = 0;
  for (const double value : x.expected.values) {
    groups[broadcast_index(index++, x.expected.shape, kept)].push_back(value);
  }
  Array expected{result.dtype(), result.shape()};
  for (const Elements& group : groups)
    expected.values.push_back(stored_as(result.dtype(), f(group)));
  return {result, expected};
}

Twin Computation::input(Array array) {
  const std::string name = "in" + std::to_string(inputs_.size());
  inputs_[name] = array;
  return {dsl::placeholder(array.shape, array.dtype, name), std::move(array)};
}

Compiled Computation::check(const std::vector<Twin>& outputs, const Tiling& tiling,
                            double relative) const {
  std::vector<schedule::Output> named;
  Arrays got;
  for (const Twin& output : outputs) {
    named.push_back({"out" + std::to_string(named.size()), output.tensor});
    got[named.back().name] = {output.tensor.dtype(), output.tensor.shape()};
  }
  Compiled compiled = schedule::build(schedule::auto_schedule(named), "test", chip_, tiling);
  execute(compiled, inputs_, got, chip_);
  for (size_t k = 0; k < outputs.size(); ++k) {
    const Elements& want = outputs[k].expected.values;
    const Elements& have = got[named[k].name].values;
    EXPECT_EQ(have.size(), want.size());
    for (size_t i = 0; i < want.size(); ++i) {
      if (have[i] == want[i] || (std::isnan(have[i]) && std::isnan(want[i])) ||
          (std::isfinite(want[i]) && std::abs(have[i] - want[i]) <= relative * std::abs(want[i]))) {
        continue;
      }
      ADD_FAILURE() << "output " << k << ", " << name_of(outputs[k].tensor.dtype()) << " "
                    << to_string(outputs[k].expected.shape) << ", element " << i << " is "
                    << have[i] << " and not " << want[i] << " with "
                    << ::testing::PrintToString(compiled.tiling);
      break;
    }
  }
  return compiled;
}

}  // namespace aicsim::kernels::testing
