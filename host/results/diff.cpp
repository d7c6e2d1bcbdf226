#include "host/results/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "host/results/report_page.h"
#include "host/results/summary.h"
#include "traces/page/page.h"
#include "traces/page/timeline_data.h"

namespace aicsim::host {
namespace {

// Not the ordered kind, which would take quadratic time to read the lines of a long kernel.
using SavedJson = nlohmann::json;
using BlockKind = traces::PageBlock::Kind;

constexpr size_t kChangesPrinted = 6;  // of each group

std::string read_whole(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return std::move(text).str();
}

// Earlier releases wrote fewer keys, so all but the first few may be absent.
struct SavedRun {
  std::filesystem::path folder;
  SavedJson summary;

  explicit SavedRun(const std::filesystem::path& path)
      : folder(std::filesystem::is_regular_file(path) ? path.parent_path() : path) {
    const std::filesystem::path file = folder / "summary.json";
    if (!std::filesystem::is_regular_file(file)) {
      throw InputError({path.string()},
                       "there is no summary.json here; give a folder that `aicsim run` wrote");
    }
    summary = SavedJson::parse(read_whole(file), nullptr, false);
    if (!at("/cycles").is_number_unsigned() || !at("/time_us").is_number()) {
      throw InputError({file.string()}, "this is not the summary of a run, or it is damaged");
    }
    if (number("/format_version") > kSummaryFormatVersion) {
      throw InputError({file.string()}, "a later release of aicsim wrote this");
    }
  }

