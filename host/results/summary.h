// A run in short, for scripts and for people.
#pragma once

#include <string>
#include <vector>

#include "host/runs/run.h"

namespace aicsim::host {

inline constexpr int kSummaryFormatVersion = 1;

// The text of summary.json.
std::string summary_json(const Run& run, double write_seconds);

// A dozen lines for a terminal.
std::string summary_text(const Run& run);

// A line for each finding and each output that does not match, in a compiler's manner.
std::vector<std::string> diagnostics(const Run& run);

// One row of summary_text(), wrapped under itself.
std::string summary_row(std::string_view label, const std::string& text);

// "ALGORITHM: buffers=2 cores=48"
std::string describe_tiling(const Plan& plan);

std::string_view severity_name(traces::Severity severity);

}  // namespace aicsim::host
