// Element-wise arithmetic.
#include <cmath>

#include "isa/numerics/elementary.h"
#include "isa/vector/lanewise.h"

namespace aicsim::isa {
namespace {

// A shift's scalar is a count of bits rather than an element.
Row shift_row(Row row) {
  row.operands[kScalar.scalar] = {
      {.name = "scalar", .min = 0},
      [](OperandSpec& spec, const Opcode& opcode) { spec.max = bits_of(opcode.dtype); }};
  return row;
}

Row with_round_flag(Row row) {
  row.operands.push_back(operand::flag("round"));
  return row;
}

int64_t shift_right(int64_t a, int64_t count, const Instruction& in) {
  const bool rounds = in.operands[8] != 0 && count > 0 && is_signed_integer(in.opcode->dtype);
  return (a >> count) + (rounds ? a >> (count - 1) & 1 : 0);
}

std::vector<Row> elementwise_rows() {
  using F16ToF32 = Into<F16, F32>;
  using F32ToF16 = Into<F32, F16>;
  using F16ToS8 = Into<F16, S8>;
  using F16ToU8 = Into<F16, U8>;
  using S16ToS8 = Into<S16, S8>;
  // clang-format off
  return {
      lanewise<kBinary, F16, F32, S16, S32>("vadd", "a + b", [](auto x) { return x.a + x.b; }),
      lanewise<kBinary, F16, F32, S16, S32>("vsub", "a - b", [](auto x) { return x.a - x.b; }),
      lanewise<kBinary, F16, F32, S16, S32>("vmul", "a * b", [](auto x) { return x.a * x.b; }),
      lanewise<kBinary, F16, F32>("vdiv", "a / b", [](auto x) { return x.a / x.b; }),
      lanewise<kBinary, F16, F32, S16, S32>("vmax", "max(a, b)",
          [](auto x) { return larger(x.a, x.b); }),
      lanewise<kBinary, F16, F32, S16, S32>("vmin", "min(a, b)",
          [](auto x) { return smaller(x.a, x.b); }),
      lanewise<kBinary, S16, U16>("vand", "Bitwise and", [](auto x) { return x.a & x.b; }),
      lanewise<kBinary, S16, U16>("vor", "Bitwise or", [](auto x) { return x.a | x.b; }),
      lanewise<kBinary, F16, F32, S16>("vaddrelu", "max(a + b, 0)",
          [](auto x) { return relu(x.rounded(x.a + x.b)); }),
      lanewise<kBinary, F16, F32, S16>("vsubrelu", "max(a - b, 0)",
          [](auto x) { return relu(x.rounded(x.a - x.b)); }),
      lanewise<kBinary, F32ToF16, F16ToS8, S16ToS8>("vaddreluconv", "max(a + b, 0), converted",
          [](auto x) { return relu(x.a + x.b); }),
      lanewise<kBinary, F32ToF16, F16ToS8, S16ToS8>("vsubreluconv", "max(a - b, 0), converted",
          [](auto x) { return relu(x.a - x.b); }),
      lanewise<kBinary, F16ToS8, F16ToU8>("vmulconv", "a * b, converted",
          [](auto x) { return x.a * x.b; }),

      lanewise<kBinaryUpdate, F16, F32, F16ToF32>("vmla", "a * b + d",
          [](auto x) { return x.a * x.b + x.d; }),
      lanewise<kBinaryUpdate, F16, F32>("vmadd", "a * d + b",
          [](auto x) { return x.a * x.d + x.b; }),
      lanewise<kBinaryUpdate, F16, F32>("vmaddrelu", "max(a * d + b, 0)",
          [](auto x) { return relu(x.a * x.d + x.b); }),
      lanewise<kScalarUpdate, F16, F32, F16ToF32>("vaxpy", "a * s + d",
          [](auto x) { return x.a * x.s + x.d; }),

      lanewise<kScalar, F16, F32, S16, S32>("vadds", "a + s", [](auto x) { return x.a + x.s; }),
      lanewise<kScalar, F16, F32, S16, S32>("vmuls", "a * s", [](auto x) { return x.a * x.s; }),
      lanewise<kScalar, F16, F32, S16, S32>("vmaxs", "max(a, s)",
          [](auto x) { return larger(x.a, x.s); }),
      lanewise<kScalar, F16, F32, S16, S32>("vmins", "min(a, s)",
          [](auto x) { return smaller(x.a, x.s); }),
      lanewise<kScalar, F16, F32>("vlrelu", "a if a >= 0, else a * s",
          [](auto x) { return x.a >= 0 ? x.a : x.a * x.s; }),
      shift_row(lanewise<kScalar, S16, U16, S32, U32>("vshl", "a shifted left by s",
          [](auto x) { return x.wrapped(static_cast<uint64_t>(x.a) << x.s); })),
      with_round_flag(shift_row(lanewise<kScalar, S16, U16, S32, U32>("vshr",
          "a shifted right by s. With `round`, signed types add the last bit shifted out",
          [](auto x) { return shift_right(x.a, x.s, x.in); }))),

      lanewise<kUnary, F16, F32>("vabs", "The magnitude", [](auto x) { return std::fabs(x.a); }),
      lanewise<kUnary, F16, F32, S32>("vrelu", "max(a, 0)", [](auto x) { return relu(x.a); }),
      lanewise<kUnary, S16, U16>("vnot", "Bitwise not",
          [](auto x) { return x.wrapped(~static_cast<uint64_t>(x.a)); }),
      lanewise<kUnary, F16, F32>("vexp", "e^a", [](auto x) { return fixed_exp(x.a); }),
      lanewise<kUnary, F16, F32>("vln", "The natural logarithm",
          [](auto x) { return fixed_ln(x.a); }),
      lanewise<kUnary, F16, F32>("vsqrt", "The square root", [](auto x) { return std::sqrt(x.a); }),
      lanewise<kUnary, F16, F32>("vrec", "1 / a, to about 8 bits",
          [](auto x) { return reciprocal_estimate(x.a); }),
      lanewise<kUnary, F16, F32>("vrsqrt", "1 / sqrt(a), to about 8 bits",
          [](auto x) { return reciprocal_root_estimate(x.a); }),
  };
  // clang-format on
}

}  // namespace

Section elementwise_section() {
  return {"Element-wise arithmetic",
          "In each enabled lane, a is `src` or `src0`, b is `src1`, s is `scalar` and d is what "
          "`dst` held. A suffix such as `f162f32` gives the type of the sources and then of `dst`.",
          elementwise_rows()};
}

}  // namespace aicsim::isa
