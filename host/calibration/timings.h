// Jobs with the times that they took on a card. docs/accuracy.md describes the file.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/jobs/job.h"

namespace aicsim::host {

struct TimeColumn {
  std::string_view name;
  Pipe pipe;
};

// The whole task, and then each pipe's busy time on the mean core that has it.
inline constexpr std::array<TimeColumn, 8> kTimeColumns{{{"task_us", Pipe::All},
                                                         {"vec_us", Pipe::V},
                                                         {"mac_us", Pipe::M},
                                                         {"scalar_us", Pipe::S},
                                                         {"mte1_us", Pipe::MTE1},
                                                         {"mte2_us", Pipe::MTE2},
                                                         {"mte3_us", Pipe::MTE3},
                                                         {"fixpipe_us", Pipe::FIX}}};
inline constexpr size_t kTaskColumn = 0;

// In microseconds, by column.
using Times = std::array<double, kTimeColumns.size()>;

struct Timing {
  std::string name;
  Place place;
  Job job;
  Times measured{};  // 0 where the file has none
};

// These throw InputError.
std::vector<Timing> load_timings(const std::filesystem::path& file, const JobOptions& options);
Times simulate_times(const Timing& timing, const configs::Chip& chip);

}  // namespace aicsim::host
