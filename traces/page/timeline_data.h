// What the report's timeline, listing and buffer map are drawn from. run.js reads it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "traces/coverage.h"

namespace aicsim::traces {

// `aicsim diff` takes the data from earlier pages, and leaves out that of another version.
inline constexpr int kTimelineDataVersion = 1;

struct TimelineData {
  std::string json;   // the cores, the statements, and where each stream is among the bytes
  std::string bytes;  // streams of variable-length numbers, about ten bytes a record
};

using SourceReader = std::function<std::optional<std::string>(const std::string& file)>;

TimelineData make_timeline_data(const RunView& run, const Tally& tally, const CriticalPath& path,
                                const Coverage& coverage, const SourceReader& read_source);

}  // namespace aicsim::traces
