// Framework plugins written in Python, over host/import/plugin.h. aicsim.plugins is the other end,
// and all text here is JSON. Everything throws InputError.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "host/python/bridge.h"

namespace aicsim::host {

// Those of the deployed packages. Starts Python only if there are any.
void load_deployed_python_plugins();

void register_python_plugin(const std::string& description);

// For a plugin that is expanding a node. Values are {"id", "shape", "dtype", "is_constant"}.
std::string add_imported_node(const std::string& request);
std::string add_imported_constant(PythonArray array);
std::string reshape_imported(size_t id, const Shape& shape);
// As float64 or int64.
PythonArray read_imported(size_t id);

// For a plugin that is looking at a scope, and at no other time.
std::optional<std::vector<double>> read_scope_constant(const std::string& tensor);

}  // namespace aicsim::host
