// aicsim new, package, install and uninstall.
#include <fmt/format.h>

#include <algorithm>

#include "host/cli/commands.h"
#include "host/cli/output.h"
#include "host/cli/terminal.h"
#include "host/packages/archive.h"
#include "host/packages/install.h"
#include "host/packages/layout.h"
#include "host/packages/lookup.h"
#include "host/packages/new_project.h"
#include "host/packages/op_json.h"
#include "host/packages/project.h"
#include "kernels/ops/registry.h"

namespace aicsim::host::packages {
namespace {

namespace fs = std::filesystem;

struct PackageArguments {
  std::string source = ".";
  std::optional<std::string> output;
  std::optional<std::string> vendor;
  std::string language = "python";
  std::string chip{kDefaultChip};
  std::optional<std::string> install_path;
  InstallOptions install;
  bool quiet = false;

  InstallOptions install_options() const {
    return {install_path ? fs::path(*install_path) : default_install_path(), install.into_cann,
            install.force};
  }
};

ExitStatus new_command(const PackageArguments& arguments) {
  const size_t language = configs::YamlNode::scalar(arguments.language, {"--language"})
                              .as_choice({"python", "py", "cpp", "c++"});
  const bool is_file =
      fs::is_regular_file(arguments.source) || fs::path(arguments.source).has_extension();
  NewProject project{.operators = is_file ? load_op_json(arguments.source)
                                          : std::vector{example_op_info(arguments.source)},
                     .language = language < 2 ? "python" : "cpp",
                     .chip = safe_file_name(configs::load_chip(arguments.chip).name)};
  project.vendor = arguments.vendor.value_or(project.operators[0].module);
  check_vendor_name(project.vendor);
  const fs::path folder = arguments.output.value_or(project.operators[0].module);
  const Uninterrupted guard;
  const std::vector<fs::path> files = write_project(project, folder);
  for (const OpInfo& info : project.operators) {
    if (kernels::find_builtin_operator(info.type) == nullptr) continue;
    fmt::print(stderr, "aicsim: note: once installed, this will hide the built-in {}\n", info.type);
  }
  if (arguments.quiet) return ExitStatus::Fine;
  for (const fs::path& file : files) fmt::print("  {}\n", (folder / file).string());
  fmt::print("Next: aicsim test {}\n", as_shell_word(folder));
  return ExitStatus::Fine;
}

BuiltPackage build_with_warnings(const PackageArguments& arguments) {
  BuiltPackage built = build_package(arguments.source, arguments.vendor);
  for (const std::string& warning : built.warnings)
    fmt::print(stderr, "aicsim: warning: {}\n", warning);
  return built;
}

ExitStatus package_command(const PackageArguments& arguments) {
  const BuiltPackage built = build_with_warnings(arguments);
  const std::string name = built.folder.filename().string() + ".zip";
  fs::path file = arguments.output.value_or(fs::path(arguments.source) / "out" / name);
  file = (fs::is_directory(file) || !file.has_filename() ? file / name : file).lexically_normal();
  const Uninterrupted guard;
  write_archive(built.folder, kVendorsFolder / built.folder.filename(), file);
  if (!arguments.quiet)
    fmt::print("Packaged {}.\nNext: aicsim install {}\n", fmt::join(built.operators, ", "),
               as_shell_word(file));
  return ExitStatus::Fine;
}

void mention_kept_files(const Installed& installed) {
  if (!installed.kept) return;
  fmt::print(stderr, "aicsim: note: files that were added to the package, or edited, are in {}\n",
             installed.kept->string());
}

ExitStatus install_command(const PackageArguments& arguments) {
  fs::path source = arguments.source;
  if (fs::is_directory(source) && !is_package_folder(source))
    source = build_with_warnings(arguments).folder;
  const Installed installed = install_package(source, arguments.install_options());
  mention_kept_files(installed);
  if (arguments.quiet) return ExitStatus::Fine;
  fmt::print("{} {}, with {}.\n", installed.replaced ? "Replaced" : "Installed",
             installed.folder.string(), fmt::join(installed.operators, ", "));
  for (const std::string& name : installed.operators) {
    const std::vector<fs::path> holders = packages_with(name);
    if (std::ranges::count(holders, installed.folder) == 0) {
      fmt::print("aicsim does not look there by itself. Add it to {}{}.\n", kCustomPathVariable,
                 fs::exists(installed.folder / kEnvironmentScript)
                     ? ", as its bin/set_env.bash does"
                     : "");
      break;
    }
    if (holders[0] != installed.folder)
      fmt::print("{} is hidden by {}.\n", name, holders[0].string());
  }
  return ExitStatus::Fine;
}

ExitStatus uninstall_command(const PackageArguments& arguments) {
  const Installed removed = uninstall_package(arguments.source, arguments.install_options());
  mention_kept_files(removed);
  if (!arguments.quiet) fmt::print("Removed {}.\n", removed.folder.string());
  return ExitStatus::Fine;
}

PackageArguments& declare_action(Command& command, ExitStatus (*action)(const PackageArguments&)) {
  auto& arguments = command.make<PackageArguments>();
  command.add_flag("-q,--quiet", arguments.quiet, "Print only errors and warnings");
  command.action = [&arguments, action] {
    explain_interruptions("nothing was changed");
    return action(arguments);
  };
  return arguments;
}

void add_install_options(Command& command, PackageArguments& arguments) {
  command.add("--install-path", "DIR", arguments.install_path,
              "The folder that holds vendors/ [$AICSIM_OPP_PATH, or ~/.local/share/aicsim/opp]");
  command.add_flag("--into-cann", arguments.install.into_cann,
                   "Allow a folder inside a CANN installation");
  command.add_flag("--force", arguments.install.force,
                   "Allow deleting a package that aicsim did not make");
}

}  // namespace
}  // namespace aicsim::host::packages

namespace aicsim::host {

void declare_new(Command& command) {
  auto& arguments = packages::declare_action(command, packages::new_command);
  command
      .add("operator", "NAME|OPS.json", arguments.source, "The operator's name, or msopgen's JSON")
      .required();
  command.add("-l,--language", "python|cpp", arguments.language,
              "The language of its code [python]");
  command.add("-o,--output", "DIR", arguments.output,
              "The project's folder [the name in snake case]");
  command.add("--vendor", "NAME", arguments.vendor, "The package's name [the name in snake case]");
  command.add("--chip", "NAME|FILE", arguments.chip, "The chip that the information file is for");
}

void declare_package(Command& command) {
  auto& arguments = packages::declare_action(command, packages::package_command);
  command.add("project", "DIR", arguments.source, "The project's folder [.]");
  command.add("-o,--output", "FILE", arguments.output, "The archive [DIR/out/VENDOR.zip]");
  command.add("--vendor", "NAME", arguments.vendor,
              "The package's name, in place of the project's");
}

void declare_install(Command& command) {
  auto& arguments = packages::declare_action(command, packages::install_command);
  command
      .add("package", "FILE|DIR", arguments.source,
           "An archive, a package's folder, or a project to build")
      .required();
  packages::add_install_options(command, arguments);
}

void declare_uninstall(Command& command) {
  auto& arguments = packages::declare_action(command, packages::uninstall_command);
  command.add("vendor", "PACKAGE", arguments.source, "The package's name").required();
  packages::add_install_options(command, arguments);
}

}  // namespace aicsim::host
