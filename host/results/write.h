// Puts a run or a compilation in its output folder. docs/results.md describes the files.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/results/summary.h"

namespace aicsim::host {

struct Written {
  std::vector<std::string> names;                // at the top of the folder
  std::vector<std::filesystem::path> set_aside;  // the user's files that were in the way
  std::optional<Timelines> timelines;
};

// For trace.json and report.html.
struct TraceOptions {
  bool enabled = true;
  std::optional<uint64_t> budget;  // in place of each file's own
  std::vector<int> cores;          // these and no others, if there are any
};

// out/<the job's name>
std::filesystem::path default_output_folder(const Job& job);

// All of these throw InputError, and leave the folder as it was.

void refuse_to_overwrite(const Job& job, const std::filesystem::path& file);  // if the job reads it
// Finds before a long run what would stop write_run().
void check_run_folder(const Job& job, bool timing_only, const std::filesystem::path& folder);
Written write_run(const Run& run, const Analysis& analysis, const std::filesystem::path& folder,
                  const TraceOptions& trace = {});

struct IrDump {
  std::string kernel;
  std::string pass;
  std::string text;
};
Written write_compilation(const Job& job, const Plan& plan, const std::vector<IrDump>& dumps,
                          const std::filesystem::path& folder);

}  // namespace aicsim::host
