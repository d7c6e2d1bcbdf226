#include "host/jobs/tensor_sections.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/jobs/job_form.h"
#include "host/jobs/sections.h"

namespace aicsim::host {
namespace {

std::optional<kernels::Format> read_format(const YamlNode& tensor, const char* key = "format") {
  const YamlNode* node = tensor.is_map() ? tensor.find(key) : nullptr;
  if (node == nullptr) return std::nullopt;
  const std::vector<std::string> names = kernels::format_names();
  return kernels::parse_format(names[node->as_choice(names)]);
}

void check_size_at(const YamlNode& shape, const TensorDesc& desc) {
  try {
    check_size(desc);
  } catch (const InputError& error) {
    shape.fail(error.cause());
  }
}

double read_finite(const YamlNode& node) {
  const double value = node.as_double();
  if (!std::isfinite(value)) node.fail("expected a finite number");
  return value;
}

int64_t read_integer_element(const YamlNode& node, DType dtype) {
  if (dtype == DType::Bool) return node.as_bool() ? 1 : 0;
  const auto [least, greatest] = integer_range(dtype);
  return node.as_integer(least, greatest);
}

Fill default_fill(const Job& job, const std::string& name, DType dtype) {
  const kernels::InputSpec* spec = job.op ? job.op->find_input(name) : nullptr;
  return spec ? uniform_fill(dtype, spec->fill_low, spec->fill_high) : uniform_fill(dtype, -1, 1);
}

// The names that `section` may have: for a variadic input, those that it has and the next.
std::vector<std::string> input_names(const kernels::Operator& op, const YamlNode& section) {
  std::vector<std::string> names;
  for (const kernels::InputSpec& spec : op.inputs) {
    if (!spec.variadic) {
      names.push_back(spec.name);
      continue;
    }
    for (const YamlNode& node : section.entries()) {
      if (op.find_input(node.key()) == &spec) names.push_back(node.key());
    }
    size_t next = 0;
    while (section.find(spec.name + std::to_string(next)) != nullptr) ++next;
    names.push_back(spec.name + std::to_string(next));
  }
  return names;
}

// What `tensor` says of its own type and shape, and the file at `path`.
TensorFileRequest read_request(const YamlNode& tensor, const YamlNode& path,
                               const std::filesystem::path& folder) {
  TensorFileRequest request{.path = read_path(path, folder)};
  if (!tensor.is_map()) return request;
  if (const YamlNode* node = tensor.find("dtype")) request.dtype = read_dtype(*node);
  if (const YamlNode* node = tensor.find("shape")) request.shape = read_shape(*node);
  if (const YamlNode* node = tensor.find("initializer")) request.initializer = node->as_string();
  return request;
}

TensorFile open_file(TensorFileRequest request, const YamlNode& path, Job& job) {
  if (job.document.find("model") != nullptr) request.emptiness = Emptiness::Allowed;
  try {
    TensorFile file(request);
    job.files.push_back(request.path);
    return file;
  } catch (const InputError& error) {
    path.fail(error.what());
  }
}

JobInput read_file_input(const YamlNode& node, const YamlNode& path,
                         const std::filesystem::path& folder, Job& job) {
  const TensorFileRequest request = read_request(node, path, folder);
  TensorFile file = open_file(request, path, job);
  const TensorDesc& held = file.desc();
  const TensorDesc desc{request.dtype.value_or(held.dtype), request.shape.value_or(held.shape),
                        read_format(node)};
  const bool is_saved_bfloat16 = desc.dtype == DType::BFloat16 && held.dtype == DType::Float32;
  if (desc.dtype != held.dtype && !is_saved_bfloat16) {
    node.at("dtype").fail(fmt::format("this says {}, but {} holds {}", name_of(desc.dtype),
                                      file.path().string(), name_of(held.dtype)));
  }
  if (desc.shape != held.shape) {
    node.at("shape").fail(fmt::format("this says {}, but {} has the shape {}",
                                      kernels::to_string(desc.shape), file.path().string(),
                                      kernels::to_string(held.shape)));
  }
  return {node.key(), desc, std::move(file)};
}

}  // namespace

Shape read_shape(const YamlNode& node) {
  if (!node.is_list()) {
    if (node.is_scalar() && configs::parse_integer(node.as_string())) return {node.as_integer()};
    node.fail("expected a list of sizes such as [32, 64], or [] for a scalar");
  }
  Shape shape;
  for (const YamlNode& extent : node.items()) shape.push_back(extent.as_integer());
  return shape;
}

Fill read_fill(const YamlNode& node, DType dtype) {
  if (node.is_scalar() && is_float(dtype) && configs::parse_real(node.as_string())) {
    return UniformReals{node.as_double(), node.as_double()};
  }
  if (node.is_scalar() && !is_float(dtype)) {
    const int64_t value = read_integer_element(node, dtype);
    return UniformIntegers{value, value};
  }
  if (!node.is_map() || node.entries().size() != 1) {
    node.fail("expected a number, {uniform: [low, high]} or {normal: [mean, deviation]}");
  }
  node.allow_keys(job_keys(JobPart::RandomFill));
  const YamlNode& pair = node.entries().front();
  if (pair.items().size() != 2) pair.fail("expected two numbers");
  const YamlNode& first = pair.items()[0];
  const YamlNode& second = pair.items()[1];
  if (pair.key() == "normal") {
    if (read_finite(second) < 0) pair.fail("the standard deviation is negative");
    return Normal{read_finite(first), read_finite(second)};
  }
  if (read_finite(first) > read_finite(second)) pair.fail("the low bound is above the high one");
  if (is_float(dtype)) return UniformReals{first.as_double(), second.as_double()};
  return UniformIntegers{read_integer_element(first, dtype), read_integer_element(second, dtype)};
}

JobInput read_input(const YamlNode& node, const std::filesystem::path& folder, Job& job) {
  if (node.is_scalar() && !configs::parse_real(node.as_string())) {
    return read_file_input(node, node, folder, job);
  }
  if (!node.is_map()) node.fail("expected {shape: [...], dtype: ...} or {file: ...}");
  node.allow_keys(job_keys(JobPart::Input));
  const YamlNode* fill = node.find("fill");
  if (const YamlNode* path = node.find("file")) {
    if (fill != nullptr) fill->fail("a tensor has a 'file' or a 'fill', not both");
    return read_file_input(node, *path, folder, job);
  }
  if (const YamlNode* stray = node.find("initializer")) stray->fail("this needs a model's 'file'");
  const TensorDesc desc = read_desc(node);
  return {node.key(), desc,
          fill ? read_fill(*fill, desc.dtype) : default_fill(job, node.key(), desc.dtype)};
}

JobOutput read_output(const YamlNode& node, std::optional<TensorDesc> known,
                      const std::filesystem::path& folder, Job& job) {
  node.allow_keys(job_keys(JobPart::Output));
  const YamlNode* path = node.find("expect");
  const YamlNode* dtype = node.find("dtype");
  const YamlNode* shape = node.find("shape");
  if (!known && (path == nullptr || (dtype != nullptr && shape != nullptr)))
    known = read_desc(node);

  JobOutput output{.name = node.key()};
  if (path != nullptr) {
    TensorFileRequest request = read_request(node, *path, folder);
    if (known) request = {request.path, known->dtype, known->shape};
    output.expect = open_file(request, *path, job);
    const TensorDesc& held = output.expect->desc();
    if (!known) known = {request.dtype.value_or(held.dtype), request.shape.value_or(held.shape)};
    const bool both_single = held.elements() == 1 && known->shape.empty();
    if (is_float(held.dtype) != is_float(known->dtype) ||
        (held.shape != known->shape && !both_single)) {
      path->fail(fmt::format("{} holds {}, but the output is {}", request.path.string(),
                             describe(held), describe(*known)));
    }
  }
  output.desc = *known;
  if (dtype != nullptr && read_dtype(*dtype) != known->dtype) {
    dtype->fail(fmt::format("this tensor is {}", describe(*known)));
  }
  if (shape != nullptr && read_shape(*shape) != known->shape) {
    shape->fail(fmt::format("this tensor is {}", describe(*known)));
  }
  if (const auto format = read_format(node)) output.desc.format = format;
  return output;
}

TensorDesc read_desc(const YamlNode& node) {
  const YamlNode& shape = node.at("shape");
  TensorDesc desc{read_dtype(node.at("dtype")), read_shape(shape), read_format(node)};
  check_size_at(shape, desc);
  return desc;
}

std::vector<std::byte> read_input_bytes(const Job& job, const JobInput& input) {
  if (const auto* given = std::get_if<std::vector<std::byte>>(&input.source)) return *given;
  std::vector<std::byte> bytes(input.desc.bytes());
  try {
    if (const auto* file = std::get_if<TensorFile>(&input.source)) {
      file->read_into(input.desc.dtype, bytes);
    } else {
      fill_tensor(std::get<Fill>(input.source), job.seed, input.name, input.desc.dtype, bytes);
    }
  } catch (const InputError& error) {
    job.fail_at("inputs." + input.name, error.cause());
  }
  return bytes;
}

void read_inputs(const std::filesystem::path& folder, Job& job) {
  const YamlNode* section = job.document.find("inputs");
  if (section == nullptr) return;
  if (job.op != nullptr) section->allow_keys(input_names(*job.op, *section));
  for (const YamlNode& node : section->entries())
    job.inputs.push_back(read_input(node, folder, job));
}

void read_tensor_hints(Job& job) {
  const auto read_original = [&](const YamlNode& node, TensorDesc desc) {
    const YamlNode* shape = node.is_map() ? node.find("ori_shape") : nullptr;
    const auto format = read_format(node, "ori_format");
    if (shape != nullptr) {
      desc.shape = read_shape(*shape);
      // An implementation may take -1 or -2 for an extent that is not known.
      if (std::ranges::all_of(desc.shape, [](int64_t extent) { return extent > 0; }))
        check_size_at(*shape, desc);
    }
    if (format) desc.format = format;
    if (shape != nullptr || format) job.call.originals.emplace(node.key(), desc);
  };
  for (const YamlNode& node : entries_of(job.document, "inputs")) {
    read_original(node, job.find_input(node.key())->desc);
  }
  for (const YamlNode& node : entries_of(job.document, "outputs")) {
    if (!node.is_map() || node.find("shape") == nullptr || node.find("dtype") == nullptr) continue;
    read_original(node, job.call.declared_outputs[node.key()] = read_desc(node));
  }
}

void read_outputs(const std::vector<TensorDesc>& inferred, const std::filesystem::path& folder,
                  Job& job) {
  if (job.op == nullptr) {
    for (const YamlNode& node : entries_of(job.document, "outputs")) {
      const JobInput* input = job.find_input(node.key());
      const auto known = input ? std::optional(input->desc) : std::nullopt;
      job.outputs.push_back(read_output(node, known, folder, job));
    }
    return;
  }
  const YamlNode* section = job.document.find("outputs");
  std::vector<std::string> names(inferred.size());
  for (size_t i = 0; i < names.size(); ++i) names[i] = job.op->output_name(i);
  if (section != nullptr) section->allow_keys(names);
  for (size_t i = 0; i < inferred.size(); ++i) {
    const std::string& name = names[i];
    try {
      check_size(inferred[i]);
    } catch (const InputError& error) {
      job.fail_at("outputs." + name, error.cause());
    }
    const YamlNode* node = section ? section->find(name) : nullptr;
    job.outputs.push_back(node ? read_output(*node, inferred[i], folder, job)
                               : JobOutput{name, inferred[i]});
  }
}

}  // namespace aicsim::host
