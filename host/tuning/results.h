// A tuning's output folder. docs/tuning.md describes the files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/results/write.h"
#include "host/tuning/tuner.h"

namespace aicsim::host {

// Throws InputError.
Written write_tuning(const Tuning& tuning, const std::filesystem::path& folder, bool report = true);

// A job that runs the case's winner from any folder.
std::string best_job_text(const TunedCase& tuned);
// The text of tuning.json.
std::string tuning_json(const Tuning& tuning);
// A screenful for a terminal.
std::string tuning_text(const Tuning& tuning);
// A line for each wrong or lost candidate, and each case without a winner.
std::vector<std::string> tuning_diagnostics(const Tuning& tuning);

}  // namespace aicsim::host
