#pragma once

#include <iosfwd>
#include <string>

#include "host/results/analysis.h"
#include "traces/coverage.h"

namespace aicsim::host {

inline constexpr std::string_view kReportFile = "report.html";

// `summary` is the text of summary.json.
void write_report_page(const Run& run, const Analysis& analysis, const traces::Coverage& coverage,
                       std::string summary, std::ostream& out, const std::string& title = {});

}  // namespace aicsim::host
