#pragma once

#include <iosfwd>
#include <optional>
#include <string>

#include "host/tensors/tensor.h"

namespace onnx {
class TensorProto;
}  // namespace onnx

namespace aicsim::host {

struct OnnxTensor {
  TensorDesc desc;
  std::string bytes;  // row-major and little-endian
};

// Moves the data out of the message. Throws InputError.
OnnxTensor take_onnx_tensor(onnx::TensorProto& proto);

// A TensorProto, or the named initializer of a ModelProto. Throws InputError.
OnnxTensor read_onnx_tensor(std::istream& stream, const std::optional<std::string>& initializer);

}  // namespace aicsim::host
