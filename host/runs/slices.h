// Cuts a job into slices whose references do not depend on one another.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "host/jobs/job.h"
#include "kernels/ops/separable.h"

namespace aicsim::host {

class Slices {
 public:
  // About what stays in a processor's own cache as fp64.
  static constexpr int64_t kUsualElements = int64_t{1} << 17;

  // A slice of one tensor.
  struct Box {
    Shape first;
    Shape shape;
    bool is_repeat = false;  // of an earlier slice's
  };

  // Aims at so many elements in all of a slice's tensors. There is one slice if the operator's
  // reference is not Separable.
  explicit Slices(const Job& job, int64_t elements = kUsualElements);

  size_t count() const;
  int64_t elements_in_each() const;  // at most
  // Tensors are numbered through the job's inputs and then its outputs.
  Box box(size_t slice, size_t tensor) const;

 private:
  struct Tensor {
    Shape shape;
    kernels::ops::AxisLabels labels;
  };

  bool take_labels(const Job& job, const kernels::ops::Labeller& labeller);
  int64_t elements_of(const Tensor& tensor) const;
  int64_t elements_along(size_t label) const;
  bool halve(int64_t most_in_all);

  std::vector<Tensor> tensors_;
  Shape extents_;  // by label, as is the next
  Shape steps_;
};

// Calls visit(position, count) for each run of a box's elements that lie together, in order.
void for_each_run(const Shape& whole, const Slices::Box& box,
                  const std::function<void(size_t, size_t)>& visit);

}  // namespace aicsim::host
