#include "host/packages/project.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "configs/text_file.h"
#include "host/installation.h"
#include "host/packages/deployed.h"
#include "host/packages/files.h"
#include "host/packages/install.h"
#include "host/packages/layout.h"
#include "host/results/json.h"
#include "host/system/files.h"
#include "isa/support/names.h"
#include "isa/support/process.h"

namespace aicsim::host::packages {
namespace {

namespace fs = std::filesystem;
using configs::YamlNode;

constexpr std::string_view kDefaultVendor = "customize";
constexpr std::string_view kEveryChip = "all";

std::string read_vendor_name(const fs::path& project) {
  if (!fs::exists(project / kProjectFile)) return std::string(kDefaultVendor);
  const YamlNode root = configs::load_yaml(project / kProjectFile);
  const YamlNode* version = root.find("format_version");
  if (version != nullptr && version->as_integer(1) > kProjectFormatVersion) {
    version->fail(
        fmt::format("this aicsim reads projects up to version {}", kProjectFormatVersion));
  }
  root.allow_keys({"format_version", "vendor"});
  const YamlNode* vendor = root.find("vendor");
  if (vendor == nullptr) return std::string(kDefaultVendor);
  try {
    check_vendor_name(vendor->as_string());
  } catch (const InputError& error) {
    vendor->fail(error.cause());
  }
  return vendor->as_string();
}

bool has_extension(const fs::path& file, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, to_lower(file.extension().string())) > 0;
}

bool is_below(const fs::path& file, std::string_view folder) {
  return std::ranges::count(file.parent_path(), folder) > 0;
}

class PackageBuilder {
 public:
  PackageBuilder(fs::path project, std::string vendor, fs::path folder)
      : project_(std::move(project)),
        vendor_(std::move(vendor)),
        built_{.folder = std::move(folder)},
        sources_(files_below(project_, [](const fs::path& folder) {
          return is_generated_folder(folder) || folder == "testcases";
        })) {}

  BuiltPackage build() {
    read_information_files();
    add_python_prototypes();
    add_cpp_libraries();
    add_ascend_c();
    if (infos_.empty() && prototypes_.empty()) {
      throw InputError({project_.string()},
                       "there is no operator here: no information file (.ini), op_proto/*.py, "
                       "op_kernel/ or aicsim_add_operators. `aicsim new` makes a project");
    }
    add_implementations();
    add_plugins();
    write_descriptions();
    check_operators();
    return std::move(built_);
  }

 private:
  void read_information_files() {
    for (const fs::path& file : sources_) {
      if (!has_extension(file, {".ini"}) || is_below(file, "aicpu_kernel")) continue;
      // A project has other .ini files, which need not be in this form.
      if (!is_below(file, "op_info_cfg") &&
          to_lower(configs::read_text_file(project_ / file)).find("put0.") == std::string::npos) {
        continue;
      }
      const fs::path folder = file.parent_path();
      const bool names_chip = folder.parent_path().filename().string().ends_with("_core");
      YamlNode& merged =
          infos_[names_chip ? to_lower(folder.filename().string()) : std::string(kEveryChip)];
      const YamlNode tree = load_info_tree(project_ / file);
      for (const YamlNode& entry : tree.entries()) {
        if (const YamlNode* earlier = merged.find(entry.key())) {
          entry.fail("this is also in " + earlier->place().to_string());
        }
        read_op_info(entry);
        merged.put(entry.key(), entry);
      }
    }
  }

  void add_prototypes(const fs::path& source, const fs::path& deployed) {
    for (const kernels::Operator& op : load_prototypes(source)) {
      if (prototypes_.contains(op.name)) {
        throw InputError({source.string()}, op.name + " is declared twice in this project");
      }
      prototypes_[op.name] = {{"source", deployed.string()}, {"aliases", op.aliases}};
    }
  }

  void add_python_prototypes() {
    for (const fs::path& file : files_below(project_ / kPrototypeFolder)) {
      if (!has_extension(file, {".py"})) continue;
      copy_whole_file(project_ / kPrototypeFolder / file, built_.folder / kPrototypeFolder / file);
      add_prototypes(project_ / kPrototypeFolder / file, kPrototypeFolder / file);
    }
  }

