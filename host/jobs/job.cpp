#include "host/jobs/job.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/ascendc/compiler/toolchain.h"
#include "host/graphs/network.h"
#include "host/jobs/job_form.h"
#include "host/jobs/sections.h"
#include "host/python/layers.h"
#include "isa/support/names.h"

namespace aicsim::host {
namespace {

void check_top_level(const YamlNode& root) {
  if (root.is_null()) root.fail("the job is empty; it needs 'op' or 'kernel'");
  if (const YamlNode* version = root.find("format_version")) {
    if (version->as_integer(1) > kJobFormatVersion) {
      version->fail(fmt::format("this aicsim reads jobs up to version {}", kJobFormatVersion));
    }
  }
  if (graphs::is_network_job(root)) return;  // which has keys of its own
  root.allow_keys(job_form().names());
  const std::vector<std::string> own_keys = job_keys(JobPart::OperatorJob);
  for (const YamlNode& node : root.entries()) {
    if (std::ranges::count(own_keys, node.key()) == 0)
      node.fail("this is for a 'model' or a 'graph'");
  }

  const bool has_op = root.find("op") != nullptr || root.find("project") != nullptr;
  const bool has_kernel = root.find("kernel") != nullptr;
  if (!has_op && !has_kernel) root.fail("a job needs 'op' or 'kernel'");
  const auto refuse = [&](const char* key, const char* reason) {
    const YamlNode* node = root.find(key);
    if (node != nullptr && !node->is_null()) node->fail(reason);
  };
  if (has_kernel && is_python_source(root.at("kernel"))) {
    return refuse("workspaces", "a kernel in Python declares its own");
  }
  if (!has_op) refuse("attrs", "attributes belong to an operator, and the job has no 'op'");
  if (!has_kernel) refuse("workspaces", "these are for a 'kernel'; an operator declares its own");
  if (has_kernel) {
    for (const char* key : {"tiling", "algorithm", "workspace_limit"}) {
      refuse(key, "this steers the compiler, but the job runs its own 'kernel' as written");
    }
  }
}

void read_run_settings(const YamlNode& root, Job& job) {
  if (const YamlNode* node = root.find("algorithm")) job.algorithm = node->as_string();
  for (const YamlNode& knob : entries_of(root, "tiling"))
    job.tiling[knob.key()] = knob.as_integer();
  if (const YamlNode* node = root.find("workspace_limit"))
    job.workspace_limit = node->as_integer(0);
  if (const YamlNode* node = root.find("l2")) job.warm_l2 = node->as_choice({"cold", "warm"}) == 1;
  if (const YamlNode* node = root.find("seed")) job.seed = node->as_integer(0);
  if (const YamlNode* node = root.find("tolerance")) {
    const double tolerance = node->as_double();
    if (!std::isfinite(tolerance) || tolerance < 0) node->fail("expected a number, 0 or more");
    job.tolerance = tolerance;
  }
}

void check_output_names(const Job& job) {
  constexpr size_t kLongestName = 200;
  std::map<std::string, std::string> owners;
  for (const JobOutput& output : job.outputs) {
    const std::string key = "outputs." + output.name;
    if (output.name.size() > kLongestName) job.fail_at(key, "the name is too long for a file");
    const auto [first, is_new] = owners.emplace(output_file_name(output.name), output.name);
    if (!is_new) {
      job.fail_at(
          key, fmt::format("this and '{}' would both be saved as {}", first->second, first->first));
    }
  }
}

// A file takes the place of an input's fill.
void apply_overrides(const YamlNode& overrides, YamlNode& document) {
  if (overrides.is_null()) return;
  for (const YamlNode& input : entries_of(overrides, "inputs")) {
    const YamlNode* inputs = document.find("inputs");
    const YamlNode* old = inputs && inputs->is_map() ? inputs->find(input.key()) : nullptr;
    if (old == nullptr || !old->is_map() || input.find("file") == nullptr) continue;
    for (const char* key : {"fill", "initializer"}) {
      document.set(fmt::format("inputs.{}.{}", input.key(), key), {});
    }
  }
  document.merge(overrides);
}

Job read_job(YamlNode document, const JobOptions& options, const std::filesystem::path& file) {
  if (document.is_scalar() || document.is_list()) {
    document.fail("this is not a job, which has lines such as 'op: Add'");
  }
  apply_settings(options, document);
  apply_overrides(options.overrides, document);
  describe_arrays(options, document);
  Job job{.name = file.stem().string(), .document = std::move(document), .files = {file}};
  const YamlNode& root = job.document;
  const std::filesystem::path folder = file.parent_path();

  load_python_layers(folder, job);
  check_top_level(root);
  read_chip_section(options, folder, job);
  read_run_settings(root, job);
  job.seed = options.seed.value_or(job.seed);
  if (graphs::is_network_job(root)) {
    graphs::read_network(options, folder, job);
    give_expected(options, job);
    return job;
  }
  if (root.find("project") != nullptr)
    job.op = &read_project(folder, job);
  else if (const YamlNode* node = root.find("op"))
    job.op = &read_operator(*node);
  read_inputs(folder, job);
  give_arrays(options, job);
  const std::vector<TensorDesc> inferred = job.op ? read_call(job) : std::vector<TensorDesc>{};
  const YamlNode* kernel = root.find("kernel");
  const bool is_python = kernel != nullptr && is_python_source(*kernel);
  (is_python ? read_python_kernel : read_outputs)(inferred, folder, job);
  give_expected(options, job);
  check_output_names(job);
  if (kernel != nullptr && !is_python) read_kernels(folder, job);
  return job;
}

}  // namespace

const JobInput* Job::find_input(std::string_view tensor) const {
  const auto found = std::find_if(inputs.begin(), inputs.end(),
                                  [&](const JobInput& input) { return input.name == tensor; });
  return found == inputs.end() ? nullptr : &*found;
}

bool Job::reads(const std::filesystem::path& file) const {
  return std::any_of(files.begin(), files.end(), [&](const std::filesystem::path& own) {
    std::error_code missing;
    return std::filesystem::equivalent(own, file, missing);
  });
}

void Job::fail_at(const std::string& key, const std::string& cause) const {
  throw InputError(document.nearest(key).place(), key.empty() ? cause : key + ": " + cause);
}

Job load_job(const std::filesystem::path& file, const JobOptions& options) {
  const std::string extension = to_lower(file.extension().string());
  if (extension == ".onnx" || extension == ".pb") {
    YamlNode document(YamlNode::Kind::Map, {file.string()});
    document.put("model", YamlNode::scalar(file.string(), {file.string()}));
    return read_job(std::move(document), options, file);
  }
  if (extension == ".s" || extension == ".py" || ascend_c::has_source_extension(file.string())) {
    throw InputError({file.string()},
                     fmt::format("{} runs from a YAML job, as its 'kernel: {{source: ...}}'",
                                 extension == ".s" ? "assembly" : "a kernel's source"));
  }
  return read_job(configs::load_yaml(file), options, file);
}

Job parse_job(std::string_view text, const JobOptions& options, const std::filesystem::path& file) {
  return read_job(configs::parse_yaml(text, file.string()), options, file);
}

std::string safe_file_name(std::string_view text) {
  std::string name;
  bool follows_wide_byte = false;
  for (const char letter : text) {
    const auto byte = static_cast<uint8_t>(letter);
    const bool continues_character = follows_wide_byte && (byte & 0xC0) == 0x80;
    follows_wide_byte = byte >= 0x80;
    const bool is_safe = is_word_letter(letter) || letter == '.' || letter == '-';
    if (!continues_character) name.push_back(is_safe ? letter : '_');
  }
  return name;
}

std::string output_file_name(std::string_view tensor) {
  return "outputs/" + safe_file_name(tensor) + ".npy";
}

}  // namespace aicsim::host
