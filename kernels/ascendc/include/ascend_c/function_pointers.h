// Public header. Kernels pass calls such as Add to their own templates as pointers to functions,
// whose types lack our last parameter.
#pragma once

#include <ascend_c/functions.h>

namespace AscendC {

// Only a pointer's type can give `Result`, so no ordinary call comes here. A call through a pointer
// has no line of its own, and takes that of the call before it.
#define AICSIM_BY_POINTER(Name)                                            \
  template <class T = void, bool kOption = true, class Result, class... A> \
  Result Name(A... arguments) {                                            \
    if constexpr (kOption) {                                               \
      Name(arguments..., lowering::latest_site());                         \
    } else {                                                               \
      Name<T, false>(arguments..., lowering::latest_site());               \
    }                                                                      \
  }
#define AICSIM_FOUR_BY_POINTER(A, B, C, D) \
  AICSIM_BY_POINTER(A) AICSIM_BY_POINTER(B) AICSIM_BY_POINTER(C) AICSIM_BY_POINTER(D)
AICSIM_FOUR_BY_POINTER(Add, Sub, Mul, Div)
AICSIM_FOUR_BY_POINTER(Max, Min, And, Or)
AICSIM_FOUR_BY_POINTER(AddRelu, SubRelu, FusedMulAdd, FusedMulAddRelu)
AICSIM_FOUR_BY_POINTER(Exp, Ln, Abs, Sqrt)
AICSIM_FOUR_BY_POINTER(Rsqrt, Reciprocal, Relu, Not)
AICSIM_FOUR_BY_POINTER(Adds, Muls, Maxs, Mins)
AICSIM_FOUR_BY_POINTER(LeakyRelu, ShiftLeft, ShiftRight, Power)
AICSIM_FOUR_BY_POINTER(Sigmoid, Tanh, Gelu, FasterGelu)
AICSIM_FOUR_BY_POINTER(Silu, Sin, Cos, Tan)
AICSIM_FOUR_BY_POINTER(Asin, Acos, Atan, Sinh)
AICSIM_FOUR_BY_POINTER(Cosh, Asinh, Acosh, Atanh)
AICSIM_FOUR_BY_POINTER(Erf, Erfc, Log, Log2)
AICSIM_FOUR_BY_POINTER(Log10, Floor, Ceil, Round)
AICSIM_FOUR_BY_POINTER(Trunc, Frac, Sign, Fmod)
#undef AICSIM_FOUR_BY_POINTER
#undef AICSIM_BY_POINTER

}  // namespace AscendC