  void add_cpp_libraries() {
    if (!has_cpp_operators(project_)) return mention_vendor_sources();
    build_cmake_target(project_, "aicsim_operators");
    std::istringstream names(configs::read_text_file(project_ / "build/aicsim/libraries.txt"));
    for (std::string name; std::getline(names, name);) {
      const fs::path deployed = fs::path(kLibraryFolder) / name;
      copy_whole_file(project_ / "build/aicsim/lib" / name, built_.folder / deployed);
      const std::string defines =
          read_bytes(project_ / "build/aicsim/lib" / (name + std::string(kDefinesSuffix)));
      write_whole_file((built_.folder / deployed).concat(kDefinesSuffix), defines);
      add_prototypes(built_.folder / deployed, deployed);
    }
    for (const fs::path& file : sources_) {
      if (!has_extension(file, {".cpp", ".cc", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl",
                                ".ipp", ".def"}))
        continue;
      copy_whole_file(project_ / file, built_.folder / kSourceFolder / file);
    }
  }

  void mention_vendor_sources() {
    for (const std::string_view folder : {kPrototypeFolder, kPluginFolder}) {
      const auto count = std::ranges::count_if(sources_, [&](const fs::path& file) {
        return *file.begin() == folder && has_extension(file, {".cc", ".cpp"});
      });
      if (count == 0) continue;
      built_.warnings.push_back(
          fmt::format("the C++ sources in {}/ are for CANN, and are left out; packages.md says how "
                      "to port them",
                      folder));
    }
  }

  void add_ascend_c() {
    if (!fs::is_directory(project_ / "op_kernel") || !fs::is_directory(project_ / "op_host"))
      return;
    add_prototypes(project_, kAscendCFolder);
    for (const fs::path& file : sources_) {
      if (*file.begin() != "op_kernel" && *file.begin() != "op_host" &&
          !has_extension(file, {".h", ".hpp"})) {
        continue;
      }
      copy_whole_file(project_ / file, built_.folder / kAscendCFolder / file);
    }
  }

  // The folder that is imported as `impl`, or the project's own.
  fs::path implementation_folder() const {
    for (const char* name : {"tbe/impl", "impl", "tbe/custom_impl", "op_impl"}) {
      if (fs::is_directory(project_ / name)) return project_ / name;
    }
    return project_;
  }

  fs::path deployed_implementations() const {
    return built_.folder / kTbeFolder / (vendor_ + "_impl");
  }

  void add_implementations() {
    const fs::path root = implementation_folder();
    const bool is_flat = root == project_;
    const auto skips = [&](const fs::path& folder) { return is_flat && folder != "dynamic"; };
    for (const fs::path& file : files_below(root, skips)) {
      if (is_flat && !has_extension(file, {".py"})) continue;
      copy_whole_file(root / file, deployed_implementations() / file);
    }
  }

  void add_plugins() {
    for (const fs::path& file : sources_) {
      if (*file.begin() != kPluginFolder || !has_extension(file, {".py"})) continue;
      copy_whole_file(project_ / file, built_.folder / file);
    }
  }

  void write_descriptions() {
    for (const auto& [soc, tree] : infos_) {
      write_whole_file(built_.folder / kInfoFolder / soc / fmt::format("aic-{}-ops-info.json", soc),
                       info_json(tree));
    }
    const auto templates = project_templates();
    write_whole_file(
        built_.folder / kEnvironmentScript,
        std::ranges::find(templates, "set_env.bash", &traces::EmbeddedFile::name)->text);
    write_whole_file(built_.folder / kPackageManifest,
                     dump_json({{"format_version", kPackageFormatVersion},
                                {"made_by", "aicsim " AICSIM_VERSION},
                                {"prototypes", prototypes_}}));
  }

