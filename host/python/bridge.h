// How the library calls Python. Nothing links or starts an interpreter until the first call.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/tensors/tensor.h"

namespace aicsim::host {

struct PythonArray {
  TensorDesc desc;
  std::vector<std::byte> bytes;

  TensorView view() const { return {desc, bytes}; }
};

struct PythonReply {
  std::string json;                 // what the function returned
  std::vector<PythonArray> arrays;  // each NumPy array in it, which `json` has as {"$array": INDEX}
};

// Calls "aicsim.module:function" with the members of a JSON object as its keywords. In them,
// {"$array": INDEX} is a NumPy copy of one of `arrays`, with bfloat16 widened to float32.
//
// Throws InputError if Python cannot start, and for an exception from the user's code, at their
// file and line. An aicsim.InputError that has a key and no file becomes a kernels::KeyError.
PythonReply call_python(std::string_view function, const std::string& keywords = "{}",
                        std::span<const TensorView> arrays = {});

// For aicsim._core, which does this as it is imported.
using PythonCaller = PythonReply (*)(std::string_view, const std::string&,
                                     std::span<const TensorView>);
void set_python_caller(PythonCaller caller);

}  // namespace aicsim::host
