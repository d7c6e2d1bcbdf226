#include "host/results/output_files.h"

#include <fmt/format.h>

#include <set>

namespace aicsim::host {

std::vector<std::string> files_of_outputs(const Job& job) {
  constexpr size_t kLongestOutputStem = 200;
  std::vector<std::string> files;
  std::set<std::string> stems;
  for (const JobOutput& output : job.outputs) {
    const std::string stem = safe_file_name(output.name).substr(0, kLongestOutputStem);
    files.push_back(stems.insert(stem).second
                        ? output_file_name(stem)
                        : fmt::format("outputs/{}~{}.npy", stem, files.size()));
  }
  return files;
}

}  // namespace aicsim::host
