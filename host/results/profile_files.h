#pragma once

#include <vector>

#include "host/results/analysis.h"
#include "traces/profile/profile.h"

namespace aicsim::host {

// What goes in profile/, with tables of their own for `cores`.
std::vector<traces::ProfileFile> make_profile_files(const Run& run, const Analysis& analysis,
                                                    const std::vector<int>& cores);

traces::TensorColumns tensor_columns(const std::vector<TensorDesc>& descs);

}  // namespace aicsim::host
