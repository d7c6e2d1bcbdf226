#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "configs/text_file.h"
#include "host/ascendc/compiler/toolchain.h"
#include "host/ascendc/source_job.h"
#include "host/jobs/job_form.h"
#include "host/jobs/sections.h"
#include "host/system/files.h"
#include "isa/assembly.h"
#include "isa/element.h"
#include "isa/support/names.h"

namespace aicsim::host {
namespace {

bool holds(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

int64_t read_workspace_bytes(const YamlNode& node) {
  if (!node.is_map()) return node.as_integer(1, limits::kTensorBytes.most);
  node.allow_keys(job_keys(JobPart::Workspace));
  const YamlNode* bytes = node.find("bytes");
  if (bytes == nullptr) return read_desc(node).bytes();
  if (node.entries().size() > 1) node.fail("give 'bytes', or 'shape' and 'dtype', but not both");
  return bytes->as_integer(1, limits::kTensorBytes.most);
}

// {float16: 0.5}
uint64_t read_typed_scalar(const YamlNode& node) {
  if (node.entries().size() != 1) node.fail("expected one typed scalar, such as {float16: 0.5}");
  const YamlNode& value = node.entries().front();
  const DType dtype = read_dtype(YamlNode::scalar(value.key(), value.place()));
  if (is_float(dtype)) return isa::encode_element(dtype, value.as_double());
  if (dtype == DType::Bool) return value.as_bool() ? 1 : 0;
  const auto [least, greatest] = integer_range(dtype);
  return static_cast<uint64_t>(value.as_integer(least, greatest));
}

Argument read_argument(const YamlNode& node, const std::vector<std::string>& tensors) {
  if (node.is_map()) return read_typed_scalar(node);
  const std::string& text = node.as_string();
  if (holds(tensors, text)) return text;
  const std::optional<double> real = configs::parse_real(text);
  if (!real) node.fail(fmt::format("there is no tensor '{}'; {}", text, suggest(text, tensors)));
  const std::string lower = to_lower(text);
  const bool is_real = !lower.starts_with("0x") && lower.find_first_of(".en") != std::string::npos;
  return is_real ? isa::encode_element(DType::Float32, *real)
                 : static_cast<uint64_t>(node.as_integer());
}

// A misspelt define would otherwise leave the source's own value in force, unnoticed.
void warn_of_unused_defines(const YamlNode& launch, std::string_view text, Job& job) {
  std::set<std::string_view> unused;
  for (const YamlNode& define : entries_of(launch, "defines")) unused.insert(define.key());
  for (size_t start = 0, end = 0; end <= text.size() && !unused.empty(); ++end) {
    if (end < text.size() && is_word_letter(text[end])) continue;
    unused.erase(text.substr(start, end - start));
    start = end + 1;
  }
  for (const YamlNode& define : entries_of(launch, "defines")) {
    if (!unused.contains(define.key())) continue;
    job.warnings.push_back({.kind = "unused_define",
                            .severity = traces::Severity::Warning,
                            .message = fmt::format("the source never mentions '{}'", define.key()),
                            .source = {define.place().file, define.place().line}});
  }
}

std::vector<isa::Program> assemble_source(const YamlNode& launch,
                                          const std::filesystem::path& folder, Job& job) {
  const YamlNode& source = launch.at("source");
  const std::filesystem::path path = read_path(source, folder);
  isa::Defines defines;
  for (const YamlNode& define : entries_of(launch, "defines")) {
    defines[define.key()] = define.as_integer();
  }
  job.files.push_back(path);
  try {
    const std::string text = configs::read_text_file(path);
    warn_of_unused_defines(launch, text, job);
    return isa::assemble(text, path.string(), defines);
  } catch (const InputError& error) {
    if (error.place().line > 0) throw;
    source.fail(error.what());
  }
}

// The sections of the chosen kernel.
std::vector<isa::Program> choose_entry(const YamlNode& launch, std::vector<isa::Program> programs) {
  std::vector<std::string> names;
  for (const isa::Program& program : programs) {
    if (names.empty() || names.back() != program.name) names.push_back(program.name);
  }
  const YamlNode* entry = launch.find("entry");
  if (entry == nullptr && names.size() == 1) return programs;
  if (entry == nullptr) {
    launch.fail(fmt::format("the source has the kernels {}; choose one with 'entry'",
                            fmt::join(names, ", ")));
  }
  if (!holds(names, entry->as_string())) {
    entry->fail(fmt::format("the source has no kernel '{}'; {}", entry->as_string(),
                            suggest(entry->as_string(), names)));
  }
  std::erase_if(programs,
                [&](const isa::Program& other) { return other.name != entry->as_string(); });
  return programs;
}

void take_sections(const YamlNode& node, std::vector<isa::Program> sections, KernelLaunch& launch) {
  if (sections.size() > 1) {
    if (sections[0].core == "vector") std::swap(sections[0], sections[1]);
    if (sections.size() > 2 || sections[0].core == sections[1].core) {
      node.at("source").fail(fmt::format(
          "kernel '{}' has {} sections, but may have only one, or one `.core cube` and one "
          "`.core vector`",
          sections[0].name, sections.size()));
    }
    launch.partner = std::move(sections[1]);
  }
  launch.program = std::move(sections[0]);
}

KernelLaunch compile_source(const YamlNode& node, const std::filesystem::path& folder, Job& job) {
  const YamlNode& source = node.at("source");
  const std::filesystem::path path = read_path(source, folder);
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    source.fail(fmt::format("there is no file {}: {}", path.string(),
                            configs::why_not_opened(path, error ? error.value() : EISDIR)));
  }
  const size_t known_files = job.files.size();
  KernelLaunch launch = ascend_c::read_source_launch(node, path, folder, job);
  std::string text;
  for (const std::filesystem::path& file : std::span(job.files).subspan(known_files))
    text += read_bytes(file) + "\n";
  warn_of_unused_defines(node, text + std::string(ascend_c::kMacrosOfTheInterface), job);
  return launch;
}

void read_launch(const YamlNode& node, const std::filesystem::path& folder, Job& job) {
  if (is_python_source(node)) node.fail("a kernel in Python cannot be in a list of launches");
  const YamlNode* source = node.find("source");
  const YamlNode* count = node.find("blocks");
  if (count != nullptr) limits::kBlocks.check(count->as_integer(), count->place());
  const auto blocks =
      static_cast<uint32_t>(count != nullptr ? count->as_integer(1, limits::kBlocks.most) : 1);
  if (source != nullptr && ascend_c::has_source_extension(source->as_string())) {
    job.launches.push_back(compile_source(node, folder, job));
    job.launches.back().blocks = blocks;
    return;
  }
  node.allow_keys(job_keys(JobPart::AssemblyLaunch));
  KernelLaunch launch{.blocks = blocks};
  if (const YamlNode* args = node.find("args")) {
    const std::vector<std::string> tensors = tensor_names(job);
    for (const YamlNode& arg : args->items())
      launch.arguments.push_back(read_argument(arg, tensors));
  }
  take_sections(node, choose_entry(node, assemble_source(node, folder, job)), launch);
  job.launches.push_back(std::move(launch));
}

}  // namespace

std::vector<std::string> tensor_names(const Job& job) {
  std::vector<std::string> names = names_of(job.inputs);
  for (const JobOutput& output : job.outputs) {
    if (!holds(names, output.name)) names.push_back(output.name);
  }
  for (const kernels::Workspace& workspace : job.workspaces) names.push_back(workspace.name);
  return names;
}

void read_kernels(const std::filesystem::path& folder, Job& job) {
  const std::vector<std::string> tensors = tensor_names(job);
  for (const YamlNode& node : entries_of(job.document, "workspaces")) {
    if (holds(tensors, node.key())) node.fail("an input or output has this name too");
    job.workspaces.push_back({node.key(), read_workspace_bytes(node)});
  }
  const YamlNode& section = job.document.at("kernel");
  if (!section.is_list()) return read_launch(section, folder, job);
  if (section.items().empty()) section.fail("expected at least one launch");
  limits::kLaunches.check(section.items().size(), section.place());
  size_t statements = 0;
  for (const YamlNode& node : section.items()) {
    read_launch(node, folder, job);
    const KernelLaunch& launch = job.launches.back();
    statements += launch.program.statements.size();
    if (launch.partner) statements += launch.partner->statements.size();
    limits::kAssemblyLines.check(statements, node.place());
  }
}

}  // namespace aicsim::host
