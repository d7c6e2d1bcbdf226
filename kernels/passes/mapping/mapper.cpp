#include "kernels/passes/mapping/mapper.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "isa/element.h"
#include "isa/support/arithmetic.h"
#include "kernels/compiled.h"
#include "kernels/passes/mapping/mappers.h"

namespace aicsim::kernels::passes {
namespace {

using ir::Op;

bool is_bitwise(Op op) { return op == Op::And || op == Op::Or || op == Op::Not; }

// The vector instruction for an element-wise operation. The table may not have it.
std::string vector_opcode(const Operation& operation, const StridedLoop& loop) {
  const DType to = loop.dtypes.front();
  const DType from = loop.dtypes.back();
  switch (operation.op) {
    case Op::Convert: {
      const std::string rounding = operation.mode != "wrap" ? operation.mode
                                   : is_float(from)         ? "z"
                                                            : "";
      return fmt::format("vconv_{}2{}{}", suffix_of(from), suffix_of(to), rounding);
    }
    case Op::Copy:
      return fmt::format("vcopy.b{}", bits_of(to));
    case Op::Fill:
      return fmt::format("vector_dup.{}", suffix_of(to));
    case Op::LeakyRelu:
      return fmt::format("vlrelu.{}", suffix_of(to));
    default:
      return fmt::format("v{}{}.{}", ir::name_of(operation.op), operation.literal ? "s" : "",
                         suffix_of(to));
  }
}

// Bitwise instructions are 16 bits wide, and a 32-bit element is two of theirs.
StridedLoop as_halfwords(StridedLoop loop) {
  const int64_t size = bytes_of(loop.dtypes[0]);
  loop.dtypes.assign(loop.dtypes.size(), DType::UInt16);
  loop.row.extent = {loop.row.extent.count * size / 2, ceil_div(loop.row.extent.most * size, 2)};
  for (int64_t& stride : loop.row.strides) stride = stride * 2 / size;
  return loop;
}

bool fills_lanes(DType dtype) { return bytes_of(dtype) == 2 || bytes_of(dtype) == 4; }

}  // namespace

Mapper::Mapper(ir::Builder& builder, const configs::CoreKind& core)
    : builder_(builder), core_(core) {
  ir::walk(builder.kernel().body, [&](const ir::Stmt& stmt) {
    const auto* tile = stmt.as<ir::TileOp>();
    if (tile != nullptr && tile->op == Op::Store) stored_.insert(tile->destination.buffer);
    const auto* let = stmt.as<ir::Let>();
    if (let == nullptr) return;
    alignments_[let->name] = alignment_of(let->value);
    least_[let->name] = least_of(let->value);
  });
}

bool Mapper::runs_with(std::string_view opcode, std::string_view operand, int64_t value) const {
  return runs(opcode) && core_.runs_with(*isa::find_opcode(opcode), operand, value);
}

int64_t Mapper::alignment_of(const ir::Expr& bytes) const {
  if (const auto value = bytes.constant()) return std::gcd(*value % kBlockBytes, kBlockBytes);
  if (bytes.kind() != ir::Expr::Kind::Binary) {
    const auto known = alignments_.find(bytes.name());
    return known != alignments_.end() ? known->second : 1;
  }
  const std::string_view op = bytes.op().mnemonic;
  const int64_t left = alignment_of(bytes.left());
  const int64_t right = alignment_of(bytes.right());
  if (op == "mul") return std::min(left * right, kBlockBytes);
  const bool keeps_divisors =
      op == "add" || op == "sub" || op == "min" || op == "max" || op == "rem";
  return keeps_divisors ? std::min(left, right) : 1;
}

std::optional<int64_t> Mapper::least_of(const ir::Expr& count) const {
  if (const auto value = count.constant()) return value >= 0 ? value : std::nullopt;
  if (count.kind() != ir::Expr::Kind::Binary) {
    const auto known = least_.find(count.name());
    return known != least_.end() ? known->second : std::nullopt;
  }
  const auto left = least_of(count.left());
  const auto right = least_of(count.right());
  if (count.op().mnemonic == "max") return std::max(left, right);
  if (count.op().mnemonic == "mul" && left && right) return *left * *right;
  return std::nullopt;
}

Strided Mapper::scratch(std::string_view hint, DType dtype,
                        const std::vector<ir::Extent>& extents) {
  std::vector<int64_t> strides(extents.size());
  int64_t bytes = bytes_of(dtype);
  for (size_t i = extents.size(); i-- > 0;) {
    strides[i] = bytes;
    bytes = round_up(bytes * extents[i].most, kBlockBytes);
  }
  const std::string name = builder_.buffer(hint, Space::UB, dtype, bytes / bytes_of(dtype));
  return {dtype, ir::Expr::address_of(name), strides};
}

Strided Mapper::constant(DType dtype, uint64_t bits, size_t dimensions) {
  const std::vector block{ir::Extent::fixed(kBlockBytes / bytes_of(dtype))};
  const Strided filled = scratch("constant", dtype, block);
  map({Op::Fill, {}, bits}, loop_over(block, {filled}));
  return {dtype, filled.base, std::vector<int64_t>(dimensions)};
}

void Mapper::map(const Operation& operation, const StridedLoop& loop) {
  switch (operation.op) {
    case Op::Load:
    case Op::Store:
      return map_transfer(*this, operation.op, loop);
    case Op::Splat:
      return map_splat(*this, loop);
    case Op::Reduce:
      return map_row_reduction(*this, ir::find_op(operation.mode).value(), loop);
    case Op::Select:
      return map_select(*this, operation, loop);
    case Op::Copy:
      return map_copy(loop);
    default:
      return map_lanes(operation, loop);
  }
}

void Mapper::map_copy(const StridedLoop& loop) {
  const auto starts_on_blocks = [](const Dimension& rows) {
    return rows.strides[0] % kBlockBytes == 0 && rows.strides[1] % kBlockBytes == 0;
  };
  const int64_t size = bytes_of(loop.dtypes[0]);
  if (loop.row.strides[0] == size && loop.row.strides[1] <= size &&
      std::all_of(loop.outer.begin(), loop.outer.end(), starts_on_blocks)) {
    const bool moves_as_halfwords = !fills_lanes(loop.dtypes[0]) && loop.row.strides[1] == size &&
                                    alignment_of(loop.row.extent.count * size) > 1;
    map_lanes({Op::Copy}, moves_as_halfwords ? as_halfwords(loop) : loop);
  } else if (!map_transposition(*this, loop) && !map_packing(*this, loop)) {
    map_to_scalar_unit(builder_, {Op::Copy}, loop);
  }
}

void Mapper::map_lanes(const Operation& operation, const StridedLoop& loop) {
  if (is_bitwise(operation.op) && bytes_of(loop.dtypes[0]) == 4) {
    map_lanes(operation, as_halfwords(loop));
    return;
  }
  const std::string opcode = vector_opcode(operation, loop);
  if (runs(opcode)) {
    map_instruction(opcode, operation, loop);
    return;
  }
  if (map_as_others(operation, loop)) return;
  if (!scalar_unit_can(operation, loop)) {
    throw KeyError("chip",
                   fmt::format("this computation on {} needs {}, which the chip lacks",
                               name_of(loop.dtypes[0] == DType::BFloat16 ? DType::BFloat16
                                                                         : loop.dtypes.back()),
                               opcode));
  }
  map_to_scalar_unit(builder_, operation, loop);
}

void Mapper::map_instruction(const std::string& opcode, const Operation& operation,
                             const StridedLoop& loop) {
  ir::NamedOperands fixed;
  if (operation.literal) fixed.emplace_back("scalar", static_cast<int64_t>(*operation.literal));
  builder_.independent([&] {
    if (operation.mode != "wrap") {
      map_elementwise(builder_, opcode, loop, fixed, core_);
      return;
    }
    const ir::Expr ctrl = builder_.call_for_value("ctrl", "get_ctrl");
    builder_.call("set_ctrl", {{"value", ctrl | static_cast<int64_t>(isa::kCtrlWrapConversions)}});
    map_elementwise(builder_, opcode, loop, fixed, core_);
    builder_.call("set_ctrl", {{"value", ctrl}});
  });
}

// Returns false if no other vector instructions do the same.
bool Mapper::map_as_others(const Operation& operation, const StridedLoop& loop) {
  const DType dtype = loop.dtypes[0];
  const std::vector<ir::Extent> extents = loop.extents();
  if (operation.op == Op::Convert) {
    // With no letter, a conversion rounds to nearest even too.
    if (operation.mode == "r" && runs(vector_opcode({Op::Convert}, loop))) {
      map_lanes({Op::Convert}, loop);
      return true;
    }
    if (dtype != DType::Float32 || loop.dtypes[1] != dtype) return false;
    map_rounding(operation.mode, loop);
    return true;
  }
  if (!fills_lanes(dtype)) return false;
  switch (operation.op) {
    case Op::Copy:
      map_lanes({Op::Or}, as_halfwords(loop_over(
                              extents, {loop.operand(0), loop.operand(1), loop.operand(1)})));
      return true;
    case Op::Fill: {
      StridedLoop bits = loop;
      bits.dtypes = {bytes_of(dtype) == 2 ? DType::UInt16 : DType::UInt32};
      if (!runs(vector_opcode(operation, bits))) return false;
      map_lanes(operation, bits);
      return true;
    }
    case Op::Relu:
      map_lanes({Op::Max, {}, 0}, loop);
      return true;
    case Op::LeakyRelu:
      map_leaky_relu(operation.literal.value(), loop);
      return true;
    default:
      if (!operation.literal || !runs(vector_opcode({operation.op}, loop))) return false;
      map_lanes({operation.op},
                loop_over(extents, {loop.operand(0), loop.operand(1),
                                    constant(dtype, *operation.literal, extents.size())}));
      return true;
  }
}

void Mapper::map_leaky_relu(uint64_t slope_bits, const StridedLoop& loop) {
  const double slope = isa::decode_element(loop.dtypes[0], slope_bits);
  if (slope == 0) {
    map_lanes({Op::Relu}, loop);
    return;
  }
  const std::vector<ir::Extent> extents = loop.extents();
  const Strided scaled = scratch("scaled", loop.dtypes[0], extents);
  map_lanes({Op::Mul, {}, slope_bits}, loop_over(extents, {scaled, loop.operand(1)}));
  map_lanes({slope < 1 ? Op::Max : Op::Min},
            loop_over(extents, {loop.operand(0), loop.operand(1), scaled}));
}

// Through int32. Floats too large for that are whole already.
void Mapper::map_rounding(const std::string& mode, const StridedLoop& loop) {
  const std::vector<ir::Extent> extents = loop.extents();
  const Strided x = loop.operand(1);
  const Strided integers = scratch("integers", DType::Int32, extents);
  const Strided rounded = scratch("rounded", DType::Float32, extents);
  const Strided size = scratch("size", DType::Float32, extents);
  map_lanes({Op::Convert, mode}, loop_over(extents, {integers, x}));
  map_lanes({Op::Convert, "r"}, loop_over(extents, {rounded, integers}));
  map_lanes({Op::Abs}, loop_over(extents, {size, x}));
  map({Op::Select, "lt", isa::encode_element(DType::Float32, 0x1p23)},
      loop_over(extents, {loop.operand(0), size, rounded, x}));
}

std::string buffer_at(const ir::Expr& address) {
  std::string name;
  address.for_each_buffer([&](const std::string& buffer) { name = buffer; });
  return name;
}

ir::Expr offset_in_buffer(const ir::Expr& address) {
  return address.substitute(
      [](const ir::Expr& leaf) { return leaf.kind() == ir::Expr::Kind::Address ? 0 : leaf; });
}

}  // namespace aicsim::kernels::passes
