#include "host/ascendc/project/build_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "host/ascendc/compiler/cache.h"
#include "host/ascendc/project/project.h"

namespace aicsim::host::ascend_c {
namespace {

namespace fs = std::filesystem;

// As in src/contrib/math/NAME.
constexpr size_t kDeepestProject = 4;

// The folders above a project, outermost first, for as long as they have its owner and are not like
// /tmp, where anyone could leave a header to be compiled in.
std::vector<fs::path> folders_above(const fs::path& folder) {
  const auto owner_of = [](const fs::path& path) {
    struct stat status {};
    const bool is_private = stat(path.c_str(), &status) == 0 && (status.st_mode & S_ISVTX) == 0;
    return is_private ? int64_t{status.st_uid} : -1;
  };
  std::vector<fs::path> above;
  const int64_t owner = owner_of(folder);
  for (fs::path at = folder.parent_path(); above.size() < kDeepestProject && owner >= 0 &&
                                           at.has_relative_path() && owner_of(at) == owner;
       at = at.parent_path()) {
    above.insert(above.begin(), at);
  }
  return above;
}

class CMakeReader {
 public:
  // Calls visit(command, arguments) for each but `set`. Conditions are not followed, and an
  // argument with an unknown variable is left out.
  template <typename Visit>
  void read(const fs::path& folder, Visit visit) {
    variables_["CMAKE_CURRENT_SOURCE_DIR"] = variables_["CMAKE_CURRENT_LIST_DIR"] = folder;
    std::istringstream lines(read_bytes(folder / "CMakeLists.txt"));
    std::string text;
    for (std::string line; std::getline(lines, line);) text += line.substr(0, line.find('#')) + ' ';
    std::istringstream commands(text);
    for (std::string head, body;
         std::getline(commands, head, '(') && std::getline(commands, body, ')');) {
      const Words names = words_of(head);
      const Words arguments = words_of(body);
      if (names.empty()) continue;
      if (names.back() != "set") {
        visit(names.back(), arguments);
      } else if (arguments.size() == 2) {
        variables_[arguments[0]] = arguments[1];
      }
    }
  }

 private:
  Words words_of(const std::string& text) const {
    Words words;
    std::istringstream stream(text);
    for (std::string word; stream >> word;) {
      if (word.size() >= 2 && word.starts_with('"') && word.ends_with('"')) {
        word = word.substr(1, word.size() - 2);
      }
      if (word.find('"') == std::string::npos && expand(word)) words.push_back(std::move(word));
    }
    return words;
  }

  bool expand(std::string& word) const {
    for (size_t at = word.find('$'); at != std::string::npos; at = word.find('$', at)) {
      const size_t end = word.find('}', at);
      if (end == std::string::npos || word[at + 1] != '{') return false;
      const auto found = variables_.find(word.substr(at + 2, end - at - 2));
      if (found == variables_.end()) return false;
      word.replace(at, end + 1 - at, found->second);
      at += found->second.size();
    }
    return true;
  }

  std::map<std::string, std::string> variables_;
};

// After aicsim's own, so that the library's copy of a toolkit header does not take its place.
void add_include(const fs::path& folder, Words& flags) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) return;
  const std::string name = folder.lexically_normal();
  if (std::ranges::count(flags, name) == 0) flags.insert(flags.end(), {"-idirafter", name});
}

// The arguments go `[TARGET | OP_NAME] NAME [COMPUTE_UNIT ...] OPTIONS ...`.
bool are_options_for(const std::string& operator_name, const Words& arguments, bool has_target) {
  const size_t at = has_target || (!arguments.empty() && arguments[0] == "OP_NAME") ? 1 : 0;
  if (at >= arguments.size()) return false;
  const std::string& name = arguments[at];
  const bool is_unknown = name == "OPTIONS" || name == "COMPUTE_UNIT";
  return is_unknown || name == "ALL" || file_name_of(name) == file_name_of(operator_name);
}

void take_kernel_options(const fs::path& folder, const Words& options, BuildSettings& settings) {
  for (const std::string& option : options) {
    if (option == "--cce-auto-sync=off") settings.auto_sync = false;
    if (option.starts_with("-D")) settings.kernel_flags.push_back(option);
    if (option.starts_with("-I")) add_include(folder / option.substr(2), settings.kernel_flags);
  }
}

void take_host_sources(const fs::path& folder, const Words& names, BuildSettings& settings) {
  for (const std::string& name : names) {
    const fs::path file = (folder / name).lexically_normal();
    std::error_code error;
    if (*file.lexically_relative(folder).begin() == ".." && fs::is_regular_file(file, error) &&
        std::ranges::count(settings.shared_host_sources, file) == 0) {
      settings.shared_host_sources.push_back(file);
    }
  }
}

}  // namespace

BuildSettings read_build_files(const fs::path& project, const std::string& operator_name) {
  const fs::path folder = (fs::absolute(project) / "").lexically_normal().parent_path();
  BuildSettings settings;
  CMakeReader reader;
  for (const fs::path& above : folders_above(folder)) {
    reader.read(above, [](const std::string& /*command*/, const Words& /*arguments*/) {});
    add_include(above / "common/inc", settings.host_flags);
  }
  for (const fs::path& part : {folder, folder / "op_kernel"}) {
    reader.read(part, [&](const std::string& command, const Words& arguments) {
      if (command == "add_ops_compile_options" || command == "npu_op_kernel_options") {
        if (are_options_for(operator_name, arguments, command == "npu_op_kernel_options"))
          take_kernel_options(part, arguments, settings);
      } else if (command == "target_include_directories") {
        for (const std::string& name : arguments) add_include(part / name, settings.host_flags);
      } else if (command == "target_sources" && !arguments.empty() &&
                 (arguments.front() == "optiling" || arguments.front() == "opsproto")) {
        take_host_sources(folder, arguments, settings);
      }
    });
  }
  return settings;
}

}  // namespace aicsim::host::ascend_c
