#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "traces/profile/columns.h"
#include "traces/profile/csv.h"
#include "traces/profile/figures.h"
#include "traces/profile/profile.h"

namespace aicsim::traces {
namespace {

std::vector<std::string_view> split_columns(std::string_view header) {
  std::vector<std::string_view> columns;
  for (size_t at = 0; at < header.size(); at += columns.back().size() + 1) {
    columns.push_back(header.substr(at, header.find(',', at) - at));
  }
  return columns;
}

// The figures that go under `aic_` and under `aiv_`; either may be empty. A coupled core's are the
// first.
struct TableRow {
  Figures cube;
  Figures vector;

  std::string_view cell(std::string_view column, std::string_view absent) const {
    const bool is_prefixed = column.starts_with("aic_") || column.starts_with("aiv_");
    const bool is_vector = is_prefixed ? column.starts_with("aiv_") : cube.empty();
    const Figures& figures = is_vector ? vector : cube;
    if (figures.empty()) return absent;
    const auto found = figures.find(is_prefixed ? column.substr(4) : column);
    return found == figures.end() ? std::string_view() : found->second;
  }
};

// Some launches' sums by core, and by kind of core.
struct LaunchSums {
  std::map<int, CoreSums> cores;
  CoreSums cube;  // or coupled
  CoreSums vector;

  LaunchSums(const RunView& run, const Tally& tally, size_t first, size_t count) {
    for (size_t launch = first; launch < first + count; ++launch) {
      for (const CoreCounters& counters : run.launches[launch].counters->cores) {
        const configs::CoreKind& kind = run.kind_of(counters.core);
        CoreSums& of_kind = kind.has(Pipe::M) ? cube : vector;
        if (!cores.contains(counters.core)) ++of_kind.cores;
        CoreSums& own = cores[counters.core];
        own.cores = 1;
        for (CoreSums* sums : {&own, &of_kind}) {
          sums->kind = &kind;
          sums->add(counters, tally.core(launch, counters.core));
        }
      }
    }
  }

