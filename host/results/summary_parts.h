// What an operator's summary.json and a network's have in common.
#pragma once

#include "host/results/json.h"
#include "host/runs/run.h"

namespace aicsim::host {

Json memory_json(const Totals& totals, const configs::Chip& chip);
Json comparison_json(const Comparison& comparison, const JobOutput& output);
Json findings_json(const std::vector<traces::Finding>& all);
Json outputs_json(const Job& job, bool has_files);
Json wall_json(const WallSeconds& wall, double write_seconds);

}  // namespace aicsim::host
