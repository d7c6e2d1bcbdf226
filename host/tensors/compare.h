#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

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
  bool has_non_finite = false;  // rightly or not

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
Comparison compare_packed(const TensorView& got, const TensorView& expected,
                          std::optional<double> tolerance = {});

// What some consecutive elements of one of the tensors should be.
struct ExpectedRun {
  size_t tensor = 0;
  size_t position = 0;
  std::span<const double> reals;  // if its type is a float
  std::span<const int64_t> integers;
};
using RunVisitor = std::function<void(const ExpectedRun&)>;

// The same for a reference that is never whole. Between them the parts give every element once.
// Several are made at a time, and one that looks wrong is made again.
std::vector<Comparison> compare_in_parts(
    const std::vector<TensorView>& got, size_t parts,
    const std::function<void(size_t part, const RunVisitor&)>& make_part,
    std::optional<double> tolerance);

}  // namespace aicsim::host
