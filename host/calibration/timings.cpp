#include "host/calibration/timings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "configs/csv.h"
#include "configs/text_file.h"
#include "host/runs/run.h"
#include "isa/support/names.h"

namespace aicsim::host {
namespace {

using configs::CsvRow;
using configs::CsvTable;

constexpr std::array<std::string_view, 5> kNoTime{"", "-", "na", "n/a", "#n/a"};

double read_time(const CsvTable& table, const CsvRow& row, size_t column) {
  const std::string_view name = kTimeColumns[column].name;
  const std::string cell = table.cell(row, name);
  const bool is_needed = column == kTaskColumn;
  const bool is_missing = std::ranges::count(kNoTime, to_lower(cell)) > 0;
  if (!is_needed && is_missing) return 0;
  const double time = table.number(row, name).value_or(-1);
  if (std::isfinite(time) && (time > 0 || (time == 0 && !is_needed))) return time;
  throw InputError(row.place,
                   fmt::format("{}: expected microseconds, more than 0, not '{}'", name, cell));
}

Timing read_timing(const CsvTable& table, const CsvRow& row, const std::filesystem::path& folder,
                   const JobOptions& options) {
  Timing timing{.name = table.cell(row, "name"), .place = row.place};
  for (size_t i = 0; i < kTimeColumns.size(); ++i) timing.measured[i] = read_time(table, row, i);
  const std::string job = table.cell(row, "job");
  if (job.empty()) throw InputError(row.place, "job: expected the path of a job file");
  try {
    timing.job = load_job(configs::typed_path(folder, job), options);
  } catch (const InputError& error) {
    if (error.place().line > 0) throw;
    throw InputError(row.place, error.what());
  }
  if (timing.name.empty()) timing.name = timing.job.name;
  return timing;
}

int cores_with(Pipe pipe, const sim::LaunchResult& launch, const configs::Chip& chip) {
  int count = 0;
  int first = 0;
  for (const configs::CoreKind& kind : chip.core_kinds) {
    for (const traces::CoreCounters& core : launch.counters.cores) {
      if (kind.has(pipe) && core.core >= first && core.core < first + kind.count) ++count;
    }
    first += kind.count;
  }
  return count;
}

}  // namespace

std::vector<Timing> load_timings(const std::filesystem::path& file, const JobOptions& options) {
  const CsvTable table(file, {"job", "task_us"});
  if (table.rows().empty()) {
    throw InputError({file.string()}, "expected the header 'job,task_us' and a row for each job");
  }
  std::vector<Timing> timings;
  for (const CsvRow& row : table.rows()) {
    timings.push_back(read_timing(table, row, file.parent_path(), options));
  }
  return timings;
}

Times simulate_times(const Timing& timing, const configs::Chip& chip) {
  Job job = timing.job;
  job.chip = chip;
  const Run run = run_job(std::move(job), {.timing_only = true, .trace = false, .checkers = false});
  for (const traces::Finding& finding : run.findings) {
    if (finding.severity != traces::Severity::Error) continue;
    throw InputError(timing.place, fmt::format("{} has no time to compare, as it fails: {}",
                                               timing.name, finding.message));
  }
  Times times{run.microseconds()};
  for (size_t column = kTaskColumn + 1; column < times.size(); ++column) {
    const Pipe pipe = kTimeColumns[column].pipe;
    for (const sim::LaunchResult& launch : run.launches) {
      Cycle active = 0;
      for (const auto& core : launch.counters.cores) {
        active += core.pipes[index_of(pipe)].active_cycles();
      }
      times[column] += chip.to_microseconds(active) / std::max(cores_with(pipe, launch, chip), 1);
    }
  }
  return times;
}

}  // namespace aicsim::host
