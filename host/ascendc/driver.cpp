#include "host/ascendc/driver.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <optional>

#include "host/ascendc/compiler/cache.h"
#include "host/ascendc/program/aclnn.h"
#include "host/system/files.h"
#include "host/system/signals.h"

namespace aicsim::host::ascend_c {
namespace {

constexpr std::string_view kDriverUsage =
    R"(Compiles Ascend C kernels and their host program to run on aicsim.

Usage: aicsim-c++ [OPTIONS] FILES... [-o APP]

It takes a C++ compiler's options (-c, -E, -I, -D, -O, -g, -l, -MD, -shared, ...), and:
  --project DIR          Supply the aclnn_*.h of an operator project; may be repeated
  --cce-auto-sync=off    Insert no synchronisation that the kernel does not ask for
  --compiler PROGRAM     The C++ compiler to use, in place of $AICSIM_CXX or c++
  --version, --help

The program is native code, and runs with your rights. It reads AICSIM_CHIP and AICSIM_OUT.

Examples:
  aicsim examples && cd examples/ascend_c
  aicsim-c++ -DTILE=4096 -DBUFFERS=2 add_main.cpp add.cpp -o app
  ./app     # writes its report to out/app
  AICSIM_CHIP=ascend910b4 AICSIM_OUT=out/910b4 ./app

Exit status: 0 fine; 1 the code is refused; 2 bad usage.
)";

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

// The vendor's libraries, whose place aicsim takes.
bool is_vendor_library(std::string_view name) {
  return is_among(name, {"ascendcl", "acl_rt", "acl_op_compiler", "nnopbase", "cust_opapi",
                         "runtime", "ascendc_runtime", "tiling_api", "register", "platform",
                         "graph_base", "c_sec", "unified_dlog", "ascendalog"});
}

class Driver {
 public:
  explicit Driver(Words words) : words_(std::move(words)) {
    unit_.flags = flags_from_environment();
    for (; next_ < words_.size(); ++next_) read_word(words_[next_]);
  }

  void run() {
    if (sources_.empty() && !has_objects_)
      throw InputError("no input files; see aicsim-c++ --help");
    if (mode_ != Mode::Link && output_ && sources_.size() > 1)
      throw InputError("-o with -c or -E takes one source");
    for (const auto& [source, position] : sources_) {
      std::error_code absent;
      if (!std::filesystem::is_regular_file(source))
        throw InputError({source}, "there is no such file");
      if (output_ && std::filesystem::equivalent(source, *output_, absent))
        throw InputError({source}, "-o would replace this source");
    }
    for (const std::string& project : projects_) supply_aclnn_headers(project);
    for (const auto& [source, position] : sources_) link_words_[position] = build(source);
    if (mode_ != Mode::Link) return;
    link_words_.insert(link_words_.begin(), unit_.flags.begin(), unit_.flags.end());
    fmt::print(stderr, "{}", link_whole(output_.value_or("a.out")));
  }

 private:
  enum class Mode : uint8_t { Link, Compile, Translate, Check };

  // Of `-o FILE`, `-oFILE` or `--project=DIR`.
  std::optional<std::string> value_of(const std::string& word, const std::string& option) {
    if (!word.starts_with(option)) return std::nullopt;
    const bool is_long = option.starts_with("--");
    if (word != option && is_long && word[option.size()] != '=') return std::nullopt;
    if (word != option) return word.substr(option.size() + (is_long ? 1 : 0));
    if (next_ + 1 == words_.size()) throw InputError(option + " needs a value");
    return words_[++next_];
  }

  bool read_own_option(const std::string& word) {
    if (const auto output = value_of(word, "-o")) {
      output_ = output;
    } else if (const auto project = value_of(word, "--project")) {
      projects_.push_back(*project);
    } else if (const auto compiler = value_of(word, "--compiler")) {
      unit_.compiler = *compiler;
    } else if (const auto language = value_of(word, "-x")) {
      takes_any_extension_ = is_among(*language, {"c++", "asc", "cce"});
    } else if (const auto architecture = value_of(word, "--npu-arch")) {
      if (*architecture != "dav-2201")
        throw InputError(word + ": aicsim has the interface of dav-2201 only");
    } else if (is_among(word, {"-c", "-E", "-fsyntax-only"})) {
      mode_ = word == "-c" ? Mode::Compile : word == "-E" ? Mode::Translate : Mode::Check;
    } else if (is_among(word, {"-S", "-M", "-MM"})) {
      throw InputError(word + " is not supported; -c, -E, -fsyntax-only, -MD and -MMD are");
    } else if (word.starts_with("--cce-") || word.starts_with("--asc-")) {
      if (is_among(word, {"--cce-auto-sync=off", "--cce-auto-sync=false"})) unit_.auto_sync = false;
    } else {
      return false;
    }
    return true;
  }

