#include "host/calibration/timings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "configs/text_file.h"
#include "host/runs/run.h"
#include "isa/support/names.h"

namespace aicsim::host {
namespace {

struct CsvRow {
  Place place;
  std::vector<std::string> cells;
};

std::string without_margins(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(" \t") + 1 - first));
}

// Takes one row off the front of `text`.
std::vector<std::string> take_csv_row(std::string_view& text, char separator, Place& place) {
  const Place start = place;
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  while (!text.empty()) {
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter == '\n') ++place.line;
    if (letter == '\n' && !is_quoted) break;
    if (letter == '"' && is_quoted && text.starts_with('"')) {
      cells.back() += letter;
      text.remove_prefix(1);
    } else if (letter == '"' && (is_quoted || without_margins(cells.back()).empty())) {
      is_quoted = !is_quoted;
    } else if (letter == separator && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  if (is_quoted) throw InputError(start, "a quotation mark is never closed");
  for (std::string& cell : cells) cell = without_margins(cell);
  return cells;
}

// The header shows whether commas, semicolons or tabs part the cells.
std::vector<CsvRow> read_csv_rows(const std::filesystem::path& file) {
  const std::string content = configs::read_text_file(file) + '\n';
  std::vector<CsvRow> rows;
  char separator = ',';
  Place place{file.string(), 1};
  for (std::string_view text = content; !text.empty();) {
    if (text.starts_with('#')) {
      text.remove_prefix(text.find('\n') + 1);
      ++place.line;
      continue;
    }
    if (rows.empty()) separator = text[text.find_first_of(",;\t\n")];
    CsvRow row{place};
    row.cells = take_csv_row(text, separator, place);
    if (!std::ranges::all_of(row.cells, &std::string::empty)) rows.push_back(std::move(row));
  }
  return rows;
}

std::string cell_under(const CsvRow& header, const CsvRow& row, std::string_view column) {
  for (size_t i = 0; i < std::min(header.cells.size(), row.cells.size()); ++i) {
    if (equal_ignoring_case(header.cells[i], column)) return row.cells[i];
  }
  return "";
}

double read_time(const CsvRow& header, const CsvRow& row, size_t column) {
  const std::string_view name = kTimeColumns[column].name;
  const std::string cell = cell_under(header, row, name);
  const bool is_needed = column == kTaskColumn;
  if (!is_needed && (cell.empty() || cell == "NA" || cell == "N/A")) return 0;
  const double time = configs::parse_real(cell).value_or(-1);
  if (std::isfinite(time) && (time > 0 || (time == 0 && !is_needed))) return time;
  throw InputError(row.place,
                   fmt::format("{}: expected microseconds, more than 0, not '{}'", name, cell));
}

Timing read_timing(const CsvRow& header, const CsvRow& row, const std::filesystem::path& folder,
                   const JobOptions& options) {
  if (row.cells.size() > header.cells.size()) {
    throw InputError(row.place, fmt::format("the row has {} cells, but the header has {}",
                                            row.cells.size(), header.cells.size()));
  }
  Timing timing{.name = cell_under(header, row, "name"), .place = row.place};
  for (size_t i = 0; i < kTimeColumns.size(); ++i) timing.measured[i] = read_time(header, row, i);
  const std::string job = cell_under(header, row, "job");
  if (job.empty()) throw InputError(row.place, "job: expected the path of a job file");
  try {
    timing.job = load_job(folder / job, options);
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
  const std::vector<CsvRow> rows = read_csv_rows(file);
  if (rows.size() < 2) {
    throw InputError({file.string()}, "expected the header 'job,task_us' and a row for each job");
  }
  const CsvRow& header = rows.front();
  for (const std::string_view column : {"job", "task_us"}) {
    if (cell_under(header, header, column).empty()) {
      throw InputError(header.place, fmt::format("the header has no column '{}'", column));
    }
  }
  std::vector<Timing> timings;
  for (size_t i = 1; i < rows.size(); ++i) {
    timings.push_back(read_timing(header, rows[i], file.parent_path(), options));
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
      Cycle busy = 0;
      for (const auto& core : launch.counters.cores) busy += core.pipes[index_of(pipe)].busy_cycles;
      times[column] += chip.to_microseconds(busy) / std::max(cores_with(pipe, launch, chip), 1);
    }
  }
  return times;
}

}  // namespace aicsim::host
