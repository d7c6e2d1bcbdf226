#include <fmt/format.h>

#include <stdexcept>

#include "isa/element.h"
#include "kernels/passes/mapping/mappers.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Expr;
using ir::Op;

// 1 or 0. No branch depends on data, so a timing-only run can follow these loops.
Expr compare_scalars(std::string_view condition, const Expr& a, const Expr& b) {
  if (condition == "eq") return is_equal(a, b);
  if (condition == "lt") return is_less(a, b);
  if (condition == "le") return is_at_most(a, b);
  if (condition == "gt") return is_less(b, a);
  if (condition == "ge") return is_at_most(b, a);
  throw std::logic_error(fmt::format("no scalar comparison {}", condition));
}

Expr combine_scalars(Op op, DType dtype, const Expr& a, const Expr& b) {
  const Expr is_zero = is_equal(b, 0);
  switch (op) {
    case Op::Mul:
      return Expr::binary(is_float(dtype) ? "fmul" : "mul", a, b);
    case Op::Div:
      return a / (b + is_zero) * (1 - is_zero);
    case Op::Mod: {
      const Expr rest = a % (b + is_zero);
      const Expr signs_differ = is_less(Expr::binary("xor", rest, b), 0);
      return rest + b * signs_differ * (1 - is_equal(rest, 0));
    }
    default:
      return Expr::binary(ir::name_of(op), a, b);
  }
}

Expr compute_scalar(const ir::TileOp& tile, DType dtype, const std::vector<Expr>& in) {
  switch (tile.op) {
    case Op::Copy:
    case Op::Fill:
      return in[0];
    case Op::Not:
      return Expr::binary("xor", in[0], -1);
    case Op::Select:
      return in[3] + (in[2] - in[3]) * compare_scalars(tile.mode, in[0], in[1]);
    default:
      return combine_scalars(tile.op, dtype, in[0], in[1]);
  }
}

}  // namespace

void map_to_scalar_unit(ir::Builder& builder, const ir::TileOp& tile, const StridedLoop& loop) {
  const auto load = [&](size_t operand, const Expr& address) {
    return builder.call_for_value("element",
                                  fmt::format("ld_ub.{}", suffix_of(loop.dtypes[operand])),
                                  {{"address", address}});
  };
  const auto store = [&](const Expr& address, const Expr& value) {
    builder.call(fmt::format("st_ub.{}", suffix_of(loop.dtypes[0])),
                 {{"address", address}, {"value", value}});
  };

  if (tile.op == Op::Reduce) {
    for_each_point(builder, loop.outer, loop.bases, [&](const Addresses& at) {
      Expr total = load(1, at[1]);
      for (int64_t i = 1; i < loop.row.extent.most; ++i) {
        total = combine_scalars(ir::find_op(tile.mode).value(), loop.dtypes[0], total,
                                load(1, at[1] + i * loop.row.strides[1]));
      }
      store(at[0], total);
    });
    return;
  }
  std::vector<Dimension> loops = loop.outer;
  loops.push_back(loop.row);
  for_each_point(builder, loops, loop.bases, [&](const Addresses& at) {
    std::vector<Expr> in;
    for (size_t operand = 1; operand < at.size(); ++operand)
      in.push_back(load(operand, at[operand]));
    if (tile.literal) {
      const size_t place = in.empty() ? 0 : 1;
      in.insert(in.begin() + static_cast<ptrdiff_t>(place),
                static_cast<int64_t>(isa::widen_element(loop.dtypes[place], *tile.literal)));
    }
    store(at[0], compute_scalar(tile, loop.dtypes[0], in));
  });
}

}  // namespace aicsim::kernels::passes
