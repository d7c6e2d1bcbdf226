#include "host/testing/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/results/json.h"
#include "host/results/output_folder.h"
#include "host/results/report_page.h"
#include "traces/page/page.h"

namespace aicsim::host::test_runner {
namespace {

constexpr int kStReportFormatVersion = 1;

// For an attribute or an element. XML cannot hold most control characters even when escaped.
std::string xml_text(const std::string& text) {
  const auto valid = Json::parse(dump_json(Json(text))).get<std::string>();
  std::string escaped;
  for (const char letter : valid) {
    if (std::string_view("<>&\"\n\t").find(letter) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
    }
  }
  return escaped;
}

std::string junit_counts(const std::vector<CaseResult>& cases) {
  double seconds = 0;
  for (const CaseResult& one : cases) seconds += one.seconds;
  const auto count = [&](Outcome outcome) {
    return std::ranges::count(cases, outcome, &CaseResult::outcome);
  };
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")",
                     cases.size(), count(Outcome::Failed), count(Outcome::Error),
                     count(Outcome::Skipped), seconds);
}

std::string junit_case(const CaseResult& one) {
  constexpr std::array<std::string_view, 4> kElements{"", "failure", "error", "skipped"};
  std::string text = fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">\n",
                                 xml_text(one.file), xml_text(one.name), one.seconds);
  if (one.cycles) {
    text += fmt::format("      <properties><property name=\"cycles\" value=\"{}\"/></properties>\n",
                        *one.cycles);
  }
  if (one.outcome != Outcome::Passed) {
    text += fmt::format(
        "      <{0} message=\"{1}\">{2}</{0}>\n", kElements[static_cast<size_t>(one.outcome)],
        xml_text(one.message.substr(0, one.message.find('\n'))), xml_text(one.message));
  }
  return text + "    </testcase>\n";
}

std::string junit_xml(const std::vector<CaseResult>& cases) {
  std::string text =
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"aicsim\" {}>\n",
                  junit_counts(cases));
  for (auto first = cases.begin(); first != cases.end();) {
    const auto end = std::find_if(first, cases.end(),
                                  [&](const CaseResult& one) { return one.file != first->file; });
    text += fmt::format("  <testsuite name=\"{}\" {}>\n", xml_text(first->file),
                        junit_counts({first, end}));
    for (; first != end; ++first) text += junit_case(*first);
    text += "  </testsuite>\n";
  }
  return text + "</testsuites>\n";
}

std::string st_report_json(const TestReport& report) {
  Json entries = Json::array();
  size_t failures = 0;
  for (const CaseResult& one : report.cases) {
    if (one.st_entry.empty()) continue;
    entries.push_back(Json::parse(one.st_entry));
    if (one.is_bad()) ++failures;
  }
  const Json summary{{"test case count", entries.size()},
                     {"success count", entries.size() - failures},
                     {"failed count", failures}};
  const Json json{{"format_version", kStReportFormatVersion},
                  {"run_cmd", report.command},
                  {"chip", report.chip},
                  {"report_list", entries},
                  {"summary", summary}};
  return json.dump(4, ' ', false, Json::error_handler_t::replace) + "\n";
}

traces::Page test_page(const TestReport& report) {
  Json cases = Json::array();
  for (const CaseResult& one : report.cases) {
    cases.push_back({{"kind", one.kind},
                     {"file", one.file},
                     {"name", one.name},
                     {"outcome", outcome_name(one.outcome)},
                     {"message", one.message},
                     {"cycles", one.cycles ? Json(*one.cycles) : Json()},
                     {"report", one.report}});
  }
  const Json data{{"command", report.command},
                  {"tally", report.tally()},
                  {"coverage", report.coverage_page},
                  {"cases", cases}};
  return {.title = "Tests on " + report.chip,
          .module = "tests.js",
          .styles = {"tests.css"},
          .blocks = {{"tests", traces::PageBlock::Kind::Json, dump_json(data)}}};
}

}  // namespace

std::string TestReport::tally() const {
  constexpr std::array<std::string_view, 4> kWords{"passed", "failed", "could not run", "skipped"};
  std::vector<std::string> parts;
  for (size_t i = 0; i < kWords.size(); ++i) {
    const auto count = std::ranges::count(cases, static_cast<Outcome>(i), &CaseResult::outcome);
    if (count > 0) parts.push_back(fmt::format("{} {}", count, kWords[i]));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string_view outcome_name(Outcome outcome) {
  constexpr std::array<std::string_view, 4> kNames{"passed", "failed", "error", "skipped"};
  return kNames[static_cast<size_t>(outcome)];
}

void withdraw_test_report(const std::filesystem::path& folder) {
  if (std::filesystem::exists(folder / "junit.xml")) {
    OutputFolder(folder).commit([](const std::string& name) {
      return name == "junit.xml" || name == "st_report.json" || name == kReportFile;
    });
  }
  if (std::filesystem::exists(folder / "ut/ut_junit.xml"))
    OutputFolder(folder / "ut").commit([](const std::string& /*name*/) { return true; });
}

Written write_test_report(const TestReport& report, const std::filesystem::path& folder) {
  OutputFolder out(folder);
  Written written;
  const std::string st_report = "st_report.json";
  if (std::ranges::any_of(report.cases,
                          [](const CaseResult& one) { return !one.st_entry.empty(); })) {
    out.stage(written.names.emplace_back(st_report), st_report_json(report));
  }
  out.stage(written.names.emplace_back("junit.xml"), junit_xml(report.cases));
  out.stage(written.names.emplace_back(kReportFile),
            [&](std::ostream& stream) { traces::write_page(test_page(report), stream); });
  written.set_aside = out.commit([&](const std::string& name) { return name == st_report; });
  return written;
}

}  // namespace aicsim::host::test_runner