  SavedJson at(const std::string& pointer) const {
    const SavedJson::json_pointer key(pointer);
    return summary.is_object() && summary.contains(key) ? summary[key] : SavedJson();
  }
  double number(const std::string& pointer) const { return as_number(at(pointer)); }
  static double as_number(const SavedJson& value) {
    return value.is_number() ? value.get<double>() : 0;
  }
  static std::string as_text(const SavedJson& value) {
    return value.is_string() ? value.get<std::string>() : value.is_null() ? "none" : value.dump();
  }
  SavedJson members(const std::string& pointer) const {
    return at(pointer).is_object() ? at(pointer) : SavedJson::object();
  }
};

using Measures = std::map<std::string, double>;

Measures path_parts(const SavedRun& run) {
  Measures parts;
  for (const traces::CauseName& cause : traces::kCauseNames) {
    parts[std::string(cause.label)] = run.number(fmt::format("/critical_path/parts/{}", cause.key));
  }
  return parts;
}

Measures path_lines(const SavedRun& run) {
  Measures lines;
  const SavedJson saved = run.members("/critical_path/lines");
  for (const auto& [source, cycles] : saved.items()) lines[source] = SavedRun::as_number(cycles);
  return lines;
}

Measures operator_cycles(const SavedRun& run) {
  Measures operators;
  for (const SavedJson& time : run.at("/operators")) {
    if (!time.is_object()) continue;
    operators[SavedRun::as_text(time.value("op", SavedJson()))] +=
        SavedRun::as_number(time.value("cycles", SavedJson()));
  }
  return operators;
}

Measures pipe_cycles(const SavedRun& run) {
  Measures pipes;
  for (const std::string_view pipe : kPipeNames) {
    pipes[std::string(pipe)] = run.number(fmt::format("/pipes/{}/busy_cycles", pipe));
  }
  return pipes;
}

Measures traffic(const SavedRun& run) {
  Measures bytes{{"HBM reads", run.number("/memory/hbm_read_bytes")},
                 {"HBM writes", run.number("/memory/hbm_write_bytes")}};
  const SavedJson paths = run.members("/memory/paths");
  for (const auto& [path, count] : paths.items()) {
    std::string name = path;
    std::ranges::replace(name, '_', ' ');
    bytes[name] = SavedRun::as_number(count);
  }
  return bytes;
}

SavedJson change_group(std::string_view title, std::string_view unit, Measures a, Measures b) {
  for (const auto& [name, value] : b) a.try_emplace(name);
  std::vector<std::string> names;
  for (const auto& [name, value] : a) {
    if (value != b[name]) names.push_back(name);
  }
  std::ranges::stable_sort(names, std::greater(),
                           [&](const std::string& name) { return std::abs(b[name] - a[name]); });
  SavedJson changes = SavedJson::array();
  for (const std::string& name : names)
    changes.push_back({{"name", name}, {"a", a[name]}, {"b", b[name]}});
  return {{"title", title}, {"unit", unit}, {"changes", changes}};
}

SavedJson change_groups(const SavedRun& a, const SavedRun& b) {
  SavedJson groups = SavedJson::array();
  if (a.at("/critical_path").is_object() && b.at("/critical_path").is_object()) {
    groups.push_back(
        change_group("Critical path by cause", "cycles", path_parts(a), path_parts(b)));
    groups.push_back(change_group("Critical path by line", "cycles", path_lines(a), path_lines(b)));
  }
  if (a.at("/operators").is_array() && b.at("/operators").is_array()) {
    groups.push_back(change_group("Operators", "cycles", operator_cycles(a), operator_cycles(b)));
  }
  groups.push_back(change_group("Busy, over all cores", "cycles", pipe_cycles(a), pipe_cycles(b)));
  groups.push_back(change_group("Moved", "bytes", traffic(a), traffic(b)));
  return groups;
}

std::map<std::string, std::string> settings_of(const SavedRun& run) {
  std::map<std::string, std::string> settings;
  for (const char* key : {"chip", "op", "algorithm", "l2", "passed", "completed"}) {
    settings[key] = SavedRun::as_text(run.at(fmt::format("/{}", key)));
  }
  for (const char* key : {"precision", "streams"}) {
    settings[key] = SavedRun::as_text(run.at(fmt::format("/network/{}", key)));
  }
  settings["findings"] = std::to_string(run.at("/findings").size());
  settings["launches"] = std::to_string(run.at("/kernels").size());
  const SavedJson tiling = run.members("/tiling");
  for (const auto& [knob, value] : tiling.items())
    settings["tiling." + knob] = SavedRun::as_text(value);
  return settings;
}

SavedJson changed_settings(const SavedRun& run_a, const SavedRun& run_b) {
  auto a = settings_of(run_a);
  auto b = settings_of(run_b);
  for (const auto& [name, value] : b) a.try_emplace(name, "none");
  SavedJson changed = SavedJson::array();
  for (const auto& [name, value] : a) {
    const std::string& other = b.try_emplace(name, "none").first->second;
    if (value != other) changed.push_back({{"name", name}, {"a", value}, {"b", other}});
  }
  return changed;
}

std::string outcome_of(const SavedRun& a, const SavedRun& b) {
  if (a.at("/completed") == false || b.at("/completed") == false) {
    return fmt::format("{} did not complete, so the times do not compare",
                       a.at("/completed") == false ? "A" : "B");
  }
  const double before = a.number("/time_us");
  const double after = b.number("/time_us");
  if (before == after) return "B takes the same time as A";
  if (before == 0 || after == 0) return after < before ? "B is faster" : "B is slower";
  const double ratio = std::max(before, after) / std::min(before, after);
  const std::string_view way = after < before ? "faster" : "slower";
  return ratio < 1.1 ? fmt::format("B is {:.2g}% {}", 100 * (ratio - 1), way)
                     : fmt::format("B is {:.2f} times {}", ratio, way);
}

SavedJson describe_side(const SavedRun& run) {
  const SavedJson bound = run.at("/bound/explanation");
  return {{"folder", run.folder.empty() ? "." : run.folder.string()},
          {"title", SavedRun::as_text(run.at(run.at("/title").is_string() ? "/title" : "/job"))},
          {"cycles", run.at("/cycles")},
          {"time_us", run.at("/time_us")},
          {"passed", run.at("/passed") != false},
          {"bound", SavedRun::as_text(bound.is_string() ? bound : run.at("/verdict"))},
          {"parts", run.members("/critical_path/parts")}};
}

std::string amount(double value, const SavedJson& unit) {
  if (unit == "bytes") return describe_bytes(value);
  return fmt::format("{}", fmt::group_digits(static_cast<uint64_t>(std::max(value, 0.0))));
}

std::string diff_text(const SavedJson& diff) {
  std::string text = diff["outcome"].get<std::string>() + "\n";
  for (const auto& [label, key] : {std::pair("A", "a"), std::pair("B", "b")}) {
    const SavedJson& run = diff[key];
    text += summary_row(
        label,
        fmt::format("{}: {:.2f} us, {} cycles.{} {}", run["folder"].get<std::string>(),
                    run["time_us"].get<double>(), amount(run["cycles"], {}),
                    run["passed"] == true ? "" : " FAILED.", run["bound"].get<std::string>()));
  }
  for (const SavedJson& setting : diff["settings"]) {
    text +=
        summary_row(&setting == &diff["settings"].front() ? "changed" : "",
                    fmt::format("{}: {} -> {}", setting["name"].get<std::string>(),
                                setting["a"].get<std::string>(), setting["b"].get<std::string>()));
  }
  for (const SavedJson& group : diff["groups"]) {
    const SavedJson& changes = group["changes"];
    if (changes.empty()) continue;
    const SavedJson& unit = group["unit"];
    text += fmt::format(
        "\n  {:<42}{:>14}{:>14}{:>14}\n",
        fmt::format("{} ({})", group["title"].get<std::string>(), unit.get<std::string>()), "A",
        "B", "B - A");
    for (size_t i = 0; i < std::min(changes.size(), kChangesPrinted); ++i) {
      const double a = changes[i]["a"];
      const double b = changes[i]["b"];
      const std::string name = changes[i]["name"];
      text += fmt::format("    {:<40}{:>14}{:>14}{:>14}\n", name.substr(name.rfind('/') + 1),
                          amount(a, unit), amount(b, unit),
                          (b < a ? "-" : "+") + amount(std::abs(b - a), unit));
    }
    if (changes.size() > kChangesPrinted)
      text += fmt::format("    and {} smaller\n", changes.size() - kChangesPrinted);
  }
  return text;
}

// A run without a report, or with one that is damaged or of another version, has no timeline.
void add_timeline(const SavedRun& run, const std::string& side, traces::Page& page) {
  const std::string html = read_whole(run.folder / kReportFile);
  auto json = traces::read_page_block(html, "timeline", BlockKind::Json);
  auto bytes = traces::read_page_block(html, "records", BlockKind::Bytes);
  if (!json || !bytes) return;
  SavedJson timeline = SavedJson::parse(*json, nullptr, false);
  if (!timeline.is_object() || timeline["version"] != traces::kTimelineDataVersion ||
      timeline["cycles"] != run.at("/cycles")) {
    return;
  }
  page.blocks.push_back({"timeline-" + side, BlockKind::Json, std::move(*json)});
  page.blocks.push_back({"records-" + side, BlockKind::Bytes, std::move(*bytes)});
}

}  // namespace

RunDiff diff_runs(const std::filesystem::path& a, const std::filesystem::path& b) {
  const SavedRun run_a(a);
  const SavedRun run_b(b);
  const SavedJson diff{{"a", describe_side(run_a)},
                       {"b", describe_side(run_b)},
                       {"outcome", outcome_of(run_a, run_b)},
                       {"settings", changed_settings(run_a, run_b)},
                       {"groups", change_groups(run_a, run_b)}};
  traces::Page page{.title = fmt::format("{} against {}", b.string(), a.string()),
                    .module = "diff.js",
                    .styles = {"report.css"},
                    .blocks = {{"diff", BlockKind::Json,
                                diff.dump(-1, ' ', false, SavedJson::error_handler_t::replace)}}};
  add_timeline(run_a, "a", page);
  add_timeline(run_b, "b", page);
  std::ostringstream html;
  traces::write_page(page, html);
  return {diff_text(diff), std::move(html).str()};
}

}  // namespace aicsim::host
