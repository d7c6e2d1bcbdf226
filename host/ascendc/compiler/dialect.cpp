#include "host/ascendc/compiler/dialect.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "host/ascendc/compiler/declarations.h"
#include "isa/support/names.h"

namespace aicsim::host::ascend_c {
namespace {

// What GET_TILING_DATA names as its type, until the struct is known.
constexpr std::string_view kTilingMarker = "__aicsim_tiling__";

using Names = std::set<std::string_view>;

constexpr std::array<std::string_view, 4> kQualifiers{"__global__", "__vector__", "__cube__",
                                                      "__kfc_workspace__"};
constexpr std::array<std::string_view, 5> kCallMarkers{
    "__mix__", "KERNEL_TASK_TYPE_DEFAULT", "KERNEL_TASK_TYPE", "REGISTER_TILING_DEFAULT",
    "REGISTER_TILING_FOR_TILINGKEY"};

bool has_any(const Names& names, std::initializer_list<std::string_view> wanted) {
  return std::ranges::any_of(wanted, [&](std::string_view name) { return names.contains(name); });
}

// These give the name of an abi::Cores.

std::string_view infer_cores(const Names& names, bool is_cube_only) {
  const bool has_server = names.contains("Matmul") && names.contains("MatmulType") && !is_cube_only;
  const bool uses_cube = names.contains("MatmulType") || has_any(names, {"Mmad", "mad", "Fixpipe"});
  const bool uses_vector = has_any(names, {"VECIN", "VECOUT", "VECCALC", "UB", "CrossCoreSetFlag",
                                           "CrossCoreWaitFlag", "ffts_cross_core_sync"});
  if (has_server || (uses_cube && uses_vector)) return "CubeAndTwoVectors";
  return uses_cube ? "Cube" : "Vector";
}

std::string_view read_task_type(const Tokens& tokens, size_t at) {
  static const std::map<std::string, std::string_view> kTypes{
      {"KERNEL_TYPE_AIV_ONLY", "Vector"},
      {"KERNEL_TYPE_MIX_AIV_1_0", "Vector"},
      {"KERNEL_TYPE_AIC_ONLY", "Cube"},
      {"KERNEL_TYPE_MIX_AIC_1_0", "Cube"},
      {"KERNEL_TYPE_MIX_AIC_1_1", "CubeAndVector"},
      {"KERNEL_TYPE_MIX_AIC_1_2", "CubeAndTwoVectors"},
      {"KERNEL_TYPE_AICORE", "Unstated"},
      {"KERNEL_TYPE_VECTORCORE", "Vector"},
      {"KERNEL_TYPE_MIX_AICORE", "Unstated"},
      {"KERNEL_TYPE_MIX_VECTOR_CORE", "Vector"}};
  const std::string name(tokens[at]);
  if (kTypes.contains(name)) return kTypes.at(name);
  std::vector<std::string> known;
  known.reserve(kTypes.size());
  for (const auto& [type, cores] : kTypes) known.push_back(type);
  throw InputError(tokens.place(at),
                   fmt::format("unknown kernel type '{}'; {}", name, suggest(name, known)));
}

std::string_view read_mix(const Tokens& tokens, size_t at) {
  const std::string ratio = fmt::format("{}:{}", tokens[at + 2], tokens[at + 4]);
  if (ratio == "1:0") return "Cube";
  if (ratio == "0:1") return "Vector";
  if (ratio == "1:1") return "CubeAndVector";
  if (ratio == "1:2") return "CubeAndTwoVectors";
  throw InputError(tokens.place(at), "__mix__ takes (1, 0), (0, 1), (1, 1) or (1, 2)");
}

class Translator {
 public:
  Translator(Tokens& tokens, const DialectOptions& options)
      : tokens_(tokens), options_(options), declarations_(find_declarations(tokens)) {}

  Translation translate() {
    result_.pass = options_.pass;
    for (size_t at = 0; at < tokens_.size(); ++at) {
      if (tokens_[at] == "REGISTER_TILING_DEFAULT" && tokens_[at + 1] == "(")
        result_.tiling_struct = tokens_.spell(at + 2, close_of(at + 1));
    }
    for (const Declaration& declaration : declarations_) {
      if (options_.drops_launchers && has_launch(declaration)) {
        tokens_.erase(declaration.first, declaration.end);
        continue;
      }
      const size_t open = find_parameters(tokens_, declaration);
      if (open != declaration.end && tokens_.find("__global__", declaration.first, open) != open)
        rewrite_kernel(declaration, open);
      for (size_t at = declaration.first; at < declaration.end; ++at) rewrite_token(at);
    }
    result_.text = tokens_.edited();
    return std::move(result_);
  }

 private:
  struct Parameters {
    std::string names;
    std::string declarations;  // without their defaults
    int workspace = -1;
  };

  size_t close_of(size_t open) const {
    const size_t close = tokens_.partner(open);
    if (close == Tokens::kNone)
      throw InputError(tokens_.place(open), "this bracket has no partner");
    return close;
  }

  bool is_triple(size_t at, std::string_view bracket) const {
    return tokens_[at] == bracket && tokens_[at + 1] == bracket && tokens_[at + 2] == bracket;
  }

