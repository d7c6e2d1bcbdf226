// A job's launch of an Ascend C kernel that has no host program.
#pragma once

#include <filesystem>
#include <string_view>

#include "host/jobs/job.h"

namespace aicsim::host::ascend_c {

// A job may define these though the source never mentions them.
inline constexpr std::string_view kMacrosOfTheInterface =
    "HAVE_WORKSPACE HAVE_TILING ASCENDC_CUBE_ONLY ASCENDC_DUMP ASCENDC_CPU_DEBUG NDEBUG";

// Reads one launch of `kernel`, and compiles `source`. Adds its files and its tiling data to the
// job. Throws InputError.
KernelLaunch read_source_launch(const configs::YamlNode& launch,
                                const std::filesystem::path& source,
                                const std::filesystem::path& folder, Job& job);

}  // namespace aicsim::host::ascend_c
