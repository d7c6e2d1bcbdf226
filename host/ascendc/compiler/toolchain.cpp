#include "host/ascendc/compiler/toolchain.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <optional>
#include <sstream>

#include "host/ascendc/compiler/cache.h"
#include "host/ascendc/compiler/supplied_headers.h"
#include "host/installation.h"
#include "host/system/files.h"
#include "isa/support/names.h"
#include "isa/support/process.h"

namespace aicsim::host::ascend_c {
namespace {

namespace fs = std::filesystem;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

bool mentions(std::string_view text, std::string_view word) {
  return text.find(word) != std::string_view::npos;
}

// "file:line:column: ..."
std::optional<Place> place_of(const std::string& line) {
  const size_t colon = line.find(':');
  if (colon == std::string::npos || line.starts_with(' ') || line.starts_with("In file")) return {};
  const int number = std::atoi(line.c_str() + colon + 1);
  return number > 0 ? std::optional(Place{line.substr(0, colon), number}) : std::nullopt;
}

// An error within a template of aicsim's is placed at the user's line that instantiates it, which
// g++ names before the error and clang after it.
std::pair<Place, std::string> first_error(const std::string& log) {
  std::optional<Place> users;
  std::string cause;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    const std::optional<Place> place = place_of(line);
    const size_t word = line.find("error: ");
    const bool is_error =
        cause.empty() && (word != std::string::npos || mentions(line, "undefined reference"));
    if (is_error)
      cause =
          word == std::string::npos ? line.substr(line.find("undefined")) : line.substr(word + 7);
    if (mentions(line, "warning: ")) users.reset();
    const bool leads_to_error =
        is_error || mentions(line, "required from") || mentions(line, "requested here");
    if (place && !is_library_file(place->file) && leads_to_error && (is_error || !users))
      users = place;
    if (!cause.empty() && users) break;
  }
  return {users.value_or(Place{}), cause.empty() ? "the compiler failed" : cause};
}

std::string excerpt(const std::string& log) {
  constexpr int kMostLines = 30;
  constexpr size_t kLongestLine = 240;
  std::string text;
  std::istringstream lines(log);
  int count = 0;
  for (std::string line; std::getline(lines, line) && count < kMostLines; ++count)
    text += "\n  " + line.substr(0, kLongestLine);
  return text;
}

bool has_identifier(const std::string& text, const std::string& name) {
  const auto is_within_word = [&](size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    if ((at == 0 || !is_within_word(at - 1)) && !is_within_word(at + name.size())) return true;
  }
  return false;
}

// A macro such as N or T rewrites the interface's headers, and the compiler then blames them.
CompileError blame_macros(const CompileError& error, const Words& flags) {
  if (!error.place().file.empty()) return error;
  std::optional<Place> place;
  std::istringstream log(error.log());
  for (std::string line; !place && std::getline(log, line);) {
    if (mentions(line, "error: ")) place = place_of(line);
  }
  if (!place) return error;
  std::string code;
  std::istringstream header(read_bytes(place->file));
  for (std::string line; std::getline(header, line);) {
    if (!line.starts_with("#if")) code += line.substr(0, line.find("//")) + "\n";
  }
  std::string causes;
  for (const std::string& flag : flags) {
    if (!flag.starts_with("-D")) continue;
    const std::string name = flag.substr(2, flag.find_first_of("=(") - 2);
    if (name.empty() || !has_identifier(code, name)) continue;
    causes += fmt::format(
        "error: the macro '{0}' is also a name in the Ascend C headers; call it something else, "
        "such as 'MY_{0}'\n",
        name);
  }
  return CompileError(causes + error.log());
}

class Compilation {
 public:
  Compilation(const Unit& unit, const std::string& compiler)
      : unit_(unit), compiler_(compiler), scratch_(cache_folder() / "scratch") {
    const fs::path program = find_program(compiler);
    if (program.empty()) {
      throw InputError(fmt::format(
          "Ascend C needs a C++ compiler, and '{}' is not on PATH; AICSIM_CXX names another",
          compiler));
    }
    identity_ = stamp_of(program);
    const bool is_clang = mentions(fs::canonical(program).filename().string(), "clang");
    flags_ = Words{"-std=gnu++17",
                   "-g1",
                   "-fPIC",
                   "-fno-strict-aliasing",
                   "-fwrapv",
                   "-fstack-protector-strong",
                   "-ffp-contract=off",
                   "-fvisibility-inlines-hidden",
                   "-Wno-narrowing",
                   "-Wno-unknown-pragmas"} +
             (is_clang ? Words{"-fno-strict-return", "-Qunused-arguments", "-gdwarf-4"}
                       : Words{"-fpermissive", "-fno-gnu-unique"}) +
             unit.flags;
  }