  void read_word(const std::string& word) {
    if (read_own_option(word)) return;
    if (!word.starts_with('-')) {
      const bool is_source =
          has_source_extension(word) ||
          (takes_any_extension_ &&
           !is_among(std::filesystem::path(word).extension().string(), {".o", ".a", ".so"}));
      if (is_source) sources_.emplace_back(word, link_words_.size());
      has_objects_ = has_objects_ || !is_source;
      link_words_.push_back(word);
    } else if (const auto library = value_of(word, "-l")) {
      if (!is_vendor_library(*library)) link_words_.push_back("-l" + *library);
    } else if (const auto define = value_of(word, "-D")) {
      unit_.flags.push_back("-D" + *define);
    } else {
      const bool is_for_linker =
          word.starts_with("-L") || word.starts_with("-Wl,") || word.starts_with("-fuse-ld") ||
          is_among(word, {"-Xlinker", "-shared", "-rdynamic", "-pie", "-no-pie", "-s"});
      Words& list = is_for_linker            ? link_words_
                    : word.starts_with("-M") ? unit_.dependency_flags
                                             : unit_.flags;
      list.push_back(word);
      if (is_among(word, {"-I", "-U", "-L", "-include", "-isystem", "-iquote", "-idirafter", "-MF",
                          "-MT", "-MQ", "-Xlinker"}))
        list.push_back(value_of(word, word).value_or(""));
    }
  }

  void supply_aclnn_headers(const std::string& project) {
    for (const auto& op :
         load_project(std::filesystem::absolute(project).lexically_normal()).declared) {
      const auto header =
          cache_text(fmt::format("aclnn_{}.h", file_name_of(op->name())), aclnn_header(*op));
      unit_.flags.push_back("-I" + header.parent_path().string());
    }
  }

  // Half a program would look up to date to make.
  std::string link_whole(const std::filesystem::path& output) const {
    if (name_exists(output) && !std::filesystem::is_regular_file(output))
      return link(unit_.compiler, link_words_, output);
    const TemporaryFolder staging(std::filesystem::absolute(output).parent_path());
    std::string log = link(unit_.compiler, link_words_, staging.path() / output.filename());
    std::filesystem::rename(staging.path() / output.filename(), output);
    return log;
  }

  // Returns the object.
  std::string build(const std::string& source) const {
    Unit unit = unit_;
    unit.source = source;
    if (mode_ == Mode::Translate) {
      replace_file(output_.value_or("/dev/stdout"), translated_text(unit));
      return "";
    }
    std::filesystem::path target = unit.source.stem().string() + ".o";
    if (output_) target = *output_;
    Words& flags = unit.dependency_flags;
    const auto lacks = [&](std::string_view option) {
      return !flags.empty() && std::ranges::none_of(flags, [&](const std::string& flag) {
        return flag.starts_with(option);
      });
    };
    if (lacks("-MT") && lacks("-MQ")) flags.insert(flags.end(), {"-MQ", target});
    if (lacks("-MF"))
      flags.insert(flags.end(), {"-MF", std::filesystem::path(target).replace_extension(".d")});
    const Object object = compile(unit);
    fmt::print(stderr, "{}", object.warnings);
    if (mode_ == Mode::Compile) replace_file(target, read_bytes(object.file));
    return object.file;
  }

  Words words_;
  size_t next_ = 0;
  Mode mode_ = Mode::Link;
  Unit unit_;
  std::optional<std::string> output_;
  Words projects_;
  std::vector<std::pair<std::string, size_t>> sources_;  // and where each is among link_words_
  Words link_words_;
  bool has_objects_ = false;
  bool takes_any_extension_ = false;
};

}  // namespace

int run_driver(const std::vector<std::string>& words) {
  const auto has = [&](const char* word) { return std::ranges::count(words, word) > 0; };
  if (has("--help") || has("-h") || has("--version")) {
    fmt::print("{}", has("--version") ? "aicsim-c++ " AICSIM_VERSION "\n" : kDriverUsage);
    return 0;
  }
  survive_large_files();
  try {
    Driver(words).run();
    return 0;
  } catch (const CompileError& error) {
    fmt::print(stderr, "{}", error.log());
    return 1;
  } catch (const InputError& error) {
    const Place& place = error.place();
    fmt::print(stderr, "{}: error: {}\n", place.file.empty() ? "aicsim-c++" : place.to_string(),
               error.cause());
    return place.line > 0 ? 1 : 2;
  } catch (const std::filesystem::filesystem_error& error) {
    fmt::print(stderr, "aicsim-c++: error: {}\n", error.what());
    return 2;
  }
}

}  // namespace aicsim::host::ascend_c
