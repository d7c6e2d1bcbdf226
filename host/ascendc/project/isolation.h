// Runs a project's host function where its crash or endless loop cannot take aicsim with it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "isa/support/input_error.h"

namespace aicsim::host::ascend_c {

// Returns what `work` does in a child process. Otherwise throws InputError about `what`, at the
// user's line that was running, or else at `place`.
std::vector<int64_t> run_isolated(const std::string& what, const Place& place,
                                  const std::function<std::vector<int64_t>()>& work);

}  // namespace aicsim::host::ascend_c
