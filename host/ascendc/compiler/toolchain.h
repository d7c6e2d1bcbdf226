// Compiles Ascend C with the host's own compiler: preprocess, translate the dialect, compile.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "host/ascendc/compiler/dialect.h"

namespace aicsim::host::ascend_c {

using Words = std::vector<std::string>;

// Placed at the first error in a file of the user's.
class CompileError : public InputError {
 public:
  explicit CompileError(const std::string& log);
  // All that the compiler said.
  const std::string& log() const { return log_; }

 private:
  CompileError(std::pair<Place, std::string> first, std::string log);
  std::string log_;
};

struct Unit {
  std::filesystem::path source;
  Words flags;
  Words dependency_flags;  // -MD and its kin
  std::string compiler;    // empty for default_compiler(), and then clang++ if that refuses
  std::string prelude;     // comes before the source
  bool auto_sync = true;
  // Leaves out the functions that use <<<...>>>. The vendor's build of a project does, so they need
  // not even compile.
  bool drops_launchers = false;
  std::string tiling_struct;
  // C++ to follow the source, once its kernels are known. `epilogue_key` must determine it.
  std::function<std::string(const Translation&)> epilogue;
  std::string epilogue_key;
};

struct Object {
  std::filesystem::path file;                  // in the cache
  std::vector<std::filesystem::path> sources;  // the user's, headers too
  std::string warnings;
};

// These throw CompileError, or InputError.
Object compile(const Unit& unit);
// The C++ that is compiled.
std::string translated_text(const Unit& unit);
// Links `words` with aicsim, and returns the linker's warnings.
std::string link(const std::string& compiler, Words words, const std::filesystem::path& output);

// $AICSIM_CXX, or c++.
std::string default_compiler();
// The words of $AICSIM_CXXFLAGS.
Words flags_from_environment();
// Whether the file is the system's or aicsim's rather than the user's.
bool is_library_file(const std::string& file);
bool has_source_extension(const std::filesystem::path& file);

// Returns what the program said. Throws CompileError if it fails.
std::string run_tool(const Words& words);

}  // namespace aicsim::host::ascend_c
