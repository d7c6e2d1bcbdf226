// Operations on whole views, which become the IR's tile operations.
#include <fmt/format.h>

#include <algorithm>

#include "isa/element.h"
#include "kernels/tik/errors.h"
#include "kernels/tik/tik.h"

namespace aicsim::kernels::tik {
namespace {

uint64_t literal_bits(const Value& value, DType dtype, const Where& where) {
  if (value.real) return isa::encode_element(dtype, *value.real);
  const auto known = value.expr.constant();
  if (!known) refuse(where, "this takes a constant; call the instruction itself for a scalar");
  if (value.is_number && is_float(dtype)) {
    return isa::encode_element(dtype, static_cast<double>(*known));
  }
  return static_cast<uint64_t>(*known) & isa::element_mask(dtype);
}

// With a stride for each axis of `shape`.
std::vector<int64_t> broadcast_strides(const Tensor& tensor, const std::vector<Count>& shape,
                                       const Where& where) {
  if (tensor.shape.size() > shape.size()) {
    refuse(where, fmt::format("'{}' has more axes than the destination", tensor.buffer));
  }
  std::vector<int64_t> strides(shape.size() - tensor.shape.size(), 0);
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    const int64_t has = tensor.shape[axis].most;
    const int64_t wanted = shape[strides.size()].most;
    if (has < wanted && has != 1) {
      refuse(where, fmt::format("axis {} of '{}' has {} elements, but the destination's has {}",
                                axis, tensor.buffer, has, wanted));
    }
    strides.push_back(has < wanted ? 0 : tensor.strides[axis]);
  }
  if (tensor.shape.empty() && shape.back().most == 1) strides.back() = 1;
  return strides;
}

void check_rows(const Tensor& tensor, const std::vector<int64_t>& strides,
                const std::vector<Count>& shape, bool may_repeat, const Where& where) {
  if (strides.back() != 1 && !(may_repeat && strides.back() == 0)) {
    refuse(where, fmt::format("the last axis of '{}' must be contiguous", tensor.buffer));
  }
  const auto is_whole_blocks = [&](int64_t elements) {
    return elements * bytes_of(tensor.dtype) % kBlockBytes == 0;
  };
  bool is_aligned = is_whole_blocks(tensor.offset.constant().value_or(0));
  for (size_t axis = 0; axis + 1 < strides.size(); ++axis) {
    is_aligned = is_aligned && (shape[axis].most == 1 || is_whole_blocks(strides[axis]));
  }
  if (tensor.space == Space::UB && !is_aligned) {
    refuse(where, fmt::format("each row of '{}' must start on a 32-byte block", tensor.buffer));
  }
}

void check_same_type(const Tensor& dst, const Tensor& src, const Where& where) {
  if (dst.dtype == src.dtype) return;
  refuse(where, fmt::format("'{}' is {}, but '{}' is {}", dst.buffer, name_of(dst.dtype),
                            src.buffer, name_of(src.dtype)));
}

size_t source_count(Op op) {
  if (op <= Op::Or || op == Op::LeakyRelu) return 2;
  return op <= Op::RsqrtEstimate ? 1 : 0;
}

}  // namespace

void Kernel::write_tile(ir::TileOp tile, const Tensor& dst, const std::vector<Tensor>& sources,
                        const std::vector<Count>& shape, const Where& where) {
  const std::vector<Count> extents = shape.empty() ? std::vector<Count>{1} : shape;
  const bool transfers = tile.op == Op::Load || tile.op == Op::Store;
  const auto to_view = [&](const Tensor& tensor, bool is_source) {
    check_reachable(tensor, where);
    if (tensor.space != Space::UB && !(transfers && tensor.space == Space::GM)) {
      refuse(where, fmt::format("'{}' is in {}, not UB", tensor.buffer, name_of(tensor.space)));
    }
    ir::View view{tensor.buffer, tensor.offset, broadcast_strides(tensor, extents, where)};
    if (is_source || (tile.op != Op::Reduce && tile.op != Op::Splat)) {
      check_rows(tensor, view.strides, extents, is_source && !transfers, where);
    }
    if (tensor.dtype != kernel_.buffer(tensor.buffer).dtype) view.dtype = tensor.dtype;
    return view;
  };
  tile.extents.assign(extents.begin(), extents.end());
  tile.destination = to_view(dst, false);
  for (const Tensor& source : sources) tile.sources.push_back(to_view(source, true));
  const auto is_empty = [](const Count& count) { return count.most == 0; };
  if (std::none_of(extents.begin(), extents.end(), is_empty)) write(std::move(tile), where);
}

