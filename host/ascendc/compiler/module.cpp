#include "host/ascendc/compiler/module.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "host/ascendc/compiler/cache.h"
#include "host/installation.h"
#include "host/system/files.h"

namespace aicsim::host::ascend_c {
namespace {

constexpr std::string_view kExportedKernel = "aicsim_exported";

// Each name that the object defines for good, unlike an inline function, and its FILE:LINE if
// asked.
std::map<std::string, std::string> strong_definitions(const std::string& object, bool with_lines) {
  Words command{"nm", "--demangle", "--extern-only", "--defined-only", object};
  if (with_lines) command.emplace_back("--line-numbers");
  std::istringstream rows(run_tool(command));
  std::map<std::string, std::string> found;
  for (std::string address, kind, rest;
       rows >> address >> kind >> std::ws && std::getline(rows, rest);) {
    if (kind != "T" && kind != "D" && kind != "B" && kind != "R") continue;
    const size_t tab = std::min(rest.find('\t'), rest.size());
    found[rest.substr(0, tab)] =
        std::filesystem::path(rest.substr(std::min(tab + 1, rest.size()))).lexically_normal();
  }
  return found;
}

// The vendor's build makes several libraries of a project's host code, so a header may define a
// function in each. Two definitions from different lines are a mistake, as only one would run.
void refuse_rival_definitions(const Words& objects, const std::vector<Unit>& units) {
  std::map<std::string, size_t> first_definer;
  std::map<size_t, std::map<std::string, std::string>> lines;
  const auto line_of = [&](size_t unit, const std::string& name) {
    if (!lines.contains(unit)) lines[unit] = strong_definitions(objects[unit], true);
    return lines[unit][name];
  };
  for (size_t unit = 0; unit < objects.size(); ++unit) {
    for (const auto& [name, unasked] : strong_definitions(objects[unit], false)) {
      const size_t first = first_definer.try_emplace(name, unit).first->second;
      if (first == unit || line_of(first, name) == line_of(unit, name)) continue;
      throw InputError({units[unit].source},
                       fmt::format("{} is defined both at {} and at {}: make them static, or "
                                   "rename one",
                                   name, line_of(first, name), line_of(unit, name)));
    }
  }
}

}  // namespace

const void* Module::find(const std::string& symbol) const { return dlsym(handle, symbol.c_str()); }

const abi::Entry& Module::kernel() const {
  return *static_cast<const abi::Entry*>(find(entry_symbol(kExportedKernel, Pass::Only)));
}

const abi::Entry* Module::cube_kernel() const {
  return static_cast<const abi::Entry*>(find(entry_symbol(kExportedKernel, Pass::Cube)));
}

Module load_module(const std::vector<Unit>& units) {
  Module module;
  // A call that aicsim lacks is then named by the linker, not missed until it is made.
  Words words{"-shared", "-Wl,-z,defs", "-Wl,-Bsymbolic"};
  Words objects;
  for (const Unit& unit : units) {
    const Object object = compile(unit);
    objects.push_back(object.file);
    for (const std::filesystem::path& source : object.sources) {
      if (std::ranges::count(module.sources, source) == 0) module.sources.push_back(source);
    }
  }
  words.insert(words.end(), objects.begin(), objects.end());
  if (units.size() > 1) words.emplace_back("-Wl,--allow-multiple-definition");
  module.file = cache_folder() / (digest({digest(words), installation().library}) + ".so");
  if (!is_cached(module.file)) {
    if (units.size() > 1) refuse_rival_definitions(objects, units);
    const TemporaryFolder scratch(cache_folder() / "scratch");
    link("", words, scratch.path() / "module.so");
    std::filesystem::rename(scratch.path() / "module.so", module.file);
  }
  module.handle = dlopen(module.file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (module.handle != nullptr) return module;
  const std::string cause = dlerror();
  std::filesystem::remove(module.file);
  throw InputError({units.front().source},
                   fmt::format("its compiled code would not load, and is now dropped from the "
                               "cache: {}",
                               cause));
}

Unit kernel_unit(const std::filesystem::path& source, const Words& flags, std::string prelude) {
  Unit unit{.source = source,
            .flags = {"-O1", "-DAICSIM_TYPE_NUMBERS"},
            .prelude = std::move(prelude),
            .drops_launchers = true};
  for (const Words& more : {flags, flags_from_environment()})
    unit.flags.insert(unit.flags.end(), more.begin(), more.end());
  return unit;
}

std::string export_kernel(const Translation& translation, const DefinedKernel& kernel,
                          const std::string& template_arguments) {
  const std::string address = fmt::format("&{}{}{}", kernel.scope, kernel.name, template_arguments);
  return fmt::format(
      "constexpr {} aicsim_kernel = {}; using aicsim_kernel_type = "
      "std::remove_const_t<decltype(aicsim_kernel)>; extern \"C\" const ::aicsim::abi::Entry {} = "
      "::aicsim::abi::EntryOf<aicsim_kernel_type, aicsim_kernel>::kEntry;\n",
      kernel.is_template ? "auto" : entry_type(kernel), address,
      entry_symbol(kExportedKernel, translation.pass));
}

std::string line_marker(const Place& place) {
  return fmt::format("\n# {} {}\n", std::max(place.line, 1), quote(place.file));
}

}  // namespace aicsim::host::ascend_c
