#pragma once

#include <string>

#include "host/tuning/trial.h"

namespace aicsim::host {

inline constexpr std::string_view kTilingPrefix = "tiling.";

// The job with those keys changed, and without its `tune:`. Setting `algorithm` starts the tiling
// afresh. Throws InputError.
Job with_settings(const Job& job, const Settings& settings);

// `algorithm`, and `tiling.KNOB` for each knob.
Settings to_settings(const std::string& algorithm, const kernels::Tiling& tiling);

// "cores" for tiling.cores, and "TILE" for kernel.defines.TILE.
std::string short_name(const std::string& key);
// "streamed: buffers=2 cores=48"
std::string describe(const Settings& settings);
// On one line, as --set takes it.
std::string flow_text(const configs::YamlNode& node);

// The key of `rows`, from that of the number in `rows: {uint64: 5}`.
std::string without_stated_type(const std::string& key);

}  // namespace aicsim::host
