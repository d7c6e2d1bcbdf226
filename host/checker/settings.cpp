// A Checker's settings, and the job that they make. Going through a job's text means that a test
// is read just as `aicsim run` would read it, and that a failure can print what to run.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "host/checker/checker.h"
#include "host/jobs/job.h"
#include "isa/element.h"
#include "kernels/ops/attribute_text.h"

namespace aicsim {
namespace {

using kernels::yaml_string;

std::string range_text(DType dtype, double low, double high) {
  const host::Fill fill = host::uniform_fill(dtype, low, high);
  const auto* whole = std::get_if<host::UniformIntegers>(&fill);
  return whole ? fmt::format("[{}, {}]", whole->low, whole->high)
               : fmt::format("[{}, {}]", low, high);
}

std::vector<std::byte> encode_values(const Checker::Tensor& input, const host::TensorDesc& desc) {
  if (std::ssize(input.values) != desc.elements()) {
    throw InputError(fmt::format("inputs.{}: {} values are given for the shape {}", input.name,
                                 input.values.size(), kernels::to_string(desc.shape)));
  }
  const auto size = static_cast<size_t>(bytes_of(desc.dtype));
  std::vector<std::byte> bytes(input.values.size() * size);
  for (size_t i = 0; i < input.values.size(); ++i) {
    const uint64_t bits = isa::encode_element(desc.dtype, input.values[i]);
    std::memcpy(&bytes[i * size], &bits, size);
  }
  return bytes;
}

}  // namespace

Checker& Checker::set_chip(std::string name_or_file) {
  chip_name_ = std::move(name_or_file);
  chip_.reset();
  return *this;
}

Checker& Checker::set_chip(const configs::Chip& chip) {
  chip_name_.reset();
  chip_ = std::make_shared<configs::Chip>(chip);
  return *this;
}

Checker& Checker::set_attr(const std::string& name, Attr value) {
  attrs_[name] = std::move(value);
  return *this;
}

Checker& Checker::set_attr(const std::string& name, std::initializer_list<int64_t> values) {
  return set_attr(name, std::vector(values));
}

Checker& Checker::set_dtype(DType dtype) {
  dtype_ = dtype;
  return *this;
}

Checker& Checker::set_dtype(const std::string& input, DType dtype) {
  dtypes_[input] = dtype;
  return *this;
}

Checker& Checker::set_format(const std::string& input, std::optional<kernels::Format> format) {
  formats_[input] = format;
  return *this;
}

Checker& Checker::set_range(const std::string& input, double low, double high) {
  ranges_[input] = {low, high};
  return *this;
}

Checker& Checker::set_seed(uint64_t seed) {
  seed_ = seed;
  return *this;
}

Checker& Checker::set_algorithm(std::optional<std::string> name) {
  algorithm_ = std::move(name);
  return *this;
}

Checker& Checker::set_tiling(Knobs tiling) {
  tiling_ = std::move(tiling);
  return *this;
}

Checker& Checker::set_workspace_limit(std::optional<int64_t> bytes) {
  workspace_limit_ = bytes;
  return *this;
}

Checker& Checker::set_tolerance(std::optional<double> tolerance) {
  tolerance_ = tolerance;
  return *this;
}

Checker& Checker::set_bias_limit(std::optional<double> limit) {
  bias_limit_ = limit;
  return *this;
}

Checker& Checker::allow_nan(bool allowed) {
  allows_nan_ = allowed;
  return *this;
}

Checker& Checker::set_program_check(ProgramCheck check) {
  program_check_ = std::move(check);
  return *this;
}

DType Checker::dtype_of(const std::string& input) const {
  if (dtypes_.contains(input)) return dtypes_.at(input);
  const kernels::Operator* op = kernels::find_operator(op_);
  if (op == nullptr) return dtype_;
  const auto takes_it = [&](const kernels::InputSpec& spec) {
    return std::ranges::count(spec.dtypes, dtype_) > 0;
  };
  // A type that no input takes must be refused, not quietly replaced.
  if (std::ranges::none_of(op->inputs, takes_it)) return dtype_;
  const kernels::InputSpec* spec = op->find_input(input);
  return spec == nullptr || takes_it(*spec) ? dtype_ : spec->dtypes.front();
}

std::string Checker::job_text(const Tensors& inputs) const {
  std::string text = fmt::format("op: {}\nseed: {}\n", yaml_string(op_), seed_);
  if (chip_name_) text += fmt::format("chip: {}\n", yaml_string(*chip_name_));
  if (workspace_limit_) text += fmt::format("workspace_limit: {}\n", *workspace_limit_);
  if (tolerance_) text += fmt::format("tolerance: {}\n", *tolerance_);
  if (!attrs_.empty()) text += "attrs:\n";
  for (const auto& [name, value] : attrs_) {
    text += fmt::format("  {}: {}\n", yaml_string(name), kernels::attr_text(value));
  }
  text += "inputs:\n";
  for (const Tensor& input : inputs) {
    const DType dtype = dtype_of(input.name);
    text += fmt::format("  {}: {{shape: {}, dtype: {}", yaml_string(input.name),
                        kernels::to_string(input.shape), name_of(dtype));
    const auto named = formats_.find(input.name);
    if (const auto format = named == formats_.end() ? std::nullopt : named->second) {
      text += fmt::format(", format: {}", name_of(*format));
    }
    if (const auto range = ranges_.find(input.name); range != ranges_.end()) {
      text += fmt::format(", fill: {{uniform: {}}}",
                          range_text(dtype, range->second.first, range->second.second));
    }
    text += input.values.empty() ? "}\n" : "}  # the test gives its values\n";
  }
  return text;
}

host::Job Checker::make_job(const Tensors& inputs) const {
  host::Job job = host::parse_job(job_text(inputs));
  if (chip_) job.chip = *chip_;
  job.algorithm = algorithm_.value_or("auto");
  job.tiling = tiling_;
  for (host::JobInput& input : job.inputs) {
    const auto given = std::ranges::find(inputs, input.name, &Tensor::name);
    if (given == inputs.end() || given->values.empty()) continue;
    input.source = encode_values(*given, input.desc);
  }
  return job;
}

}  // namespace aicsim
