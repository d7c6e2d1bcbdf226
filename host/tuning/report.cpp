// tuning.json and report.html.
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "host/results/json.h"
#include "host/results/report_page.h"
#include "host/tuning/results.h"
#include "host/tuning/settings.h"
#include "host/tuning/trials_table.h"
#include "traces/page/page.h"

namespace aicsim::host {
namespace {

constexpr int kTuningFormatVersion = 1;
constexpr size_t kMostCasesWithTimelines = 8;

Json value_json(const std::string& value) {
  const std::optional<int64_t> number = configs::parse_integer(value);
  return number && std::to_string(*number) == value ? Json(*number) : Json(value);
}

Json row_json(const TunedCase& tuned, size_t number) {
  const TrialRow& row = tuned.rows[number];
  const bool is_timed = row.result.status == TrialStatus::Ok;
  Json knobs = Json::object();
  for (const auto& [key, value] : row.knobs) knobs[key] = value_json(value);
  return {{"trial", number},
          {"status", name_of(row.result.status)},
          {"cycles", is_timed ? Json(row.result.cycles) : Json()},
          {"time_us", is_timed ? Json(tuned.job.chip.to_microseconds(row.result.cycles)) : Json()},
          {"knobs", knobs}};
}

Json case_json(const TunedCase& tuned) {
  Json statuses = Json::object();
  for (const TrialRow& row : tuned.rows) {
    const std::string name(row.same_as ? "same" : name_of(row.result.status));
    statuses[name] = statuses.value(name, 0) + 1;
  }
  Json best;
  if (tuned.best) {
    best = row_json(tuned, *tuned.best);
    best["verified_against"] = tuned.rows[*tuned.best].result.verified_against;
  }
  return {{"title", describe_case(tuned)},
          {"name", tuned.label},
          {"chip", tuned.job.chip.name},
          {"calibrated", !tuned.job.chip.calibrated.empty()},
          {"settings", tuned.point},
          {"search", tuned.is_exhaustive ? "exhaustive" : "guided"},
          {"complete", !tuned.was_cut_short},
          {"candidates", tuned.candidates},
          {"statuses", statuses},
          {"default", tuned.rows.empty() ? Json() : row_json(tuned, 0)},
          {"default_is_listed", tuned.default_is_listed},
          {"best", best}};
}

// Each is [status, cycles, lower bound, the row that it repeats, reason, a value for each knob].
Json rows_json(const Tuning& tuning, const TunedCase& tuned) {
  Json rows = Json::array();
  for (const TrialRow& row : tuned.rows) {
    const TrialResult& result = row.result;
    Json& cells = rows.emplace_back(
        Json::array({name_of(result.status), result.cycles, result.bound,
                     row.same_as ? Json(*row.same_as) : Json(),
                     result.status >= TrialStatus::Failed && !row.same_as ? result.reason : ""}));
    for (const std::string& key : tuning.knobs) {
      const auto found = row.knobs.find(key);
      cells.push_back(found == row.knobs.end() ? Json() : Json(found->second));
    }
  }
  return rows;
}

Run run_traced(const Job& job, RunOptions& options) {
  try {
    return run_job(job, options);
  } catch (const InputError&) {
    options.timing_only = false;  // a value decides a branch; any other error comes again
    return run_job(job, options);
  }
}

// Adds the run's timeline to the page, and returns where its time goes.
Json explain_run(const Job& job, const std::string& suffix, uint64_t budget, traces::Page& page) {
  using Kind = traces::PageBlock::Kind;
  RunOptions options{.timing_only = true, .reference = false};
  Run run = run_traced(job, options);
  recover_dropped_cores(run, options, {});
  const Analysis analysis = analyse(run);
  std::ostringstream own;
  write_report_page(run, analysis, traces::choose_cores(analysis.view, analysis.path, budget, {}),
                    "null", own);
  const std::string html = std::move(own).str();
  for (const auto& [id, kind] : {std::pair("timeline", Kind::Json), {"records", Kind::Bytes}}) {
    page.blocks.push_back({id + suffix, kind, traces::read_page_block(html, id, kind).value()});
  }
  const Json summary = Json::parse(summary_json(run, analysis, std::nullopt, std::nullopt));
  return {{"bound", analysis.verdict.explanation},
          {"parts", summary.at("critical_path").at("parts")}};
}

}  // namespace

std::string tuning_json(const Tuning& tuning) {
  Json cases = Json::array();
  for (const TunedCase& tuned : tuning.cases) cases.push_back(case_json(tuned));
  return dump_json({{"format_version", kTuningFormatVersion},
                    {"cases", cases},
                    {"trials_run", tuning.trials_run},
                    {"trials_reused", tuning.trials_reused},
                    {"wall_seconds",
                     {{"search", tuning.search_seconds}, {"simulate", tuning.simulate_seconds}}}});
}

std::string tuning_page(const Tuning& tuning) {
  const size_t count = tuning.cases.size();
  traces::Page page{.title = count == 1 ? "Tuning " + describe_case(tuning.cases.front())
                                        : fmt::format("Tuning {} cases", count),
                    .module = "tuning.js",
                    .styles = {"report.css", "tuning.css"}};
  const uint64_t budget =
      traces::kReportBudget / 2 / std::clamp<size_t>(count, 1, kMostCasesWithTimelines);
  Json cases = Json::array();
  for (size_t index = 0; index < count; ++index) {
    const TunedCase& tuned = tuning.cases[index];
    Json& one = cases.emplace_back(case_json(tuned));
    one["rows"] = rows_json(tuning, tuned);
    one["misfit"] = tuned.misfit;
    if (!tuned.best || index >= kMostCasesWithTimelines) continue;
    if (*tuned.best > 0) {
      one["best"].update(explain_run(with_settings(tuned.job, tuned.best_settings),
                                     fmt::format("-{}-best", index), budget, page));
    }
    if (tuned.rows.front().result.status == TrialStatus::Ok) {
      one["default"].update(
          explain_run(tuned.job, fmt::format("-{}-default", index), budget, page));
    }
  }
  const Json data{{"knobs", knob_columns(tuning)}, {"cases", std::move(cases)}};
  page.blocks.push_back({"tuning", traces::PageBlock::Kind::Json,
                         data.dump(-1, ' ', false, Json::error_handler_t::replace)});
  std::ostringstream html;
  traces::write_page(page, html);
  return std::move(html).str();
}

}  // namespace aicsim::host