  Translation translate_pass(Pass pass) {
    const std::string text = preprocess(pass);
    Tokens tokens(text, is_library_file);
    DialectOptions options{.pass = pass,
                           .auto_sync = unit_.auto_sync,
                           .has_workspace = is_defined("HAVE_WORKSPACE"),
                           .has_tiling = is_defined("HAVE_TILING"),
                           .is_cube_only = is_defined("ASCENDC_CUBE_ONLY"),
                           .drops_launchers = unit_.drops_launchers,
                           .tiling_struct = unit_.tiling_struct};
    for (const std::string& file : tokens.files()) {
      if (!fs::is_regular_file(file)) continue;
      if (std::ranges::count(files_, file) == 0) files_.push_back(file);
      if (is_library_file(file)) continue;
      const std::string source = read_bytes(file);
      options.is_cube_only = options.is_cube_only || mentions(source, "define ASCENDC_CUBE_ONLY");
      tests_core_ = tests_core_ || std::ranges::any_of(kCoreMacros, [&](const char* macro) {
                      return mentions(source, macro);
                    });
    }
    Translation translation = translate(tokens, options);
    if (unit_.epilogue) translation.text += unit_.epilogue(translation);
    return translation;
  }

  Object run() {
    const Words request = Words{identity_,          stamp_of(installation().library),
                                fs::current_path(), unit_.source,
                                unit_.prelude,      unit_.tiling_struct,
                                unit_.epilogue_key, unit_.auto_sync ? "on" : "off"} +
                          flags_;
    const fs::path manifest = cache_folder() / (digest(request) + ".sources");
    if (unit_.dependency_flags.empty()) {
      if (const std::optional<std::string> key = recall(manifest)) return object_of(*key);
    }
    const auto start = fs::file_time_type::clock::now();
    std::vector<Translation> passes{translate_pass(Pass::Only)};
    if (tests_core_) passes = {translate_pass(Pass::Vector), translate_pass(Pass::Cube)};
    if (!passes[0].has_device_code) passes.resize(1);

    Words content = Words{identity_, fs::current_path()} + flags_;
    for (const Translation& pass : passes) content.push_back(pass.text);
    const std::string key = digest(content);
    if (!is_cached(cache_folder() / (key + ".o"))) build(passes, key);
    std::string lines = key + "\n";
    for (const std::string& file : files_) lines += fmt::format("{} {}\n", stamp_of(file), file);
    // A file that was saved meanwhile may not be what was compiled.
    if (std::ranges::none_of(
            files_, [&](const std::string& file) { return fs::last_write_time(file) > start; }))
      replace_file(manifest, lines);
    return object_of(key);
  }

 private:
  static constexpr std::array<const char*, 4> kCoreMacros{"__DAV_C220_VEC__", "__DAV_VEC__",
                                                          "__DAV_C220_CUBE__", "__DAV_CUBE__"};

  bool is_defined(const std::string& macro) const {
    return std::ranges::any_of(unit_.flags, [&](const std::string& flag) {
      return flag == "-D" + macro || flag.starts_with("-D" + macro + "=");
    });
  }

