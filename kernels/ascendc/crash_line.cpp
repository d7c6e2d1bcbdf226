#include "kernels/ascendc/crash_line.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

#include "isa/support/input_error.h"
#include "isa/support/process.h"

namespace aicsim::ascendc {
namespace {

// Empty if the program cannot be run.
std::string output_of(const std::vector<std::string>& words) {
  try {
    return run_program(words, ErrorStream::Drop).output;
  } catch (const InputError&) {
    return {};
  }
}

bool is_users_file(const std::string& file) {
  return !file.starts_with("??") && file.find("/include/c++/") == std::string::npos &&
         !file.starts_with("/usr/include/") && file.find("ascendc/include/") == std::string::npos &&
         file.find("ascendc/api/") == std::string::npos;
}

// Null for the C and C++ libraries and for this one, which hold none of the user's code.
const link_map* users_module_at(uintptr_t address) {
  const auto module_at = [](const void* code) {
    Dl_info info{};
    void* module = nullptr;
    return dladdr1(code, &info, &module, RTLD_DL_LINKMAP) != 0 ? static_cast<link_map*>(module)
                                                               : nullptr;
  };
  const link_map* module = module_at(reinterpret_cast<const void*>(address));
  if (module == nullptr || module == module_at(reinterpret_cast<const void*>(&is_users_file))) {
    return nullptr;
  }
  const std::string_view name = module->l_name;
  return name.starts_with("/lib/") || name.starts_with("/usr/lib/") ? nullptr : module;
}

// The innermost of the user's lines that an address stands for. Its number is 0 if it has none.
std::optional<isa::SourceLine> users_line_at(const std::string& binary, uintptr_t offset) {
  std::istringstream lines(
      output_of({"addr2line", "-i", "-e", binary, fmt::format("{:#x}", offset)}));
  for (std::string text; std::getline(lines, text);) {
    const size_t colon = text.rfind(':');
    if (colon == std::string::npos) continue;
    const auto line = static_cast<int>(std::strtol(text.c_str() + colon + 1, nullptr, 10));
    text.resize(colon);
    if (is_users_file(text)) return isa::SourceLine{text, line};
  }
  return std::nullopt;
}

}  // namespace

std::optional<isa::SourceLine> users_line(std::span<const uintptr_t> frames) {
  for (const uintptr_t frame : frames) {
    const link_map* module = users_module_at(frame);
    if (module == nullptr) continue;
    const std::string binary =
        *module->l_name != '\0' ? module->l_name : fmt::format("/proc/{}/exe", getpid());
    // clang gives some instructions no line, and those just before them stand in.
    for (uintptr_t back = 0; back <= 32; back += 4) {
      std::optional<isa::SourceLine> line = users_line_at(binary, frame - module->l_addr - back);
      if (!line) break;
      if (line->line > 0) return line;
    }
  }
  return std::nullopt;
}

isa::SourceLine as_calls_name_it(isa::SourceLine line, std::span<const isa::Statement> calls) {
  struct stat wanted {};
  if (stat(line.file.c_str(), &wanted) != 0) return line;
  for (const isa::Statement& call : calls) {
    struct stat found {};
    if (stat(call.source.file.c_str(), &found) == 0 && found.st_dev == wanted.st_dev &&
        found.st_ino == wanted.st_ino) {
      return {call.source.file, line.line};
    }
  }
  return line;
}

}  // namespace aicsim::ascendc
