// What an operator's summary.json and a network's have in common.
#pragma once

#include "host/results/json.h"
#include "host/runs/run.h"

namespace aicsim::host {

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json pipe_totals_json(const Totals& totals);
// By name, of the outputs that were compared.
Json comparisons_json(const Job& job, const std::vector<RunOutput>& outputs);
Json memory_json(const Totals& totals, const configs::Chip& chip);
Json comparison_json(const Comparison& comparison, const JobOutput& output);
Json findings_json(const std::vector<traces::Finding>& all);
Json outputs_json(const Job& job, bool has_files);
Json wall_json(const WallSeconds& wall, double write_seconds);

}  // namespace aicsim::host