  std::string preprocess(Pass pass) const {
    const fs::path& root = installation().headers;
    const fs::path output = scratch_.path() / "source.ii";
    Words words = Words{compiler_,
                        "-E",
                        "-D__CCE_AICORE__=220",
                        "-D__NPU_ARCH__=2201",
                        "-D__aicore__=",
                        "-D__gm__=",
                        "-include",
                        root / "host/ascendc/api/launch.h"} +
                  marker_flags() + flags_ + unit_.dependency_flags +
                  Words{"-isystem",   root / "kernels/ascendc/include",
                        "-isystem",   root / "host/ascendc/include",
                        "-idirafter", root,
                        "-idirafter", supplied_headers()};
    if (pass != Pass::Only) {
      const size_t first = pass == Pass::Cube ? 2 : 0;
      for (size_t i = first; i < first + 2; ++i)
        words.push_back(fmt::format("-D{}", kCoreMacros[i]));
    }
    if (!unit_.prelude.empty())
      words = words + Words{"-include", cache_text("generated.h", unit_.prelude)};
    words = words + Words{"-fdiagnostics-color=never", "-x", "c++", unit_.source, "-o", output};
    for (std::string last_log;;) {
      try {
        run_tool(words);
        return read_bytes(output);
      } catch (const CompileError& error) {
        if (error.log() == last_log || !supply_missing_header(error.log())) throw;
        last_log = error.log();
      }
    }
  }

  std::optional<std::string> recall(const fs::path& manifest) {
    std::istringstream lines(read_bytes(manifest));
    std::string key;
    if (!std::getline(lines, key) || !is_cached(cache_folder() / (key + ".o"))) return {};
    Words files;
    for (std::string stamp, file; std::getline(lines, stamp, ' ') && std::getline(lines, file);) {
      if (stamp_of(file) != stamp) return {};
      files.push_back(file);
    }
    is_cached(manifest);
    files_ = std::move(files);
    return key;
  }

  Object object_of(const std::string& key) const {
    Object object{cache_folder() / (key + ".o"), {}, read_bytes(cache_folder() / (key + ".log"))};
    for (const std::string& file : files_) {
      if (!is_library_file(file)) object.sources.emplace_back(file);
    }
    return object;
  }

  std::string build_pass(const Translation& pass, const fs::path& object) const {
    const fs::path text = scratch_.path() / "source.ii";
    write_whole_file(text, pass.text);
    Words words{compiler_, "-c", text, "-o", object};
    for (size_t i = 0; i < flags_.size(); ++i) {
      if (flags_[i] == "-include")
        ++i;
      else
        words.push_back(flags_[i]);
    }
    std::string log = run_tool(words);
    // The vendor's compiler returns from a function that lacks `return`; an optimising g++ does
    // not.
    if (mentions(log, "-Wreturn-type")) run_tool(words + Words{"-O0"});
    // Two files may each have a class KernelAdd, whose inline members the linker would merge.
    if (pass.pass == Pass::Cube) {
      run_tool({"objcopy", "-R", ".group", "-w", "-G", entry_symbol("*", Pass::Cube), object});
    } else if (pass.has_device_code && !mentions(fmt::to_string(fmt::join(flags_, " ")), "-flto")) {
      run_tool({"objcopy", "-R", ".group", "--localize-hidden", object});
    }
    return log;
  }

  void build(const std::vector<Translation>& passes, const std::string& key) const {
    fs::path object = scratch_.path() / "first.o";
    const std::string log = build_pass(passes[0], object);
    if (passes.size() > 1) {
      const fs::path cube = scratch_.path() / "cube.o";
      const fs::path both = scratch_.path() / "both.o";
      build_pass(passes[1], cube);
      run_tool({compiler_, "-r", "-nostdlib", object, cube, "-o", both});
      object = both;
    }
    if (!log.empty()) replace_file(cache_folder() / (key + ".log"), log);
    fs::rename(object, cache_folder() / (key + ".o"));
    trim_cache(key);
  }

