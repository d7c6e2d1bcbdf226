// Layers written in Python, over host/graphs/layer.h. aicsim.layers is the other end, and all text
// here is JSON. Everything throws InputError.
#pragma once

#include <filesystem>
#include <string>

#include "host/jobs/job.h"
#include "host/python/bridge.h"

namespace aicsim::host {

// Runs the Python files that a job's `layers` names, which register theirs.
void load_python_layers(const std::filesystem::path& folder, Job& job);

void register_python_layer(const std::string& description);
// Of all that are registered, however they were written.
std::string describe_layers();

// For a layer that is being built, and at no other time. Values are {"id", "shape", "dtype"...}.
std::string add_layer_node(const std::string& request);
std::string add_layer_constant(PythonArray array, const std::string& name);

}  // namespace aicsim::host
