// What the readers of layers share.
#pragma once

#include <string>

#include "host/graphs/layer.h"

namespace aicsim::host::graphs {

// Without the '?' of an optional input.
std::string plain_name(const std::string& input);
// Whether no operator claims it.
bool may_name_a_layer(const std::string& name);
// Throws InputError unless an output is as its layer's shape function says.
void check_stated(const std::string& output, const kernels::TensorDesc& stated,
                  const kernels::TensorDesc& made);

// Throws InputError if a job's `graph` or one of its `layers` stands for too many nodes, which
// building them would take long to show.
void check_expansion(const configs::YamlNode& job);

}  // namespace aicsim::host::graphs
