// Unit tests, which other runners run: op_test_frame files in Python, and a C++ project's
// GoogleTest programs. Failures to run them throw InputError.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/testing/results.h"

namespace aicsim::host::test_runner {

struct UnitTestOptions {
  std::filesystem::path output;
  std::optional<std::string> chip;
  std::optional<std::string> mode;
  std::vector<std::string> case_names;  // all, if there are none
  uint64_t seed = 0;
};

// Whether a file that was found in a folder is one.
bool looks_like_unit_tests(const std::filesystem::path& file);
void run_python_unit_tests(const std::vector<std::string>& files, const UnitTestOptions& options,
                           TestReport& report);
void run_cpp_unit_tests(const std::filesystem::path& project, const UnitTestOptions& options,
                        TestReport& report);

}  // namespace aicsim::host::test_runner
