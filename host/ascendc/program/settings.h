// What the environment tells a program that aicsim-c++ built.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "configs/chip.h"

namespace aicsim::host::ascend_c {

struct ProgramSettings {
  std::string name;  // the program's
  configs::Chip chip;
  std::string soc_name;  // as the vendor writes it: "Ascend910B1"
  std::filesystem::path folder;
  std::optional<Cycle> max_cycles;  // of each launch
  bool trace = true;
  bool quiet = false;
};

// Read once. If one is bad, it says so and ends the program with status 2.
const ProgramSettings& program_settings();

}  // namespace aicsim::host::ascend_c
