#include "host/runs/reference.h"

#include <algorithm>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "host/runs/host_memory.h"
#include "host/tensors/convert.h"

namespace aicsim::host {
namespace {

// Keeps the memory that `wide` has.
template <typename Wide>
void widen_box(const TensorView& tensor, const Slices::Box& box, std::vector<Wide>& wide) {
  const auto elements = static_cast<size_t>(kernels::element_count(box.shape));
  wide.reserve(elements);
  prefer_huge_pages(wide.data(), elements * sizeof(Wide));
  wide.resize(elements);
  Wide* to = wide.data();
  for_each_run(tensor.desc.shape, box, [&](size_t position, size_t count) {
    widen(tensor.desc.dtype, &tensor.bytes[position * bytes_of(tensor.desc.dtype)],
          std::span(std::exchange(to, to + count), count));
  });
}

class SlicedReference {
 public:
  SlicedReference(const Job& job, const OriginalInputs& inputs, int64_t slice_elements)
      : job_(job), inputs_(inputs), slices_(job, slice_elements) {}

  // Nothing if the operator has no reference for this call.
  std::vector<Comparison> compare_with(const std::vector<RunOutput>& outputs) {
    std::vector<TensorView> got;
    got.reserve(outputs.size());
    for (const RunOutput& output : outputs) got.push_back(output.tensor);
    if (slices_.count() > 1) {
      const auto make = [this](size_t slice, const RunVisitor& visit) { show(slice, visit); };
      return compare_in_parts(got, slices_.count(), make, job_.tolerance);
    }
    const std::vector<kernels::WideTensor> whole = compute(0);
    spare_inputs_.clear();
    std::vector<Comparison> comparisons;
    for (size_t i = 0; i < got.size() && !whole.empty(); ++i)
      comparisons.push_back(compare(got[i], whole.at(i), job_.tolerance));
    return comparisons;
  }

 private:
  std::vector<kernels::WideTensor> compute(size_t slice) {
    kernels::WideTensors wide;
    if (const std::lock_guard lock(mutex_); !spare_inputs_.empty()) {
      wide = std::move(spare_inputs_.back());
      spare_inputs_.pop_back();
    }
    kernels::OpCall call = job_.call;
    for (size_t i = 0; i < job_.inputs.size(); ++i) {
      const JobInput& input = job_.inputs[i];
      const Slices::Box box = slices_.box(slice, i);
      if (box.shape != input.desc.shape) call.inputs.at(input.name).shape = box.shape;
      if (is_float(input.desc.dtype)) {
        widen_box(inputs_[i], box, wide[input.name].reals);
      } else {
        widen_box(inputs_[i], box, wide[input.name].integers);
      }
    }
    std::vector<kernels::WideTensor> results = job_.op->reference(call, wide);
    const std::lock_guard lock(mutex_);
    spare_inputs_.push_back(std::move(wide));
    return results;
  }

  void show(size_t slice, const RunVisitor& visit) {
    const std::vector<kernels::WideTensor> results = compute(slice);
    for (size_t i = 0; i < job_.outputs.size(); ++i) {
      const TensorDesc& desc = job_.outputs[i].desc;
      const Slices::Box box = slices_.box(slice, job_.inputs.size() + i);
      if (box.is_repeat) continue;
      const std::span reals(results.at(i).reals);
      const std::span integers(results.at(i).integers);
      const bool is_real = is_float(desc.dtype);
      if ((is_real ? std::ssize(reals) : std::ssize(integers)) != kernels::element_count(box.shape))
        throw std::logic_error("a slice of a reference differs in size or kind from its output");
      size_t done = 0;
      for_each_run(desc.shape, box, [&](size_t position, size_t count) {
        visit(is_real ? ExpectedRun{i, position, reals.subspan(done, count)}
                      : ExpectedRun{i, position, {}, integers.subspan(done, count)});
        done += count;
      });
    }
  }

  const Job& job_;
  const OriginalInputs& inputs_;
  Slices slices_;
  std::mutex mutex_;
  std::vector<kernels::WideTensors> spare_inputs_;  // fresh memory costs more than widening
};

}  // namespace

OriginalInputs::OriginalInputs(const Job& job, const Plan& plan, const DeviceTensors& tensors) {
  if (job.op == nullptr || !job.op->reference) return;
  for (const JobInput& input : job.inputs) {
    TensorView& view = views_.emplace_back(tensors.view(input.name, input.desc));
    if (may_overwrite(job, plan, input))
      view.bytes = copies_.emplace_back(view.bytes.begin(), view.bytes.end());
  }
}

std::optional<Comparison> compare_with_expected(const Job& job, const JobOutput& output,
                                                const TensorView& got,
                                                std::optional<double> tolerance) {
  if (!output.expect) {
    if (!output.expected) return std::nullopt;
    return compare(got, *output.expected, tolerance);
  }
  const TensorDesc& desc = output.expect->desc();
  std::vector<std::byte> bytes;
  bytes.reserve(desc.bytes());
  prefer_huge_pages(bytes.data(), desc.bytes());
  bytes.resize(desc.bytes());
  try {
    output.expect->read_into(desc.dtype, bytes);
  } catch (const InputError& error) {
    job.fail_at("outputs." + output.name + ".expect", error.cause());
  }
  return compare_packed(got, {desc, bytes}, tolerance);
}

void compare_outputs(const Job& job, const OriginalInputs& inputs, std::vector<RunOutput>& outputs,
                     int64_t slice_elements) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].comparison =
        compare_with_expected(job, job.outputs[i], outputs[i].tensor, job.tolerance);
  }
  const auto is_compared = [](const RunOutput& output) { return output.comparison.has_value(); };
  if (job.op == nullptr || !job.op->reference || std::ranges::all_of(outputs, is_compared)) return;
  const std::vector<Comparison> comparisons =
      SlicedReference(job, inputs, slice_elements).compare_with(outputs);
  for (size_t i = 0; i < comparisons.size(); ++i) {
    if (!is_compared(outputs[i])) outputs[i].comparison = comparisons[i];
  }
}

}  // namespace aicsim::host
