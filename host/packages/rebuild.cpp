#include "host/packages/rebuild.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "host/ascendc/compiler/cache.h"
#include "host/ascendc/compiler/toolchain.h"
#include "host/installation.h"
#include "host/packages/files.h"
#include "host/packages/layout.h"
#include "host/packages/library_file.h"
#include "isa/support/process.h"

namespace aicsim::host::packages {
namespace {

namespace fs = std::filesystem;

// A package's libraries share its sources, and each has the names of its own among its symbols.
std::vector<std::string> sources_of_library(const fs::path& library, const fs::path& root) {
  const std::set<std::string> names = read_library_file(library).source_names;
  std::vector<std::string> sources;
  for (const fs::path& file : files_below(root)) {
    if (!ascend_c::has_source_extension(file)) continue;
    const bool is_own = names.empty()
                            ? *file.begin() != kPrototypeFolder && *file.begin() != kPluginFolder
                            : names.contains(file.filename().string());
    // The vendor's layout repeats a name in several folders, of which only one is for aicsim.
    const bool is_vendors = *file.begin() == "op_kernel" || *file.begin() == "op_host";
    if (is_own && !is_vendors) sources.push_back((root / file).string());
  }
  return sources;
}

// As aicsim_add_operators has them.
std::vector<std::string> flags_of_library(const fs::path& library) {
  std::vector<std::string> flags{"-std=gnu++20",
                                 "-O1",
                                 "-DNDEBUG",
                                 "-fPIC",
                                 "-fvisibility=hidden",
                                 "-ffp-contract=off",
                                 "-w",
                                 "-shared",
                                 "-Wl,--no-undefined",
                                 "-I" + installation().headers.string()};
  std::istringstream defines(read_bytes(library.string() + std::string(kDefinesSuffix)));
  for (std::string define; std::getline(defines, define);) {
    if (!define.empty()) flags.push_back("-D" + define);
  }
  for (std::string& flag : ascend_c::flags_from_environment()) flags.push_back(std::move(flag));
  return flags;
}

// The project's include path is not known, so every folder is on it, after the system's.
void add_source_folders(const fs::path& root, std::vector<std::string>& words) {
  std::set<fs::path> folders{root};
  for (const fs::path& file : files_below(root)) {
    for (fs::path above = file.parent_path(); !above.empty(); above = above.parent_path())
      folders.insert(root / above);
  }
  for (const fs::path& folder : folders) words.insert(words.end(), {"-idirafter", folder.string()});
  words.push_back(fmt::format("-fmacro-prefix-map={}/=", root.string()));
}

}  // namespace

fs::path rebuild_library(const fs::path& library) {
  const fs::path package = fs::absolute(library).parent_path().parent_path().parent_path();
  const fs::path root = package / kSourceFolder;
  const std::vector<std::string> sources = sources_of_library(library, root);
  if (sources.empty())
    throw InputError("the package has no sources for it, so build it again with this aicsim");

  // Where the package lies is left out, so that what `aicsim install` builds is used afterwards.
  std::vector<std::string> words = flags_of_library(library);
  std::vector<std::string> key = words;
  key.insert(key.end(), {ascend_c::stamp_of(installation().library), read_bytes(library)});
  for (const fs::path& file : files_below(root))
    key.insert(key.end(), {file.string(), read_bytes(root / file)});
  fs::path rebuilt = ascend_c::cache_folder() / (ascend_c::digest(key) + ".so");
  if (ascend_c::is_cached(rebuilt)) return rebuilt;

  const std::string compiler = ascend_c::default_compiler();
  if (find_program(compiler).empty()) {
    throw InputError(fmt::format(
        "rebuilding it needs a C++ compiler, and '{}' is not on PATH; AICSIM_CXX names another",
        compiler));
  }
  const FileLock lock(ascend_c::cache_folder() / "packages.lock", FileLock::Mode::CreateAndWait);
  if (ascend_c::is_cached(rebuilt)) return rebuilt;
  fmt::print(stderr, "aicsim: note: rebuilding {} of the package {} for this aicsim, once\n",
             library.filename().string(), package.filename().string());
  add_source_folders(root, words);
  words.insert(words.end(), sources.begin(), sources.end());
  words.emplace_back("-lfmt");
  const TemporaryFolder scratch(ascend_c::cache_folder() / "scratch");
  try {
    ascend_c::link(compiler, words, scratch.path() / "library.so");
  } catch (const ascend_c::CompileError& error) {
    throw InputError(fmt::format("rebuilding it failed: {}", error.what()));
  }
  fs::rename(scratch.path() / "library.so", rebuilt);
  ascend_c::trim_cache(rebuilt.filename().string());
  return rebuilt;
}

}  // namespace aicsim::host::packages
