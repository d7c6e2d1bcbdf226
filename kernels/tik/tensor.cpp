#include "kernels/tik/tensor.h"

#include <fmt/format.h>

#include "kernels/tik/errors.h"

namespace aicsim::kernels::tik {
namespace {

Expr rescaled(const Expr& count, DType from, DType to) {
  return bits_of(from) >= bits_of(to) ? count * (bits_of(from) / bits_of(to))
                                      : count / (bits_of(to) / bits_of(from));
}

void check_within(const Tensor& tensor, size_t axis, const Expr& first, const Expr& count,
                  const Where& where) {
  if (axis >= tensor.shape.size()) {
    refuse(where, fmt::format("'{}' has no axis {} here: it has {} axes", tensor.buffer, axis,
                              tensor.shape.size()));
  }
  const int64_t start = first.constant().value_or(0);
  const int64_t length = count.constant().value_or(0);
  if (start < 0 || length < 0 || start + length > tensor.shape[axis].most) {
    refuse(where,
           fmt::format("{} from {} does not fit axis {} of '{}', which has {}", to_string(count),
                       to_string(first), axis, tensor.buffer, tensor.shape[axis].most));
  }
}

}  // namespace

Expr Tensor::address() const {
  return Expr::address_of(buffer) + rescaled(offset, dtype, DType::UInt8);
}

Tensor Tensor::operator+(const Expr& elements) const {
  Tensor moved = *this;
  moved.offset = offset + elements;
  return moved;
}

Tensor Tensor::at(const std::vector<Expr>& indices, const Where& where) const {
  Tensor part = *this;
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    check_within(*this, axis, indices[axis], 1, where);
    part.offset = part.offset + indices[axis] * strides[axis];
    part.shape.erase(part.shape.begin());
    part.strides.erase(part.strides.begin());
  }
  return part;
}

Tensor Tensor::slice(size_t axis, const Expr& first, const Count& count, const Where& where) const {
  check_within(*this, axis, first, count.count, where);
  Tensor part = *this + first * strides[axis];
  part.shape[axis] = count;
  return part;
}

Tensor Tensor::view(std::vector<Count> new_shape, std::vector<int64_t> new_strides,
                    const Where& where) const {
  if (new_strides.empty()) {
    new_strides.assign(new_shape.size(), 1);
    for (size_t axis = new_shape.size(); axis-- > 1;) {
      new_strides[axis - 1] = new_strides[axis] * new_shape[axis].most;
    }
  }
  if (new_strides.size() != new_shape.size()) {
    refuse(where, fmt::format("a view of '{}' has {} axes but {} strides", buffer, new_shape.size(),
                              new_strides.size()));
  }
  return {buffer, space, dtype, offset, std::move(new_shape), std::move(new_strides)};
}

Tensor Tensor::as(DType other, const Where& where) const {
  const auto convert = [&](const Expr& count) {
    if (count.constant().value_or(0) * bits_of(dtype) % bits_of(other) != 0) {
      refuse(where, fmt::format("{} elements of '{}' are not a whole number of {}",
                                to_string(count), buffer, name_of(other)));
    }
    return rescaled(count, dtype, other);
  };
  Tensor result{buffer, space, other, convert(offset), shape, strides};
  if (shape.empty() || bits_of(other) == bits_of(dtype)) return result;
  if (strides.back() != 1) {
    refuse(where, fmt::format("the last axis of '{}' is not contiguous", buffer));
  }
  for (size_t axis = 0; axis + 1 < strides.size(); ++axis) {
    result.strides[axis] = convert(strides[axis]).constant().value();
  }
  result.shape.back() = {convert(shape.back().count),
                         shape.back().most * bits_of(dtype) / bits_of(other)};
  return result;
}

Tensor Tensor::bypassing_l2(const Where& where) const {
  constexpr int64_t kBypassBytes = int64_t{1} << 48;
  if (space != Space::GM) refuse(where, fmt::format("'{}' is not in GM", buffer));
  return *this + rescaled(kBypassBytes, DType::UInt8, dtype);
}

}  // namespace aicsim::kernels::tik
