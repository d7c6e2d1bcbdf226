// A run in short, for scripts and for people.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/results/analysis.h"
#include "traces/coverage.h"

namespace aicsim::host {

inline constexpr int kSummaryFormatVersion = 1;

// What the two timelines show.
struct Timelines {
  traces::Coverage trace;
  traces::Coverage report;
};

// The text of summary.json. Without `write_seconds` it has no host times, and so never varies.
std::string summary_json(const Run& run, const Analysis& analysis,
                         const std::optional<Timelines>& timelines,
                         std::optional<double> write_seconds);

// A screenful for a terminal.
std::string summary_text(const Run& run, const Analysis& analysis,
                         const std::optional<Timelines>& timelines);

// "Add of float16 [4, 1000] on ascend910b1"
std::string describe_run(const Run& run);

// A line for each finding and each output that does not match, in a compiler's manner.
std::vector<std::string> diagnostics(const Run& run);
std::vector<std::string> diagnostics(const std::vector<traces::Finding>& findings,
                                     const std::vector<RunOutput>& outputs);

// "race (error), flag (warning)"
std::string findings_text(const std::vector<traces::Finding>& findings, bool checkers);
// "1,024 cycles"
std::string plural(uint64_t count, std::string_view noun, std::string_view ending = "s");

// One row of summary_text(), wrapped under itself.
std::string summary_row(std::string_view label, const std::string& text);

// "ALGORITHM: buffers=2 cores=48"
std::string describe_tiling(const Plan& plan);

std::string_view severity_name(traces::Severity severity);

}  // namespace aicsim::host
