// Where compiled files are kept between runs. Processes may share it: a file appears whole, and its
// name follows from what it was made of.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/system/files.h"

namespace aicsim::host::ascend_c {

// $AICSIM_CACHE or ~/.cache/aicsim; a temporary folder if that cannot be written.
const std::filesystem::path& cache_folder();

// 32 hexadecimal digits.
std::string digest(const std::vector<std::string>& parts);
// Differs whenever the file has been changed, replaced or removed.
std::string stamp_of(const std::filesystem::path& file);

// Whether the cache has the file, which then counts as just used.
bool is_cached(const std::filesystem::path& file);
// A file of that name and text, in a folder of its own or in `folder` of the cache.
std::filesystem::path cache_text(const std::string& name, std::string_view text,
                                 const std::string& folder = "");
// Now and then drops the files that were used longest ago, once there is over a gigabyte.
void trim_cache(std::string_view new_digest);

}  // namespace aicsim::host::ascend_c
