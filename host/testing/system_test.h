#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "host/testing/cases.h"
#include "host/testing/results.h"

namespace aicsim::host::test_runner {

struct SystemTestOptions {
  std::filesystem::path output;
  std::string chip{kDefaultChip};  // a name, or an absolute path
  uint64_t seed = 0;
  std::optional<Thresholds> thresholds;  // in place of the cases' own
  std::optional<Cycle> max_cycles;
  bool trace = true;
};

// Runs a case through the operator that lookup finds, and leaves its job and results in `folder`,
// which is relative to the output folder. Whatever is wrong with the case is in the result.
CaseResult run_system_test(const SystemCase& test, const SystemTestOptions& options,
                           const std::filesystem::path& folder);

}  // namespace aicsim::host::test_runner
