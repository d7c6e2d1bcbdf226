#include "host/testing/unit_tests.h"

#include <fmt/format.h>

#include <charconv>
#include <sstream>

#include "configs/text_file.h"
#include "host/packages/project.h"
#include "host/python/bridge.h"
#include "host/results/json.h"
#include "isa/support/process.h"

namespace aicsim::host::test_runner {
namespace {

constexpr std::string_view kUnitTestFolder = "ut/";

Json or_null(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

CaseResult read_gtest_case(const Json& test, const std::string& program) {
  CaseResult result{.kind = "UT",
                    .file = program,
                    .name = test.value("classname", "") + "." + test.value("name", "")};
  const std::string time = test.value("time", "");  // such as 0.25s, whatever the locale
  std::from_chars(time.data(), time.data() + time.size(), result.seconds);
  if (test.value("result", "") != "COMPLETED") result.outcome = Outcome::Skipped;
  for (const Json& failure : test.value("failures", Json::array())) {
    result.outcome = Outcome::Failed;
    result.message += (result.message.empty() ? "" : "\n") + failure.value("failure", "");
  }
  return result;
}

void run_gtest_program(const std::filesystem::path& program, const UnitTestOptions& options,
                       TestReport& report) {
  const std::string name = program.filename().string();
  if (!std::filesystem::exists(program)) {
    report.cases.push_back({"UT", name, name, Outcome::Error,
                            "it was not built: it needs GoogleTest, and an aicsim that was built "
                            "with aicsim_checker"});
    return;
  }
  const std::filesystem::path results = program.string() + ".json";
  std::filesystem::remove(results);
  std::vector<std::string> words{program.string(), "--gtest_output=json:" + results.string()};
  if (!options.case_names.empty())
    words.push_back(fmt::format("--gtest_filter={}", fmt::join(options.case_names, ":")));
  const std::string log = run_program(words).output;
  const Json json = Json::parse(
      std::filesystem::exists(results) ? configs::read_text_file(results) : "", nullptr, false);
  if (!json.is_object()) {
    report.cases.push_back({"UT", name, name, Outcome::Failed, "it ended early:\n" + log});
    return;
  }
  for (const Json& suite : json.value("testsuites", Json::array())) {
    for (const Json& test : suite.at("testsuite"))
      report.cases.push_back(read_gtest_case(test, name));
  }
}

}  // namespace

bool looks_like_unit_tests(const std::filesystem::path& file) {
  if (file.extension() != ".py") return false;
  try {
    return configs::read_text_file(file).find("OpUT(") != std::string::npos;
  } catch (const InputError&) {
    return file.filename().string().starts_with("test_");  // Python knows more encodings
  }
}

void run_python_unit_tests(const std::vector<std::string>& files, const UnitTestOptions& options,
                           TestReport& report) {
  const Json request{{"paths", files},
                     {"output", (options.output / kUnitTestFolder).string()},
                     {"chip", or_null(options.chip)},
                     {"mode", or_null(options.mode)},
                     {"case_names", options.case_names},
                     {"seed", options.seed},
                     {"quiet", true}};
  const Json reply =
      Json::parse(call_python("aicsim.ut.runner:run_files", dump_json(request)).json);
  for (const Json& one : reply.at("cases")) {
    const auto text = [&](const char* key) {
      return one.at(key).is_null() ? "" : one.at(key).get<std::string>();
    };
    CaseResult result{.kind = "UT",
                      .file = text("file"),
                      .name = text("name"),
                      .message = text("message"),
                      .seconds = one.at("seconds").get<double>()};
    if (text("status") != "passed")
      result.outcome = text("status") == "skipped" ? Outcome::Skipped : Outcome::Failed;
    if (!one.at("cycles").is_null()) result.cycles = one.at("cycles").get<uint64_t>();
    if (!text("report").empty()) result.report = std::string(kUnitTestFolder) + text("report");
    report.cases.push_back(std::move(result));
  }
  report.coverage_page = std::string(kUnitTestFolder) + "ut_report.html";
}

void run_cpp_unit_tests(const std::filesystem::path& project, const UnitTestOptions& options,
                        TestReport& report) {
  const std::filesystem::path build = std::filesystem::absolute(project) / "build/aicsim";
  if (!std::filesystem::exists(build / "unit-tests.txt")) return;
  packages::build_cmake_target(project, "aicsim_unit_tests");
  std::istringstream names(configs::read_text_file(build / "unit-tests.txt"));
  for (std::string name; std::getline(names, name);)
    run_gtest_program(build / "bin" / name, options, report);
}

}  // namespace aicsim::host::test_runner
