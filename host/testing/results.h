// What `aicsim test` found, for tests of every kind.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/results/write.h"

namespace aicsim::host::test_runner {

enum class Outcome : uint8_t {
  Passed,
  Failed,
  Error,  // it could not be tried: the case is malformed, or its operator unknown
  Skipped,
};

struct CaseResult {
  std::string kind;  // "ST" or "UT"
  std::string file;
  std::string name;
  Outcome outcome = Outcome::Passed;
  std::string message;  // why it did not pass, or what it was compared with
  double seconds = 0;
  std::optional<uint64_t> cycles;
  std::string report;    // its page, relative to the output folder; may be empty
  std::string st_entry;  // of a system test: its JSON for st_report.json

  bool is_bad() const { return outcome == Outcome::Failed || outcome == Outcome::Error; }
};

struct TestReport {
  std::string command;
  std::string chip;
  std::vector<CaseResult> cases;
  std::string coverage_page;  // relative to the output folder; may be empty

  // "3 passed, 1 failed"
  std::string tally() const;
};

std::string_view outcome_name(Outcome outcome);

// Writes st_report.json, junit.xml and report.html. Throws InputError.
Written write_test_report(const TestReport& report, const std::filesystem::path& folder);

// Removes an earlier one, which would pass for that of tests that never finish.
void withdraw_test_report(const std::filesystem::path& folder);

}  // namespace aicsim::host::test_runner