void Kernel::copy(const Tensor& dst, const Tensor& src, const Where& where) {
  check_same_type(dst, src, where);
  if (dst.space == Space::GM && src.space == Space::GM) {
    refuse(where, "a copy from GM to GM must go through UB");
  }
  Op op = Op::Copy;
  if (src.space == Space::GM) op = Op::Load;
  if (dst.space == Space::GM) op = Op::Store;
  write_tile({.op = op}, dst, {src}, dst.shape, where);
}

void Kernel::fill(const Tensor& dst, const Value& number, const Where& where) {
  write_tile({.op = Op::Fill, .literal = literal_bits(number, dst.dtype, where)}, dst, {},
             dst.shape, where);
}

void Kernel::cast(const Tensor& dst, const Tensor& src, std::string_view rounding,
                  const Where& where) {
  const std::string name =
      fmt::format("vconv_{}2{}{}", suffix_of(src.dtype), suffix_of(dst.dtype), rounding);
  if (isa::find_opcode(name) == nullptr) refuse(where, "there is no instruction " + name);
  write_tile({.op = Op::Convert, .mode = std::string(rounding)}, dst, {src}, dst.shape, where);
}

void Kernel::compute(Op op, const Tensor& dst, const std::vector<Value>& sources,
                     const Where& where) {
  if (source_count(op) == 0) refuse(where, fmt::format("compute cannot do {}", ir::name_of(op)));
  if (sources.size() != source_count(op) || !sources.front().tensor) {
    refuse(where, fmt::format("{} takes {}", ir::name_of(op),
                              source_count(op) == 1 ? "one tensor"
                                                    : "a tensor and then a tensor or a number"));
  }
  if (op == Op::LeakyRelu && sources.back().tensor) refuse(where, "lrelu's slope must be a number");
  ir::TileOp tile{.op = op};
  std::vector<Tensor> tensors;
  for (const Value& source : sources) {
    if (source.tensor) {
      check_same_type(dst, *source.tensor, where);
      tensors.push_back(*source.tensor);
    } else {
      tile.literal = literal_bits(source, dst.dtype, where);
    }
  }
  if (tile.literal && op == Op::Sub) {
    tile.op = Op::Add;
    tile.literal = is_float(dst.dtype) ? *tile.literal ^ (uint64_t{1} << (bits_of(dst.dtype) - 1))
                                       : (0 - *tile.literal) & isa::element_mask(dst.dtype);
  }
  // Only integers can fall back on the scalar unit.
  const std::string name =
      fmt::format("v{}{}.{}", ir::name_of(tile.op), tile.literal && op != Op::LeakyRelu ? "s" : "",
                  suffix_of(dst.dtype));
  const bool has_fallback = !is_float(dst.dtype) && op <= Op::Not;
  if (!has_fallback && isa::find_opcode(name) == nullptr) {
    refuse(where, "there is no instruction " + name);
  }
  write_tile(std::move(tile), dst, tensors, dst.shape, where);
}

void Kernel::splat(const Tensor& dst, const Tensor& src, const Where& where) {
  check_same_type(dst, src, where);
  const int64_t size = bytes_of(dst.dtype);
  if (src.shape.size() != 1 || (size != 2 && size != 4)) {
    refuse(where, "splat takes one axis of 16-bit or 32-bit elements");
  }
  write_tile({.op = Op::Splat}, dst.view(src.shape, {kBlockBytes / size}), {src}, src.shape, where);
}

void Kernel::reduce(Op op, const Tensor& dst, const Tensor& src, const Where& where) {
  check_same_type(dst, src, where);
  if (op != Op::Add && op != Op::Max && op != Op::Min)
    refuse(where, "reduce takes add, max or min");
  if (src.shape.size() != dst.shape.size() + 1 || !src.shape.back().is_fixed() ||
      src.shape.back().most * bytes_of(src.dtype) > kRepeatBytes) {
    refuse(where, "reduce drops a last axis that is constant and at most 256 bytes");
  }
  Tensor results = dst;
  results.shape.push_back(src.shape.back());
  results.strides.push_back(0);
  write_tile({.op = Op::Reduce, .mode = std::string(ir::name_of(op))}, results, {src}, src.shape,
             where);
}

}  // namespace aicsim::kernels::tik
