// What the AI CPU's kernels share. The references use none of it.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops::cpu {

// The types that only the AI CPU computes with.
std::vector<DType> wide_dtypes();

std::vector<WideTensor> result(WideTensor y);
WideTensor picked(const WideTensor& x, const std::vector<size_t>& places);
// For each element of `whole`, its place in a tensor of the shape `part` that broadcasts to it.
std::vector<size_t> broadcast_places(const Shape& part, const Shape& whole);
// Throws KeyError for a uint64 from 2^63 on, which an order or a division would take as negative.
void require_signed_range(const OpCall& call, const WideTensors& inputs);

// A tensor as [outer, length, inner] round one axis.
struct Lines {
  Lines(const Shape& shape, int64_t axis);

  size_t count() const { return outer * inner; }
  size_t place(size_t line, size_t step) const {
    return (line / inner * length + step) * inner + line % inner;
  }

  size_t outer = 1;
  size_t length = 1;
  size_t inner = 1;
};

// float64 functions by fixed series, to a few units in the last place. Unlike the host's library,
// they give the same bits everywhere.
double exp(double x);
double expm1(double x);
double log(double x);
double log1p(double x);
double pow(double x, double y);
double tanh(double x);
double erf(double x);
double erfc(double x);
// sin(x + quarters * pi / 2), for |x| up to 1e6
double sine(double x, int quarters);

}  // namespace aicsim::kernels::ops::cpu