  // The same fault, in the file that the user edits.
  InputError in_project(const InputError& error, const std::string& op) const {
    Place place = error.place();
    const auto move_from = [&](const fs::path& copy, const fs::path& original) {
      const fs::path inside = fs::weakly_canonical(fs::absolute(place.file))
                                  .lexically_relative(fs::weakly_canonical(fs::absolute(copy)));
      if (!inside.empty() && *inside.begin() != "..") place.file = (original / inside).string();
    };
    if (place.file.empty()) return error;
    move_from(deployed_implementations(), implementation_folder());
    move_from(built_.folder / kPrototypeFolder, project_ / kPrototypeFolder);
    for (const auto& [soc, tree] : infos_) {
      if (place.file.ends_with("-ops-info.json") && tree.find(op)) place = tree.at(op).place();
    }
    return {place, error.cause()};
  }

  // An old project may hold many operators, of which only some are wanted or can run here.
  void check_operators() {
    DeployedPackage package(built_.folder);
    std::vector<InputError> faults;
    for (const std::string& name : package.operator_names()) {
      try {
        // Ascend C was checked where it lies, and its copy would be compiled again.
        if (prototypes_.value(name, Json::object()).value("source", "") != kAscendCFolder)
          package.load(name);
        built_.operators.push_back(name);
      } catch (const InputError& error) {
        faults.push_back(in_project(error, name));
        if (prototypes_.contains(name)) throw InputError(faults.back());
        built_.warnings.push_back(fmt::format("{} is left out: {}", name, faults.back().what()));
        for (auto& [soc, tree] : infos_) tree.erase(name);
      }
    }
    if (built_.operators.empty()) throw InputError(faults.front());
    if (faults.empty()) return;
    fs::remove_all(built_.folder / kInfoFolder);
    write_descriptions();
  }

  fs::path project_;
  std::string vendor_;
  BuiltPackage built_;
  std::vector<fs::path> sources_;
  std::map<std::string, YamlNode> infos_;  // by chip
  Json prototypes_ = Json::object();
};

// Half a package could be installed.
BuiltPackage build_out_of_sight(const fs::path& project, const std::string& name) {
  const fs::path vendors = project / "build/aicsim" / kVendorsFolder;
  const TemporaryFolder staging(vendors);
  const FileLock lock(vendors);
  BuiltPackage built = PackageBuilder(project, name, staging.path() / name).build();
  exchange_folders(built.folder, vendors / name);
  built.folder = vendors / name;
  return built;
}

}  // namespace

BuiltPackage build_package(const fs::path& project, const std::optional<std::string>& vendor) {
  if (!fs::is_directory(project))
    throw InputError({project.string()}, "expected a project's folder");
  if (vendor) check_vendor_name(*vendor);
  const std::string name = vendor ? *vendor : read_vendor_name(project);
  const bool had_build = name_exists(project / "build");
  try {
    return build_out_of_sight(project, name);
  } catch (const InputError&) {
    // A folder that is no project is left as it was.
    std::error_code not_empty;
    for (const char* made : {"build/aicsim/vendors", "build/aicsim", "build"}) {
      if (!had_build) fs::remove(project / made, not_empty);
    }
    throw;
  }
}

bool has_cpp_operators(const fs::path& project) {
  const fs::path file = project / "CMakeLists.txt";
  return fs::exists(file) &&
         configs::read_text_file(file).find("find_package(aicsim") != std::string::npos;
}

void build_cmake_target(const fs::path& project, const std::string& target) {
  const fs::path build = fs::absolute(project) / "build";
  const auto cmake = [&](const std::vector<std::string>& words) {
    const ProgramResult result = run_program(words);
    if (!result.succeeded)
      throw InputError({project.string()}, "the build failed:\n" + result.output);
  };
  cmake({"cmake", "-S", fs::absolute(project).string(), "-B", build.string(),
         "-Daicsim_DIR=" + installation().cmake_package.string()});
  cmake({"cmake", "--build", build.string(), "--target", target});
}

bool is_generated_folder(const fs::path& relative) {
  const fs::path name = relative.filename();
  return name == "build" || name == "build_out" || name == "out" || name == "node_modules";
}

}  // namespace aicsim::host::packages
