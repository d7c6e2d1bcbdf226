// Pieces of naive references. The kernels share none of this.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops {

// The outputs of an operator that has one, without the copy that braces would make.
std::vector<WideTensor> only(WideTensor output);

// The low bits of `value`, read as an integer of that type.
int64_t wrap_integer(DType dtype, uint64_t value);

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

}  // namespace aicsim::kernels::ops
