#include <fmt/format.h>

#include <algorithm>

#include "isa/element.h"
#include "kernels/passes/mapping/mappers.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Expr;
using ir::Op;

// 1 or 0. No branch depends on data, so a timing-only run can follow these loops.
Expr compare_scalars(std::string_view condition, DType dtype, const Expr& a, const Expr& b) {
  if (condition == "gt") return compare_scalars("lt", dtype, b, a);
  if (condition == "ge") return compare_scalars("le", dtype, b, a);
  return Expr::binary(fmt::format("{}{}", is_float(dtype) ? 'f' : 's', condition), a, b);
}

Expr combine_scalars(Op op, DType dtype, const Expr& a, const Expr& b) {
  if (is_float(dtype)) return Expr::binary(fmt::format("f{}", ir::name_of(op)), a, b);
  const Expr is_zero = is_equal(b, 0);
  switch (op) {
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

// Registers hold elements as their bits, and the arithmetic is int64's and float32's.
class ScalarWriter {
 public:
  ScalarWriter(ir::Builder& builder, const Operation& operation, const StridedLoop& loop)
      : builder_(builder), operation_(operation), loop_(loop), dtype_(loop.dtypes[0]) {}

  void write_reduction() {
    for_each_point(builder_, loop_.outer, loop_.bases, [&](const Addresses& at) {
      Expr total = widened(dtype_, load(1, at[1]));
      for (int64_t i = 1; i < loop_.row.extent.most; ++i) {
        total = combine_scalars(ir::find_op(operation_.mode).value(), dtype_, total,
                                widened(dtype_, load(1, at[1] + i * loop_.row.strides[1])));
      }
      store(at[0], narrowed(total));
    });
  }

  void write_elements() {
    std::vector<Dimension> loops = loop_.outer;
    loops.push_back(loop_.row);
    for_each_point(builder_, loops, loop_.bases, [&](const Addresses& at) {
      std::vector<Expr> in;
      for (size_t operand = 1; operand < at.size(); ++operand) {
        in.push_back(load(operand, at[operand]));
      }
      if (operation_.literal) {
        const size_t place = in.empty() ? 0 : 1;
        in.insert(
            in.begin() + static_cast<ptrdiff_t>(place),
            static_cast<int64_t>(isa::widen_element(loop_.dtypes[place], *operation_.literal)));
      }
      store(at[0], compute(in));
    });
  }

 private:
  Expr load(size_t operand, const Expr& address) {
    return builder_.call_for_value("element",
                                   fmt::format("ld_ub.{}", suffix_of(loop_.dtypes[operand])),
                                   {{"address", address}});
  }

  void store(const Expr& address, const Expr& value) {
    builder_.call(fmt::format("st_ub.{}", suffix_of(dtype_)),
                  {{"address", address}, {"value", value}});
  }

  Expr apply(std::string_view opcode, const Expr& a) {
    return builder_.call_for_value("converted", opcode, {{"a", a}});
  }

  Expr widened(DType dtype, const Expr& element) {
    return dtype == DType::Float16 ? apply("cvt_f162f32", element) : element;
  }

  Expr narrowed(const Expr& value) {
    return dtype_ == DType::Float16 ? apply("cvt_f322f16", value) : value;
  }

  Expr convert(const Expr& element) {
    const DType from = loop_.dtypes[1];
    const Expr value = widened(from, element);
    if (is_float(dtype_)) return narrowed(is_float(from) ? value : apply("cvt_s642f32", value));
    Expr whole = is_float(from) ? apply("cvt_f322s64", value) : value;
    if (operation_.mode == "wrap" || dtype_ == DType::Int64) return whole;
    const auto most =
        static_cast<int64_t>(isa::element_mask(dtype_) >> (is_signed_integer(dtype_) ? 1 : 0));
    return smaller(larger(whole, is_signed_integer(dtype_) ? -most - 1 : 0), most);
  }

  Expr compute(const std::vector<Expr>& in) {
    const DType from = loop_.dtypes[std::min<size_t>(1, loop_.dtypes.size() - 1)];
    switch (operation_.op) {
      case Op::Copy:
      case Op::Fill:
        return in[0];
      case Op::Not:
        return Expr::binary("xor", in[0], -1);
      case Op::Convert:
        return convert(in[0]);
      default:
        break;
    }
    const Expr a = widened(from, in[0]);
    const Expr b = widened(from, in[1]);
    if (operation_.op != Op::Select) return narrowed(combine_scalars(operation_.op, from, a, b));
    return in[3] + (in[2] - in[3]) * compare_scalars(operation_.mode, from, a, b);
  }

  ir::Builder& builder_;
  const Operation& operation_;
  const StridedLoop& loop_;
  DType dtype_;
};

}  // namespace

bool scalar_unit_can(const Operation& operation, const StridedLoop& loop) {
  const DType to = loop.dtypes.front();
  const DType from = loop.dtypes.back();
  if (operation.op == Op::Copy || operation.op == Op::Fill) return true;
  if (to == DType::BFloat16 || from == DType::BFloat16) return false;
  if (operation.op != Op::Convert) return operation.op <= Op::Not;
  const std::string& mode = operation.mode;
  if (is_float(to)) return from != to && (mode.empty() || mode == "r");
  return !is_float(from) || mode == "z" || mode == "wrap";
}

void map_to_scalar_unit(ir::Builder& builder, const Operation& operation, const StridedLoop& loop) {
  ScalarWriter writer(builder, operation, loop);
  builder.independent([&] {
    if (operation.op == Op::Reduce) {
      writer.write_reduction();
    } else {
      writer.write_elements();
    }
  });
}

}  // namespace aicsim::kernels::passes
