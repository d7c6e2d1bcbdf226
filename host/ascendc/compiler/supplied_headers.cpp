#include "host/ascendc/compiler/supplied_headers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/ascendc/compiler/cache.h"
#include "host/ascendc/compiler/dialect.h"

namespace aicsim::host::ascend_c {
namespace {

constexpr std::string_view kSuppliedFolder = "headers";

// For ACLRT_LAUNCH_KERNEL. It is the same for any kernel but for the name.
std::string launch_header(const std::string& kernel) {
  return fmt::format(R"(#include "acl/acl.h"
#ifndef ACLRT_LAUNCH_KERNEL
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#endif
extern "C" const ::aicsim::abi::Entry {0};
template <typename... A>
uint32_t aclrtlaunch_{1}(::aicsim::abi::Blocks blocks, aclrtStream stream, A... arguments) {{
  return ::aicsim::abi::launch_by_name({0}, blocks, stream, arguments...);
}}
)",
                     entry_symbol(kernel, Pass::Only), kernel);
}

// The toolkit has a header for each family of calls, and aicsim a few that hold them all.
std::string forwarding_header(const std::string& name) {
  constexpr std::array kPrefixes{"kernel_operator_", "kernel_struct_", "basic_api/",
                                 "adv_api/",         "lib/",           "utils/debug/",
                                 "utils/std/",       "impl/dav_c220/"};
  if (std::ranges::none_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); }))
    return "";
  if (name.ends_with("tiling.h")) return "#include <tiling/tiling_api.h>\n";
  const bool is_matmul = name.find("matmul") != std::string::npos;
  return is_matmul ? "#include <lib/matmul_intf.h>\n" : "#include <kernel_operator.h>\n";
}

}  // namespace

std::filesystem::path supplied_headers() { return cache_folder() / kSuppliedFolder; }

bool supply_missing_header(const std::string& log) {
  constexpr std::string_view kError = "fatal error: ";
  constexpr std::string_view kLaunch = "aclrtlaunch_";
  const size_t error = log.find(kError);
  if (error == std::string::npos) return false;
  const size_t first = log.find_first_not_of('\'', error + kError.size());
  const std::string name = log.substr(first, log.find_first_of(":'", first) - first);
  std::string stem = name.substr(0, name.find('.'));
  std::erase(stem, '/');
  if (!is_identifier(stem) || name.substr(std::min(name.find('.'), name.size())) != ".h")
    return false;
  const std::string text = name.starts_with(kLaunch) ? launch_header(stem.substr(kLaunch.size()))
                                                     : forwarding_header(name);
  if (text.empty() || text.find("<" + name + ">") != std::string::npos) return false;
  cache_text(name, "#pragma once\n" + text, std::string(kSuppliedFolder));
  return true;
}

}  // namespace aicsim::host::ascend_c
