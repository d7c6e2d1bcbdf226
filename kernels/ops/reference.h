// Pieces of naive references. The kernels share none of this.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops {

// The outputs of an operator that has one, without the copy that braces would make.
std::vector<WideTensor> only(WideTensor output);

// The low bits of `value`, read as an integer of that type.
int64_t wrap_integer(DType dtype, uint64_t value);

// Wrapping arithmetic needs unsigned operands.
constexpr uint64_t bits_in(int64_t value) { return static_cast<uint64_t>(value); }

// NaN if either is.
double larger_real(double a, double b);
double smaller_real(double a, double b);

// x * sigmoid(scale * x), and 0 where that would be an infinity times 0.
double swish_real(double x, double scale = 1);

// The variance is the biased one.
std::pair<double, double> mean_and_variance(std::span<const double> values);

// Steps through the elements of `whole` in order, following the matching element of a tensor that
// broadcasts to it.
class BroadcastCursor {
 public:
  BroadcastCursor(const Shape& part, const Shape& whole);

  size_t operator*() const { return offset_; }
  void advance() {
    for (size_t axis = extents_.size(); axis-- > 0;) {
      offset_ += strides_[axis];
      if (++index_[axis] < extents_[axis]) return;
      offset_ -= strides_[axis] * extents_[axis];
      index_[axis] = 0;
    }
  }

 private:
  std::vector<size_t> extents_;
  std::vector<size_t> strides_;
  std::vector<size_t> index_;
  size_t offset_ = 0;
};

WideTensor broadcast_to(const WideTensor& values, const Shape& part, const Shape& whole);

// Folds the elements of `whole`, in order, onto those of a tensor that broadcasts to it.
template <typename T, typename Combine>
std::vector<T> fold_onto(const Shape& part, const Shape& whole, const std::vector<T>& values,
                         const Combine& combine) {
  std::vector<T> folded;
  BroadcastCursor into(part, whole);
  for (const T value : values) {
    // The cursor first reaches the elements in their order.
    if (*into == folded.size()) {
      folded.push_back(value);
    } else {
      folded[*into] = static_cast<T>(combine(folded[*into], value));
    }
    into.advance();
  }
  return folded;
}

// Replaces each element of `whole` by apply(element, its element of `part_values`).
template <typename Apply>
void apply_broadcast(std::vector<double>& values, const Shape& whole,
                     const std::vector<double>& part_values, const Shape& part,
                     const Apply& apply) {
  BroadcastCursor from(part, whole);
  for (double& value : values) {
    value = apply(value, part_values[*from]);
    from.advance();
  }
}

}  // namespace aicsim::kernels::ops
