// Functions that the vector unit lacks, built from those that it has. They take floats, compute in
// float32 and round once. Errors are relative, so they hold near 0 and in the tails too.
#pragma once

#include <functional>

#include "kernels/dsl/dsl.h"

namespace aicsim::kernels::dsl {

// `compute` on x as float32, converted back to x's type.
Tensor in_float32(const Tensor& x, const std::function<Tensor(const Tensor&)>& compute,
                  const Where& where = here());

// scale * x + shift, without the steps that change nothing.
Tensor affine(const Tensor& x, double scale, double shift, const Where& where = here());

Tensor vsigmoid(const Tensor& x, const Where& where = here());
// x * sigmoid(scale * x)
Tensor vswish(const Tensor& x, double scale = 1, const Where& where = here());
Tensor vtanh(const Tensor& x, const Where& where = here());
Tensor verf(const Tensor& x, const Where& where = here());
// x times the normal distribution function of x.
Tensor vgelu(const Tensor& x, const Where& where = here());
// Hendrycks and Gimpel's approximation of it by tanh.
Tensor vgelu_tanh(const Tensor& x, const Where& where = here());

// Floats have the special cases of C's pow. Integers of up to 32 bits wrap, and a negative
// exponent gives 0 unless the base is 1 or -1.
Tensor vpow(const Tensor& base, const Tensor& exponent, const Where& where = here());

}  // namespace aicsim::kernels::dsl
