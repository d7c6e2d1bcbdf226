// The JSON arrays of `aicsim ops --json` and `aicsim chips --json`, which Python also shows.
#pragma once

#include <string>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::host {

std::string operators_json(const std::vector<const kernels::Operator*>& operators,
                           const configs::Chip& chip);
std::string builtin_chips_json();

}  // namespace aicsim::host
