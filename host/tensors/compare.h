#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "host/tensors/tensor.h"
#include "kernels/ops/operator.h"

namespace aicsim::host {

struct Mismatch {
  Shape index;
  std::string got;
  std::string expected;
};

struct Comparison {
  double tolerance = 0;
  int64_t elements = 0;
  int64_t mismatches = 0;
  // Over the elements that are finite on both sides. The scaled error is what the tolerance
  // bounds: |got - ref| / max(|ref|, rms of ref).
  double max_abs_error = 0;
  double max_scaled_error = 0;
  std::optional<Mismatch> first_mismatch;

  bool passed() const { return mismatches == 0; }
};

// "y[0, 3] is 1, but 2 is expected; ...", of one that failed.
std::string describe_mismatch(const std::string& name, const Comparison& comparison);

// The index of the element at that row-major position.
Shape unravel(size_t position, const Shape& shape);

double default_tolerance(DType dtype);

// Integers must be equal. A float must be within the tolerance or be the reference correctly
// rounded, and is NaN or infinite just where the rounded reference is.
Comparison compare(const TensorView& got, const kernels::WideTensor& expected,
                   std::optional<double> tolerance = {});

}  // namespace aicsim::host
