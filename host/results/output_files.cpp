#include "host/results/output_files.h"

#include <fmt/format.h>

#include <algorithm>

namespace aicsim::host {

std::string file_of_output(const Job& job, const std::string& name) {
  const auto stem_of = [](const std::string& output) {
    constexpr size_t kLongestOutputStem = 200;
    return safe_file_name(output).substr(0, kLongestOutputStem);
  };
  const std::string stem = stem_of(name);
  const auto own = std::ranges::find(job.outputs, name, &JobOutput::name);
  const bool is_taken = std::any_of(job.outputs.begin(), own, [&](const JobOutput& earlier) {
    return stem_of(earlier.name) == stem;
  });
  return is_taken ? fmt::format("outputs/{}~{}.npy", stem, own - job.outputs.begin())
                  : output_file_name(stem);
}

}  // namespace aicsim::host