  bool is_mixed() const { return cube.cores > 0 && vector.cores > 0; }
};

std::vector<TableRow> rows_of_cores(const RunView& run, const LaunchSums& sums) {
  if (run.chip->is_coupled()) {
    if (sums.cube.cores == 0) return {};
    return {{.cube = figures_of(sums.cube, run.chip->mhz)}};
  }
  std::map<std::pair<int, std::string>, TableRow> sorted;
  for (const auto& [core, own] : sums.cores) {
    const bool is_cube = own.kind->has(Pipe::M);
    const int group = sums.is_mixed() && !is_cube ? own.kind->cross_core.group_size : 1;
    const int block = run.index_in_kind(core) / group;
    const std::string part =
        fmt::format("{}{}", is_cube ? "cube" : "vector", run.index_in_kind(core) % group);
    TableRow& row = sorted[{block, part}];
    Figures& figures = is_cube ? row.cube : row.vector;
    figures = figures_of(own, run.chip->mhz);
    figures["block_id"] = std::to_string(block);
    figures["sub_block_id"] = part;
  }
  std::vector<TableRow> rows;
  rows.reserve(sorted.size());
  for (auto& [key, row] : sorted) rows.push_back(std::move(row));
  return rows;
}

uint64_t vector_blocks(const LaunchView& launch, const LaunchSums& sums) {
  return uint64_t{launch.blocks} * sums.vector.kind->cross_core.group_size;
}

ProfileFile basic_info_table(const RunView& run, const Tally& tally, size_t first, size_t count) {
  const bool is_coupled = run.chip->is_coupled();
  std::string text = fmt::format(
      "Op Name,Op Type,Task Duration(us),Block Dim,{}Device Id,Pid,Current Freq,Rated Freq,\n",
      is_coupled ? "" : "Mix Block Dim,");
  for (size_t i = first; i < first + count; ++i) {
    const LaunchView& launch = run.launches[i];
    const LaunchSums sums(run, tally, i, 1);
    std::string type = sums.cube.cores > 0 ? "cube" : "vector";
    std::string mixed_blocks = is_coupled ? "" : "NA,";
    if (is_coupled) type = "AiCore";
    if (sums.is_mixed()) {
      type = "mix";
      mixed_blocks = fmt::format("{},", vector_blocks(launch, sums));
    }
    text += fmt::format("{0},{1},{2},{3},{4}0,,{5},{5},\n", csv_text(launch.name), type,
                        six_decimals(run.chip->to_microseconds(launch.cycles)), launch.blocks,
                        mixed_blocks, std::llround(run.chip->mhz));
  }
  return {"OpBasicInfo.csv", text};
}

TableRow summary_metrics(const RunView& run, const LaunchView& launch, const LaunchSums& sums) {
  TableRow row;
  if (sums.vector.cores > 0) row.vector = figures_of(sums.vector, run.chip->mhz);
  if (sums.cube.cores == 0) return row;
  row.cube = figures_of(sums.cube, run.chip->mhz);
  row.cube["aicore_time(us)"] = row.cube["time(us)"];
  const auto busy = [&](Pipe pipe) {
    return static_cast<double>(sums.cube.pipes[index_of(pipe)].active_cycles());
  };
  const double compute = std::max(busy(Pipe::M), busy(Pipe::V));
  row.cube["memory_bound"] = compute > 0 ? six_decimals(busy(Pipe::MTE2) / compute) : "N/A";
  row.cube["cube_utilization(%)"] =
      six_decimals(100 * static_cast<double>(sums.cube.cycles) / sums.cube.kind->count /
                   static_cast<double>(std::max<Cycle>(launch.cycles, 1)));
  return row;
}

}  // namespace

std::string tensor_cells(const TensorColumns& tensors) {
  return fmt::format("{},{},{}", csv_text('"' + tensors.shapes + '"'), tensors.dtypes,
                     tensors.formats);
}

std::vector<ProfileFile> counter_tables(const RunView& run, const Tally& tally, size_t first,
                                        size_t count) {
  const std::vector<TableRow> rows = rows_of_cores(run, LaunchSums(run, tally, first, count));
  std::vector<ProfileFile> files{basic_info_table(run, tally, first, count)};
  for (const CounterTable& table : kCounterTables) {
    const std::string_view header = run.chip->is_coupled() ? table.coupled : table.split;
    const std::vector<std::string_view> columns = split_columns(header);
    std::string text = fmt::format("{},\n", header);
    for (const TableRow& row : rows) {
      for (const std::string_view column : columns) text.append(row.cell(column, "NA")) += ',';
      text += '\n';
    }
    files.push_back({fmt::format("{}.csv", table.name), std::move(text)});
  }
  return files;
}

ProfileFile op_summary_table(const RunView& run, const Tally& tally, const OperatorColumns& op) {
  constexpr uint32_t kNoModel = UINT32_MAX;
  const std::string_view metrics =
      run.chip->is_coupled() ? kOpSummaryMetrics.coupled : kOpSummaryMetrics.split;
  std::string text = fmt::format("{},{}\n", kTaskColumns, metrics);
  for (size_t i = 0; i < run.launches.size(); ++i) {
    const LaunchView& launch = run.launches[i];
    const LaunchSums sums(run, tally, i, 1);
    std::string_view engine = sums.cube.cores > 0 ? "AI_CORE" : "AI_VECTOR_CORE";
    if (sums.is_mixed()) engine = "MIX_AIC";
    text += fmt::format("0,{},{},0,{},{},static,{},{:.3f}\t,{:.3f},0,{},{},,{},{},N/A", kNoModel, i,
                        csv_text(launch.name), csv_text(op.type), engine,
                        run.chip->to_microseconds(launch.offset),
                        run.chip->to_microseconds(launch.cycles), launch.blocks,
                        sums.is_mixed() ? vector_blocks(launch, sums) : 0, tensor_cells(op.inputs),
                        tensor_cells(op.outputs));
    const TableRow row = summary_metrics(run, launch, sums);
    for (const std::string_view column : split_columns(metrics)) {
      const bool is_cubes = column.starts_with("aicore") || column.starts_with("cube");
      (text += ',') += is_cubes && row.cube.empty() ? "N/A" : row.cell(column, "N/A");
    }
    text += '\n';
  }
  return {"op_summary_0.csv", text};
}

}  // namespace aicsim::traces
