// Registers, arithmetic and branches.
#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <type_traits>

#include "isa/instruction_source.h"
#include "isa/numerics/lane_types.h"
#include "isa/table/row.h"

namespace aicsim::isa {
namespace {

// A row's semantics are a lambda, whose parameter types say how it reads its registers.
template <class T>
T from_register(uint64_t bits) {
  if constexpr (std::is_same_v<T, float>) {
    return F32::load(bits);
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
uint64_t to_register(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return F32::store(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

template <class Op, class Method = decltype(&Op::operator())>
struct ScalarSemantics;

template <class Op, class R, class A, class... Others>
struct ScalarSemantics<Op, R (Op::*)(A, Others...) const> {
  static constexpr size_t kSources = 1 + sizeof...(Others);
  static constexpr DType kSource = std::is_same_v<A, float> ? DType::Float32 : DType::Int64;
  static constexpr DType kResult = std::is_same_v<R, float> ? DType::Float32 : DType::Int64;

  static uint64_t compute(uint64_t a, [[maybe_unused]] uint64_t b, uint64_t, const BlockContext&) {
    return to_register(Op{}(from_register<A>(a), from_register<Others>(b)...));
  }
};

Row compute_row(std::string mnemonic, std::vector<RowOperand> operands, ScalarWork work,
                std::string_view summary, ComputeFunction compute) {
  return {.mnemonic = std::move(mnemonic),
          .action = Action::Compute,
          .pipe = Pipe::S,
          .operands = std::move(operands),
          .compute = compute,
          .work = work,
          .summary = summary};
}

Row arithmetic_row(std::string_view mnemonic, size_t sources, const Variant& types, ScalarWork work,
                   std::string_view summary, ComputeFunction compute) {
  const auto source = is_float(types.dtype) ? operand::element : operand::data;
  Row row =
      compute_row(std::string(mnemonic), {operand::result(), source("a")}, work, summary, compute);
  if (sources == 2) row.operands.push_back(source("b"));
  row.variants = {types};
  return row;
}

template <class Op>
Row alu(std::string_view mnemonic, std::string_view summary, Op,
        ScalarWork work = ScalarWork::Alu) {
  using Semantics = ScalarSemantics<Op>;
  return arithmetic_row(mnemonic, Semantics::kSources, {"", Semantics::kSource, Semantics::kResult},
                        work, summary, Semantics::compute);
}

template <class Op>
Row fpu(std::string_view mnemonic, std::string_view summary, Op op) {
  return alu(mnemonic, summary, op, ScalarWork::Floating);
}

template <class From, class To, Rounding kMode>
Row cvt(std::string_view summary) {
  return arithmetic_row(fmt::format("cvt_{}2{}", suffix_of(From::kType), suffix_of(To::kType)), 1,
                        {"", From::kType, To::kType}, ScalarWork::Floating, summary,
                        [](uint64_t a, uint64_t, uint64_t, const BlockContext&) {
                          return widen_element(
                              To::kType, To::convert(From::load(a), kMode, kCtrlKeepInfinity));
                        });
}

template <class Op>
Row branch(std::string mnemonic, std::string_view summary, Op) {
  return compute_row(std::move(mnemonic),
                     {operand::integer("a"), operand::integer("b"), operand::label("target")},
                     ScalarWork::Branch, summary, ScalarSemantics<Op>::compute);
}

template <uint32_t BlockContext::*kField>
Row block_query(std::string mnemonic, std::string_view summary) {
  return compute_row(std::move(mnemonic), {operand::result()}, ScalarWork::Alu, summary,
                     [](uint64_t, uint64_t, uint64_t, const BlockContext& block) -> uint64_t {
                       return block.*kField;
                     });
}

int64_t nonzero_divisor(int64_t b) {
  if (b == 0) throw Fault(Fault::Kind::Illegal, "division by zero");
  return b;
}

int64_t wrapping_quotient(int64_t a, int64_t b) {
  return b == -1 ? static_cast<int64_t>(0 - static_cast<uint64_t>(a)) : a / nonzero_divisor(b);
}

int64_t first_set_bit(uint64_t a) { return a == 0 ? -1 : std::countr_zero(a); }

uint64_t kernel_argument(uint64_t index, uint64_t, uint64_t, const BlockContext& block) {
  if (index < block.arguments.size()) return block.arguments[index];
  throw Fault(Fault::Kind::Illegal,
              fmt::format("there is no argument {}: they count from 0, and the launch gave {}",
                          index, block.arguments.size()));
}

std::vector<Row> scalar_rows() {
  using U = uint64_t;
  using I = int64_t;
  using enum ScalarWork;
  using namespace operand;
  return {
      alu("mov", "a", [](U a) { return a; }),
      alu("add", "a + b", [](U a, U b) { return a + b; }),
      alu("sub", "a - b", [](U a, U b) { return a - b; }),
      alu(
          "mul", "a * b", [](U a, U b) { return a * b; }, Multiply),
      alu(
          "div", "a / b, truncated. Dividing by 0 is a fault",
          [](I a, I b) { return wrapping_quotient(a, b); }, Divide),
      alu(
          "rem", "The remainder of `div`, which has the sign of a",
          [](I a, I b) { return b == -1 ? 0 : a % nonzero_divisor(b); }, Divide),
      alu("min", "The smaller", [](I a, I b) { return smaller(a, b); }),
      alu("max", "The larger", [](I a, I b) { return larger(a, b); }),
      alu("and", "Bitwise and", [](U a, U b) { return a & b; }),
      alu("or", "Bitwise or", [](U a, U b) { return a | b; }),
      alu("xor", "Bitwise exclusive or", [](U a, U b) { return a ^ b; }),
      alu("shl", "a shifted left by b mod 64", [](U a, U b) { return a << b % 64; }),
      alu("shr", "a shifted right by b mod 64, with zeros", [](U a, U b) { return a >> b % 64; }),
      alu("sra", "a shifted right by b mod 64, with its sign",
          [](I a, U b) { return a >> b % 64; }),
      alu("slt", "1 if a < b, else 0", [](I a, I b) { return a < b; }),
      alu("sle", "1 if a <= b, else 0", [](I a, I b) { return a <= b; }),
      alu("seq", "1 if a = b, else 0", [](I a, I b) { return a == b; }),
      alu("sne", "0 if a = b, else 1", [](I a, I b) { return a != b; }),
      compute_row("select", {result(), data("cond"), data("a"), data("b")}, Alu,
                  "b if cond is 0, else a",
                  [](U cond, U a, U b, const BlockContext&) { return cond != 0 ? a : b; }),

      alu("bcnt0", "The number of 0 bits", [](U a) { return std::popcount(~a); }),
      alu("bcnt1", "The number of 1 bits", [](U a) { return std::popcount(a); }),
      alu("clz", "The number of leading 0 bits", [](U a) { return std::countl_zero(a); }),
      alu("sff0", "The position of the lowest 0 bit, or -1", [](U a) { return first_set_bit(~a); }),
      alu("sff1", "The position of the lowest 1 bit, or -1", [](U a) { return first_set_bit(a); }),
      alu("sflbits", "How many bits below the sign bit repeat it; -1 if all do",
          [](I a) { return a == 0 || a == -1 ? -1 : std::countl_zero<U>(a < 0 ? ~a : a) - 1; }),

      fpu("fadd", "a + b", [](float a, float b) { return a + b; }),
      fpu("fsub", "a - b", [](float a, float b) { return a - b; }),
      fpu("fmul", "a * b", [](float a, float b) { return a * b; }),
      alu(
          "fdiv", "a / b", [](float a, float b) { return a / b; }, Divide),
      alu(
          "fsqrt", "The square root", [](float a) { return std::sqrt(a); }, Divide),
      fpu("fmin", "The smaller; NaN if either is", [](float a, float b) { return smaller(a, b); }),
      fpu("fmax", "The larger; NaN if either is", [](float a, float b) { return larger(a, b); }),
      fpu("fneg", "-a", [](float a) { return -a; }),
      fpu("fabs", "The magnitude", [](float a) { return std::fabs(a); }),
      fpu("flt", "1 if a < b, else 0", [](float a, float b) { return a < b; }),
      fpu("fle", "1 if a <= b, else 0", [](float a, float b) { return a <= b; }),
      fpu("feq", "1 if a = b, else 0", [](float a, float b) { return a == b; }),

      cvt<F16, F32, Rounding::NearestEven>("Exact"),
      cvt<BF16, F32, Rounding::NearestEven>("Exact"),
      cvt<F32, F16, Rounding::NearestEven>("To nearest even"),
      cvt<F32, BF16, Rounding::NearestEven>("To nearest even"),
      cvt<S32, F32, Rounding::NearestEven>("The low 32 bits, to nearest even"),
      cvt<S64, F32, Rounding::NearestEven>("To nearest even"),
      cvt<F32, S32, Rounding::Truncate>("Truncates and saturates; NaN gives 0"),
      cvt<F32, S64, Rounding::Truncate>("Truncates and saturates; NaN gives 0"),

      branch("beq", "Go to target if a = b", [](I a, I b) { return a == b; }),
      branch("bne", "Go to target unless a = b", [](I a, I b) { return a != b; }),
      branch("blt", "Go to target if a < b", [](I a, I b) { return a < b; }),
      branch("bge", "Go to target if a >= b", [](I a, I b) { return a >= b; }),
      compute_row("jump", {label("target")}, Branch, "Go to target",
                  [](U, U, U, const BlockContext&) { return U{1}; }),
      compute_row("end", {}, End, "End the block, as running past the last instruction does",
                  nullptr),

      compute_row("get_arg", {result(), up_to("index", 65535)}, Alu,
                  "An argument of the launch: a tensor's GM address, or a scalar", kernel_argument),
      block_query<&BlockContext::index>("get_block_idx", "This block's number, from 0"),
      block_query<&BlockContext::count>("get_block_num", "The number of blocks launched"),
      block_query<&BlockContext::subblock>("get_subblockid", "Which of a block's cores this is"),
      block_query<&BlockContext::subblocks>("get_subblockdim",
                                            "How many cores of this kind share the block"),
  };
}

}  // namespace

Section scalar_section() {
  return {"Scalar arithmetic and branches",
          "The result goes to register `rd`. Integers are signed 64-bit and wrap. The instructions "
          "that begin with `f` work on an f32 in the low half of a register. CTRL affects none of "
          "these.",
          scalar_rows()};
}

}  // namespace aicsim::isa
