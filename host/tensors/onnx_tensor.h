#pragma once

#include <iosfwd>
#include <optional>
#include <string>

#include "host/tensors/tensor.h"

namespace aicsim::host {

struct OnnxTensor {
  TensorDesc desc;
  std::string bytes;  // row-major and little-endian
};

// A TensorProto, or the named initializer of a ModelProto. Throws InputError.
OnnxTensor read_onnx_tensor(std::istream& stream, const std::optional<std::string>& initializer);

}  // namespace aicsim::host
