#pragma once

#include <vector>

#include "host/graphs/layer.h"

namespace aicsim::host::graphs {

std::vector<Layer> builtin_layers();

}  // namespace aicsim::host::graphs
