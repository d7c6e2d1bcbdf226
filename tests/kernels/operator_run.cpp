#include "tests/kernels/operator_run.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

namespace aicsim::kernels::testing {
namespace {

void expect_close(const std::string& name, const Array& got, const WideTensor& reference) {
  std::vector<double> want = reference.reals;
  want.insert(want.end(), reference.integers.begin(), reference.integers.end());
  ASSERT_EQ(got.values.size(), want.size()) << name;
  const std::map<DType, double> tolerances{
      {DType::Float32, 1e-4}, {DType::Float16, 2e-3}, {DType::BFloat16, 1.6e-2}};
  const double tolerance = is_float(got.dtype) ? tolerances.at(got.dtype) : 0;
  double squares = 0;
  for (const double value : want) squares += value * value;
  const double rms = std::sqrt(squares / static_cast<double>(want.size()));
  for (size_t i = 0; i < want.size(); ++i) {
    if (got.values[i] == round_to(got.dtype, want[i])) continue;
    ASSERT_NEAR(got.values[i], want[i], tolerance * std::max(std::abs(want[i]), rms))
        << name << ", element " << i;
  }
}

}  // namespace

Arrays check_operator(const OperatorCase& test) {
  const Operator& op = *find_operator(test.op);
  OpCall call{.attrs = test.attrs};
  WideTensors wide;
  std::string description = test.op;
  for (const auto& [name, array] : test.inputs) {
    call.inputs[name] = {array.dtype, array.shape, name == "x" ? test.format : std::nullopt};
    if (is_float(array.dtype)) {
      wide[name].reals = array.values;
    } else {
      wide[name].integers.assign(array.values.begin(), array.values.end());
    }
    description += " " + std::string(name_of(array.dtype)) + to_string(array.shape);
  }
  const std::vector<TensorDesc> descs = prepare_call(op, call);
  const Compiled compiled = compile_call(choose_algorithm(op, call, default_chip(), "auto"), call,
                                         default_chip(), test.tiling);
  SCOPED_TRACE(description + " " + ::testing::PrintToString(compiled.tiling));
  Arrays outputs;
  for (size_t i = 0; i < descs.size(); ++i)
    outputs[op.outputs[i].name] = {descs[i].dtype, descs[i].shape};
  execute(compiled, test.inputs, outputs);
  const std::vector<WideTensor> reference = op.reference(call, wide);
  for (size_t i = 0; i < descs.size(); ++i) {
    expect_close(op.outputs[i].name, outputs[op.outputs[i].name], reference[i]);
  }
  return outputs;
}

}  // namespace aicsim::kernels::testing
