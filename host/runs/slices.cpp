#include "host/runs/slices.h"

#include <algorithm>
#include <utility>

#include "isa/support/arithmetic.h"

namespace aicsim::host {

using kernels::ops::kUncut;

Slices::Slices(const Job& job, int64_t elements) {
  const auto add = [&](const TensorDesc& desc) {
    tensors_.push_back({desc.shape, kernels::ops::AxisLabels(desc.shape.size(), kUncut)});
  };
  for (const JobInput& input : job.inputs) add(input.desc);
  for (const JobOutput& output : job.outputs) add(output.desc);
  const int64_t whole = elements_in_each();
  const auto* separable = job.op->reference.target<kernels::ops::Separable>();
  if (whole <= elements || separable == nullptr || !take_labels(job, separable->labels)) return;

  // A tensor that lacks a label is widened again for each cut along it, as a product's operands
  // are. That is worth it only to keep the slices' memory within bounds.
  constexpr int64_t kLargeSlice = int64_t{1} << 25;
  while (elements_in_each() > elements) {
    if (!halve(elements_in_each() > kLargeSlice ? INT64_MAX : whole * 5 / 2)) break;
  }
}

bool Slices::take_labels(const Job& job, const kernels::ops::Labeller& labeller) {
  std::vector<Tensor> tensors = tensors_;
  Shape extents;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const size_t inputs = job.inputs.size();
    const Shape& shape = tensors[i].shape;
    const auto labels =
        labeller(job.call, i < inputs ? job.inputs[i].name : job.outputs[i - inputs].name, shape);
    if (!labels || labels->size() != shape.size()) return false;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if ((*labels)[axis] == kUncut || shape[axis] == 1) continue;
      const auto label = static_cast<size_t>(tensors[i].labels[axis] = (*labels)[axis]);
      extents.resize(std::max(extents.size(), label + 1), 1);
      if (shape[axis] == 0 || (extents[label] != 1 && extents[label] != shape[axis])) return false;
      extents[label] = shape[axis];
    }
  }
  tensors_ = std::move(tensors);
  steps_ = extents_ = extents;
  return true;
}

int64_t Slices::elements_of(const Tensor& tensor) const {
  int64_t elements = 1;
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis)
    elements *= tensor.labels[axis] == kUncut ? tensor.shape[axis] : steps_[tensor.labels[axis]];
  return elements;
}

int64_t Slices::elements_in_each() const {
  int64_t elements = 0;
  for (const Tensor& tensor : tensors_) elements += elements_of(tensor);
  return elements;
}

// In the tensors that a cut along it would shrink; 0 if it should not be cut again.
int64_t Slices::elements_along(size_t label) const {
  constexpr int64_t kShortestRun = 16;  // less would read each cache line several times
  int64_t elements = 0;
  for (const Tensor& tensor : tensors_) {
    const auto axis = std::ranges::find(tensor.labels, static_cast<int>(label));
    if (axis == tensor.labels.end()) continue;
    const Shape inner(tensor.shape.end() - (tensor.labels.end() - axis - 1), tensor.shape.end());
    const bool is_scattered = steps_[label] / 2 * kernels::element_count(inner) < kShortestRun;
    if (!is_scattered) elements += elements_of(tensor);
  }
  return elements;
}

// Cuts along the outermost label that shrinks a slice nearly as much as any.
bool Slices::halve(int64_t most_in_all) {
  Shape gains(steps_.size());
  for (size_t label = 0; label < gains.size(); ++label) gains[label] = elements_along(label);
  const int64_t best = gains.empty() ? 0 : std::ranges::max(gains);
  if (best < elements_in_each() / 4 || best == 0) return false;
  int64_t& step =
      steps_[std::ranges::find_if(gains, [&](int64_t gain) { return 5 * gain >= 4 * best; }) -
             gains.begin()];
  const int64_t before = std::exchange(step, ceil_div(step, 2));
  if (elements_in_each() <= most_in_all / static_cast<int64_t>(count())) return true;
  step = before;
  return false;
}

size_t Slices::count() const {
  size_t slices = 1;
  for (size_t label = 0; label < steps_.size(); ++label)
    slices *= ceil_div(extents_[label], steps_[label]);
  return slices;
}

Slices::Box Slices::box(size_t slice, size_t tensor) const {
  const auto& [shape, labels] = tensors_[tensor];
  Box box{Shape(shape.size()), shape};
  for (size_t label = steps_.size(); label-- > 0;) {
    const auto cuts = static_cast<size_t>(ceil_div(extents_[label], steps_[label]));
    const auto first = static_cast<int64_t>(slice % cuts) * steps_[label];
    slice /= cuts;
    const size_t axis = std::ranges::find(labels, static_cast<int>(label)) - labels.begin();
    if (axis == labels.size()) {
      box.is_repeat = box.is_repeat || first > 0;
    } else {
      box.first[axis] = first;
      box.shape[axis] = std::min(steps_[label], extents_[label] - first);
    }
  }
  return box;
}

void for_each_run(const Shape& whole, const Slices::Box& box,
                  const std::function<void(size_t, size_t)>& visit) {
  // A run spans the last axis that is cut, and those after it.
  size_t outer = whole.size();
  int64_t length = 1;
  while (outer > 0) {
    length *= box.shape[--outer];
    if (box.shape[outer] != whole[outer]) break;
  }
  Shape index = box.first;
  for (int64_t left = kernels::element_count(box.shape); left > 0; left -= length) {
    int64_t position = 0;
    for (size_t axis = 0; axis < whole.size(); ++axis)
      position = position * whole[axis] + index[axis];
    visit(position, length);
    for (size_t axis = outer; axis-- > 0 && ++index[axis] == box.first[axis] + box.shape[axis];)
      index[axis] = box.first[axis];
  }
}

}  // namespace aicsim::host