  const Unit& unit_;
  std::string compiler_;
  TemporaryFolder scratch_;
  std::string identity_;
  Words flags_;
  Words files_;
  bool tests_core_ = false;
};

}  // namespace

CompileError::CompileError(const std::string& log) : CompileError(first_error(log), log) {}

CompileError::CompileError(std::pair<Place, std::string> first, std::string log)
    : InputError(std::move(first.first), first.second + excerpt(log)), log_(std::move(log)) {}

Object compile(const Unit& unit) {
  try {
    return Compilation(unit, unit.compiler.empty() ? default_compiler() : unit.compiler).run();
  } catch (const CompileError& error) {
    // The vendor's compiler is a clang, and kernels count on what clang lets pass.
    const std::string second = "clang++";
    if (!unit.compiler.empty() || std::getenv("AICSIM_CXX") != nullptr ||
        find_program(second).empty())
      throw blame_macros(error, unit.flags);
    try {
      return Compilation(unit, second).run();
    } catch (const CompileError&) {
      throw blame_macros(error, unit.flags);
    }
  }
}

std::string translated_text(const Unit& unit) {
  Compilation compilation(unit, unit.compiler.empty() ? default_compiler() : unit.compiler);
  return compilation.translate_pass(Pass::Only).text;
}

std::string link(const std::string& compiler, Words words, const fs::path& output) {
  const fs::path& library = installation().library;
  words.insert(words.begin(), compiler.empty() ? default_compiler() : compiler);
  return run_tool(words + Words{library, "-Xlinker", "-rpath", "-Xlinker", library.parent_path(),
                                "-Wl,--allow-shlib-undefined", "-o", output});
}

std::string default_compiler() {
  const char* chosen = std::getenv("AICSIM_CXX");
  return chosen != nullptr && *chosen != '\0' ? chosen : "c++";
}

Words flags_from_environment() {
  const char* text = std::getenv("AICSIM_CXXFLAGS");
  std::istringstream stream(text == nullptr ? "" : text);
  Words words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

bool is_library_file(const std::string& file) {
  static const std::string kRoot = installation().headers.string();
  static const Words kFolders{"/usr/include/",
                              "/usr/lib",
                              "/usr/bin/../",
                              "/../lib/",
                              "<",
                              kRoot + "/kernels/ascendc/include/",
                              kRoot + "/host/ascendc/api/",
                              kRoot + "/host/ascendc/include/",
                              cache_folder().string() + "/"};
  return std::ranges::any_of(kFolders,
                             [&](const std::string& folder) { return file.starts_with(folder); });
}

bool has_source_extension(const fs::path& file) {
  constexpr std::array<std::string_view, 6> kExtensions{".cpp", ".cc",  ".cxx",
                                                        ".c++", ".asc", ".cce"};
  return std::ranges::count(kExtensions, to_lower(file.extension().string())) > 0;
}

std::string run_tool(const Words& words) {
  if (find_program(words[0]).empty())
    throw InputError(fmt::format("Ascend C needs '{}', which is not on PATH", words[0]));
  // What it says is read here too, so it must not be translated.
  ProgramResult result = run_program(Words{"env", "LANGUAGE=en"} + words);
  if (result.succeeded) return std::move(result.output);
  for (const char* cause : {"No space left on device", "Disk quota exceeded", "File too large",
                            "File size limit exceeded"}) {
    if (!mentions(result.output, cause)) continue;
    throw WriteError({cache_folder().string()},
                     fmt::format("{} cannot write its files, here or in the folder for temporary "
                                 "ones: {}; AICSIM_CACHE and TMPDIR name others",
                                 words[0], cause));
  }
  throw CompileError(result.output);
}

}  // namespace aicsim::host::ascend_c
