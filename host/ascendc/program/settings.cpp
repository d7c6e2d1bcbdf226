#include "host/ascendc/program/settings.h"

#include <fmt/format.h>

#include <cctype>
#include <cerrno>
#include <cstdlib>

#include "host/results/output_folder.h"
#include "host/results/write.h"

namespace aicsim::host::ascend_c {
namespace {

// Calls `take` with the variable, unless it is unset or empty.
void read_variable(const char* name, const std::function<void(const configs::YamlNode&)>& take) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') return;
  try {
    take(configs::YamlNode::scalar(text));
  } catch (const InputError& error) {
    throw InputError({name}, error.what());
  }
}

ProgramSettings read_settings() {
  ProgramSettings settings{.name = program_invocation_short_name};
  settings.chip = configs::load_chip(std::string(kDefaultChip));
  settings.folder = default_output_folder(Job{.name = settings.name});
  read_variable("AICSIM_CHIP",
                [&](const auto& node) { settings.chip = configs::load_chip(node.as_string()); });
  read_variable("AICSIM_OUT", [&](const auto& node) { settings.folder = node.as_string(); });
  read_variable("AICSIM_MAX_CYCLES",
                [&](const auto& node) { settings.max_cycles = node.as_integer(1); });
  read_variable("AICSIM_NO_TRACE", [&](const auto& node) { settings.trace = !node.as_bool(); });
  read_variable("AICSIM_QUIET", [&](const auto& node) { settings.quiet = node.as_bool(); });
  settings.soc_name = settings.chip.name;
  const size_t model = settings.soc_name.find_first_of("0123456789");
  for (size_t at = 0; at < settings.soc_name.size(); ++at) {
    if (at == 0 || at > model)
      settings.soc_name[at] =
          static_cast<char>(std::toupper(static_cast<unsigned char>(settings.soc_name[at])));
  }
  OutputFolder::check_writable(settings.folder);
  return settings;
}

}  // namespace

const ProgramSettings& program_settings() {
  // Never destroyed, since the results are written as the program ends.
  static const ProgramSettings* const kSettings = [] {
    try {
      return new ProgramSettings(read_settings());
    } catch (const InputError& error) {
      fmt::print(stderr, "aicsim: error: {}\n", error.what());
      std::exit(2);
    }
  }();
  return *kSettings;
}

}  // namespace aicsim::host::ascend_c
