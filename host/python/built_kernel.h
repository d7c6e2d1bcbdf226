// What an operator's Python function builds when it is called. Everything throws InputError.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "host/python/python_operator.h"
#include "host/python/values.h"

namespace aicsim::host {

using NamedTensors = std::vector<std::pair<std::string, TensorDesc>>;

struct PythonBuild {
  std::string name;  // the function's
  std::string recipe;
  NamedTensors outputs;            // those asked for, in order; if none was, all
  NamedTensors unwanted;           // its other outputs
  kernels::Tiling knobs;           // its own, as used
  std::vector<std::string> files;  // the user's, which its lines name
};

// `arguments` has "inputs", "outputs" and "attrs", each an object, and may have "defaulted", the
// attributes that the function need not take. `tiling` may set the function's own knobs.
PythonBuild build_in_python(const PythonEntry& entry, Json arguments, const configs::Chip& chip,
                            const kernels::Tiling& tiling = {});

// The `arguments` of a prepared call with these outputs.
Json python_arguments(const kernels::Operator& op, const kernels::OpCall& call,
                      const NamedTensors& outputs);

// The algorithm of one call, whatever OpCall it is then given. `built` is from the same arguments.
kernels::Algorithm algorithm_of_build(const PythonEntry& entry, const Json& arguments,
                                      const PythonBuild& built, const configs::Chip& chip);

}  // namespace aicsim::host