  bool opens_launch(size_t at) const { return is_triple(at, "<") && tokens_[at - 1] != "operator"; }

  bool has_launch(const Declaration& declaration) const {
    for (size_t at = declaration.first; at < declaration.end; ++at) {
      if (opens_launch(at)) return true;
    }
    return false;
  }

  void rewrite_token(size_t at) {
    const std::string_view text = tokens_[at];
    if (std::ranges::count(kQualifiers, text) > 0) {
      tokens_.erase(at, at + 1);
    } else if (std::ranges::count(kCallMarkers, text) > 0 && tokens_[at + 1] == "(") {
      tokens_.erase(at, close_of(at + 1) + 1);
    } else if (text == kTilingMarker) {
      if (result_.tiling_struct.empty()) result_.tiling_struct = options_.tiling_struct;
      if (result_.tiling_struct.empty()) {
        throw InputError(tokens_.place(at),
                         "GET_TILING_DATA has no struct to read: the source registers none, and "
                         "there is no tiling_data in the job or REGISTER_TILING_DATA_CLASS in a "
                         "project's op_host");
      }
      tokens_.insert_before(at, result_.tiling_struct);
      tokens_.erase(at, at + 1);
    } else if (text == "[" && tokens_.is_name(tokens_.partner(at) + 1)) {
      // What some headers define __aicore__ as.
      const size_t close = tokens_.partner(at);
      if (tokens_[close - 1] == "aicore") tokens_.erase(at, close + 1);
    } else if (opens_launch(at)) {
      rewrite_launch(at);
    }
  }

  size_t start_of_callee(size_t end) const {
    if (tokens_[end - 1] == ")") return close_of(end - 1);
    for (size_t at = end;; --at) {
      if (tokens_[at - 1] == ">") at = close_of(at - 1);
      const std::string_view name = tokens_[at - 1];
      if (!tokens_.is_name(at - 1) || name == "return" || name == "else" || name == "do") {
        if (at == end) throw InputError(tokens_.place(end), "<<< must follow a kernel's name");
        return at;
      }
      if (tokens_[--at - 1] != "::") return at;
    }
  }

  void rewrite_launch(size_t open) {
    size_t close = open + 3;
    while (!is_triple(close, ">") || tokens_[close + 3] != "(") {
      if (close >= tokens_.size() || tokens_[close] == ";")
        throw InputError(tokens_.place(open), "expected kernel<<<blocks, nullptr, stream>>>(...)");
      close = tokens_[close] == "(" ? close_of(close) : close + 1;
    }
    const size_t first = start_of_callee(open);
    const Place place = tokens_.place(first);
    // As AICSIM_CALLS does.
    tokens_.insert_before(
        first,
        fmt::format("::aicsim::abi::launcher([=](auto&&... aicsim_values) -> "
                    "decltype({0}(aicsim_values...)) {{ {0}(aicsim_values...); }}, {1}, {2}, ",
                    tokens_.spell(first, open), quote(place.file), place.line));
    tokens_.erase(first, open + 3);
    tokens_.erase(close, close + 3);
    tokens_.insert_before(close + 3, ")");
  }

  Parameters read_parameters(size_t open) const {
    Parameters parameters;
    const std::vector<size_t> bounds = tokens_.split(open);
    const int count = static_cast<int>(bounds.size()) - 1;
    if (options_.has_workspace) parameters.workspace = count - (options_.has_tiling ? 2 : 1);
    for (int i = 0; i < count; ++i) {
      const size_t first = bounds[i] + 1;
      const size_t end = tokens_.find("=", first, bounds[i + 1]);
      const size_t mark = tokens_.find("__kfc_workspace__", first, end);
      parameters.declarations +=
          (i == 0 ? "" : ", ") + tokens_.spell(first, mark) + " " + tokens_.spell(mark + 1, end);
      if (mark != end) parameters.workspace = i;
      if (end - first > 1 && tokens_.is_name(end - 1)) parameters.names += tokens_[end - 1];
      parameters.names += ',';
    }
    return parameters;
  }

  // The statements that abi::Site's `stated` and `keyed` come from.
  std::string_view read_stated_cores(size_t first, size_t end, std::string& keyed) const {
    std::string_view stated = "Unstated";
    for (size_t at = first; at < end; ++at) {
      const std::string_view word = tokens_[at];
      if (word == "__vector__") stated = "Vector";
      if (word == "__cube__") stated = "Cube";
      if (tokens_[at + 1] != "(") continue;
      if (word == "__mix__") stated = read_mix(tokens_, at);
      if (word == "KERNEL_TASK_TYPE_DEFAULT")
        stated = read_task_type(tokens_, close_of(at + 1) - 1);
      if (word != "KERNEL_TASK_TYPE") continue;
      const size_t close = close_of(at + 1);
      keyed += fmt::format("{{{}, ::aicsim::abi::Cores::{}}}, ",
                           tokens_.spell(at + 2, tokens_.find(",", at + 2, close)),
                           read_task_type(tokens_, close - 1));
    }
    return stated;
  }

