// Tensors that are computed twice: in the DSL, and at once by naive loops.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "kernels/dsl/dsl.h"
#include "tests/kernels/harness.h"

namespace aicsim::kernels::testing {

struct Twin {
  dsl::Tensor tensor;
  Array expected;
};

using Elements = std::vector<double>;

// `result` as f(operands), broadcast, and rounded or wrapped to its type.
Twin mapped(const dsl::Tensor& result, const std::vector<Twin>& operands,
            const std::function<double(const Elements&)>& f);

// `result` as f(the elements of `x` along `axes`).
Twin reduced(const dsl::Tensor& result, const Twin& x, const dsl::Axes& axes,
             const std::function<double(const Elements&)>& f);

// A computation under test.
class Computation {
 public:
  explicit Computation(configs::Chip chip = default_chip()) : chip_(std::move(chip)) {}

  Twin input(Array array);

  // Compiles and runs the outputs. An error of up to `relative` times the value passes.
  Compiled check(const std::vector<Twin>& outputs, const Tiling& tiling = {},
                 double relative = 0) const;

 private:
  configs::Chip chip_;
  Arrays inputs_;
};

}  // namespace aicsim::kernels::testing
