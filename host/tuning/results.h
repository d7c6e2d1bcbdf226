// A tuning's output folder. docs/tuning.md describes the files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/results/write.h"
#include "host/tuning/tuner.h"

namespace aicsim::host {

// These throw InputError. The first finds before a long search what would stop the second.
void check_tuning_folder(const Tuning& tuning, const std::filesystem::path& folder);
Written write_tuning(const Tuning& tuning, const std::filesystem::path& folder);
// With this as report.html, or with none if it is empty.
Written write_tuning(const Tuning& tuning, const std::filesystem::path& folder,
                     std::string_view page);

// A job that runs the case's winner from any folder.
std::string best_job_text(const TunedCase& tuned);
// The text of tuning.json.
std::string tuning_json(const Tuning& tuning);
// The text of report.html, for which the winners and the defaults are simulated again.
std::string tuning_page(const Tuning& tuning);

// "BatchNorm on ascend910b1, x=[8, 64]"
std::string describe_case(const TunedCase& tuned);
// A screenful for a terminal.
std::string tuning_text(const Tuning& tuning);
// A line for each wrong or lost candidate, and each case without a winner.
std::vector<std::string> tuning_diagnostics(const Tuning& tuning);

}  // namespace aicsim::host