  // A kernel called `exp` would clash with the C library's, or replace it. As C++ it overloads it.
  void avoid_clash(const Declaration& declaration, size_t open, const std::string& name) {
    if (dlsym(RTLD_DEFAULT, name.c_str()) == nullptr) return;
    const size_t linkage = tokens_.find("extern", declaration.first, open);
    if (tokens_[linkage + 1] == "\"C\"") tokens_.erase(linkage, linkage + 2);
    if (tokens_.find("static", declaration.first, open) == open)
      tokens_.insert_before(declaration.first, "extern \"C++\" ");
  }

  DefinedKernel describe(const Declaration& declaration, size_t open) const {
    const size_t name = tokens_[open - 1] == ">" ? close_of(open - 1) - 1 : open - 1;
    DefinedKernel kernel{std::string(tokens_[name]), declaration.scope};
    const size_t head = tokens_.find("template", declaration.first, open);
    kernel.is_template = head != open;
    if (!kernel.is_template) return kernel;
    const std::vector<size_t> bounds = tokens_.split(head + 1);
    for (size_t i = 0; i + 1 < bounds.size(); ++i) {
      const std::string_view kind = tokens_[bounds[i] + 1];
      kernel.takes_type.push_back(kind == "typename" || kind == "class");
    }
    return kernel;
  }

  void rewrite_kernel(const Declaration& declaration, size_t open) {
    result_.has_device_code = true;
    const DefinedKernel kernel = describe(declaration, open);
    if (!kernel.is_template) avoid_clash(declaration, open, kernel.name);
    const size_t body = tokens_.find("{", close_of(open) + 1, declaration.end);
    if (body == declaration.end) return;
    const size_t last = close_of(body);

    const bool is_first =
        std::ranges::count(result_.kernels, kernel.name, &DefinedKernel::name) == 0;
    const bool has_entry = is_first && !kernel.is_template;
    if (is_first) result_.kernels.push_back(kernel);
    const Parameters parameters = read_parameters(open);
    std::string keyed;
    const std::string_view stated = read_stated_cores(declaration.first, last, keyed);
    const std::string_view inferred =
        infer_cores(names_reached(tokens_, declarations_, declaration), options_.is_cube_only);
    std::string cube_build = "nullptr";
    if (has_entry && options_.pass == Pass::Vector) {
      const std::string symbol = entry_symbol(kernel.name, Pass::Cube);
      tokens_.insert_before(declaration.first,
                            fmt::format("extern \"C\" const ::aicsim::abi::Entry {}; ", symbol));
      cube_build = "&" + symbol;
    }
    const Place place = tokens_.place(open);
    tokens_.insert_after(
        body, fmt::format("{{ static const ::aicsim::abi::KeyedCores aicsim_keyed[] = {{{}{{}}}}; "
                          "static const ::aicsim::abi::Site aicsim_site = {{{}, {}, {}, {}, "
                          "::aicsim::abi::Cores::{}, ::aicsim::abi::Cores::{}, aicsim_keyed, "
                          "sizeof aicsim_keyed / sizeof *aicsim_keyed - 1, {}, {}, {}, {}}}; "
                          "if (::aicsim::abi::is_only_asked_for(aicsim_site)) return; }}",
                          keyed, quote(kernel.name), quote(place.file), place.line,
                          quote(parameters.names), stated, inferred, parameters.workspace,
                          options_.auto_sync, options_.pass == Pass::Vector, cube_build));
    if (!has_entry) return;
    tokens_.insert_after(last,
                         fmt::format(" using aicsim_type_of_{0} = void (*)({1}); extern \"C\" "
                                     "__attribute__((weak)) const ::aicsim::abi::Entry {2} = "
                                     "::aicsim::abi::EntryOf<aicsim_type_of_{0}, &{3}{0}>::kEntry;",
                                     kernel.name, parameters.declarations,
                                     entry_symbol(kernel.name, options_.pass), kernel.scope));
  }

  Tokens& tokens_;
  const DialectOptions& options_;
  std::vector<Declaration> declarations_;
  Translation result_;
};

}  // namespace

std::vector<std::string> marker_flags() {
  std::vector<std::string> flags{
      fmt::format("-DGET_TILING_DATA(name,pointer)=GET_TILING_DATA_WITH_STRUCT({},name,pointer)",
                  kTilingMarker)};
  flags.reserve(1 + kQualifiers.size() + kCallMarkers.size());
  for (const std::string_view word : kQualifiers) flags.push_back(fmt::format("-D{0}={0}", word));
  for (const std::string_view word : kCallMarkers) flags.push_back(fmt::format("-D{0}={0}", word));
  return flags;
}

Translation translate(Tokens& tokens, const DialectOptions& options) {
  return Translator(tokens, options).translate();
}

std::string entry_symbol(std::string_view kernel, Pass pass) {
  return fmt::format("ascend_c_{}_{}", pass == Pass::Cube ? "cube" : "kernel", kernel);
}

std::string entry_type(const DefinedKernel& kernel) {
  return fmt::format("{}aicsim_type_of_{}", kernel.scope, kernel.name);
}

}  // namespace aicsim::host::ascend_c
