#include "host/cli/examples.h"

#include <fmt/format.h>

#include <map>
#include <stdexcept>

#include "configs/text_file.h"
#include "host/cli/commands.h"
#include "host/cli/output.h"
#include "host/cli/schema.h"
#include "host/system/files.h"
#include "traces/embedded_file.h"

namespace aicsim::host {

std::span<const traces::EmbeddedFile> example_files();  // named by their paths in the project

namespace {

constexpr std::string_view kSchemaFile = "job.schema.json";

struct ExampleArguments {
  std::string folder = "examples";
  bool quiet = false;
};

std::string example_name(std::string_view path) {
  const std::string name(path.substr(path.find('/') + 1));
  return path.starts_with("configs/") ? name : "ascend_c" + name.substr(name.rfind('/'));
}

// By name. A job starts with the line that points an editor at its schema.
std::map<std::string, std::string> files_to_write() {
  std::map<std::string, std::string> files{{std::string(kSchemaFile), job_schema()}};
  for (const traces::EmbeddedFile& file : example_files()) {
    const std::string name = example_name(file.name);
    if (name.ends_with(".yaml") && !name.starts_with("cases/")) {
      files[name] = fmt::format("# yaml-language-server: $schema=../{}\n", kSchemaFile);
    }
    files[name] += file.text;
  }
  return files;
}

bool holds_text(const std::filesystem::path& file, const std::string& text) {
  try {
    return configs::read_text_file(file) == text;
  } catch (const InputError&) {
    return false;
  }
}

ExitStatus examples_command(const ExampleArguments& arguments) {
  const std::filesystem::path folder = arguments.folder;
  size_t written = 0;
  for (const auto& [name, text] : files_to_write()) {
    const std::filesystem::path file = folder / name;
    if (!std::filesystem::exists(std::filesystem::symlink_status(file))) {
      replace_file(file, text);
      ++written;
    } else if (!holds_text(file, text)) {
      fmt::print(stderr, "aicsim: note: {} differs from the example, and is left as it is\n",
                 file.string());
    }
  }
  if (arguments.quiet) return ExitStatus::Fine;
  fmt::print(
      "Wrote {} files to {}: jobs/, networks/, ascend_c/, cases/ and calibration/.\nNext: aicsim "
      "run {}\n",
      written, folder.string(), as_shell_word(folder / "jobs/add.yaml"));
  return ExitStatus::Fine;
}

}  // namespace

std::string_view example_text(std::string_view name) {
  for (const traces::EmbeddedFile& file : example_files()) {
    if (example_name(file.name) == name) return file.text;
  }
  throw std::logic_error(fmt::format("there is no example {}", name));
}

void declare_examples(Command& command) {
  auto& arguments = command.make<ExampleArguments>();
  command.add("folder", "DIR", arguments.folder,
              "Where to write them. No file is replaced [examples]");
  command.add_flag("-q,--quiet", arguments.quiet, "Print only errors and notes");
  command.action = [&arguments] { return examples_command(arguments); };
}

}  // namespace aicsim::host
