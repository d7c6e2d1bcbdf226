#include "host/ascendc/compiler/module.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "host/ascendc/compiler/cache.h"
#include "host/installation.h"
#include "host/system/files.h"

namespace aicsim::host::ascend_c {
namespace {

constexpr std::string_view kExportedKernel = "aicsim_exported";

}  // namespace

const void* Module::find(const std::string& symbol) const { return dlsym(handle, symbol.c_str()); }

const abi::Entry& Module::kernel() const {
  return *static_cast<const abi::Entry*>(find(entry_symbol(kExportedKernel, Pass::Only)));
}

const abi::Entry* Module::cube_kernel() const {
  return static_cast<const abi::Entry*>(find(entry_symbol(kExportedKernel, Pass::Cube)));
}

Module load_module(const std::vector<Unit>& units, const Words& link_flags) {
  Module module;
  // A call that aicsim lacks is then named by the linker, not missed until it is made.
  Words words{"-shared", "-Wl,-z,defs", "-Wl,-Bsymbolic"};
  for (const Unit& unit : units) {
    const Object object = compile(unit);
    words.push_back(object.file);
    for (const std::filesystem::path& source : object.sources) {
      if (std::ranges::count(module.sources, source) == 0) module.sources.push_back(source);
    }
  }
  words.insert(words.end(), link_flags.begin(), link_flags.end());
  module.file = cache_folder() / (digest({digest(words), installation().library}) + ".so");
  if (!is_cached(module.file)) {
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
