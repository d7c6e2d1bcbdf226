// Operations on whole tiles: what the scheduler writes and instruction mapping consumes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/dtype.h"
#include "kernels/ir/expr.h"

namespace aicsim::kernels::ir {

enum class Op : uint8_t {
  // Element by element. The second source of an arithmetic one may be the literal instead.
  Add,
  Sub,
  Mul,
  Div,
  Mod,  // of integers, with the divisor's sign
  Max,
  Min,
  And,
  Or,
  Not,
  Abs,
  Relu,
  LeakyRelu,
  Exp,
  Log,
  Sqrt,
  RecEstimate,
  RsqrtEstimate,
  Convert,  // mode: a rounding letter, "wrap" or nothing
  Select,   // a CONDITION b ? c : d, where mode is the condition
  Copy,
  Fill,
  // Each source element becomes a whole block, which is how the vector unit can broadcast it.
  Splat,
  // Combines the elements along the last axis. mode: the combining op.
  Reduce,
  Load,
  Store,
  // Positions along an axis. The scheduler writes it as other operations.
  Index,
};

inline constexpr std::array<std::string_view, 27> kOpNames{
    "add",     "sub",    "mul",  "div",   "mod",   "max",    "min",  "and",   "or",
    "not",     "abs",    "relu", "lrelu", "exp",   "ln",     "sqrt", "rec",   "rsqrt",
    "convert", "select", "copy", "fill",  "splat", "reduce", "load", "store", "index"};

constexpr std::string_view name_of(Op op) { return kOpNames[static_cast<size_t>(op)]; }

constexpr std::optional<Op> find_op(std::string_view name) {
  for (size_t i = 0; i < kOpNames.size(); ++i) {
    if (kOpNames[i] == name) return static_cast<Op>(i);
  }
  return std::nullopt;
}

// A count that may be smaller in a tail.
struct Extent {
  Expr count;
  int64_t most = 0;

  static Extent fixed(int64_t count) { return {count, count}; }
  bool is_fixed() const { return count.constant().has_value(); }
};

// Element (i, j, ...) is at offset + i * strides[0] + j * strides[1] + ..., counted in elements.
// In UB every row starts on a block. A last stride of 0 then means a block of equal elements.
struct View {
  std::string buffer;
  Expr offset;
  std::vector<int64_t> strides;
  std::optional<DType> dtype;  // if it is not the buffer's
};

struct TileOp {
  Op op = Op::Copy;
  std::string mode;
  std::vector<Extent> extents;
  View destination;
  std::vector<View> sources;
  std::optional<uint64_t> literal;  // raw bits
};

}  // namespace aicsim::kernels::ir
