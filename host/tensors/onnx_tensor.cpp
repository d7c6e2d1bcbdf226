#include "host/tensors/onnx_tensor.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <istream>
#include <vector>

#include "isa/support/input_error.h"
#include "isa/support/names.h"

namespace aicsim::host {
namespace {

DType dtype_of(const onnx::TensorProto& proto) {
  using Proto = onnx::TensorProto;
  const std::vector<std::pair<int, DType>> types{
      {Proto::FLOAT16, DType::Float16}, {Proto::BFLOAT16, DType::BFloat16},
      {Proto::FLOAT, DType::Float32},   {Proto::DOUBLE, DType::Float64},
      {Proto::INT8, DType::Int8},       {Proto::UINT8, DType::UInt8},
      {Proto::INT16, DType::Int16},     {Proto::UINT16, DType::UInt16},
      {Proto::INT32, DType::Int32},     {Proto::UINT32, DType::UInt32},
      {Proto::INT64, DType::Int64},     {Proto::UINT64, DType::UInt64},
      {Proto::BOOL, DType::Bool}};
  for (const auto& [number, dtype] : types) {
    if (number == proto.data_type()) return dtype;
  }
  throw InputError(
      fmt::format("its ONNX data type {} is not a float, an integer or bool", proto.data_type()));
}

// A typed field holds a narrower element, a 16-bit float's bits included, in its low bytes.
template <typename Field>
std::string low_bytes(const Field& field, DType dtype) {
  std::string bytes;
  for (const auto& value : field)
    bytes.append(reinterpret_cast<const char*>(&value), bytes_of(dtype));
  return bytes;
}

std::string take_bytes(onnx::TensorProto& proto, DType dtype) {
  if (proto.has_raw_data()) return std::move(*proto.mutable_raw_data());
  switch (dtype) {
    case DType::Float32:
      return low_bytes(proto.float_data(), dtype);
    case DType::Float64:
      return low_bytes(proto.double_data(), dtype);
    case DType::Int64:
      return low_bytes(proto.int64_data(), dtype);
    case DType::UInt32:
    case DType::UInt64:
      return low_bytes(proto.uint64_data(), dtype);
    default:
      return low_bytes(proto.int32_data(), dtype);
  }
}

}  // namespace

OnnxTensor take_onnx_tensor(onnx::TensorProto& proto) {
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
    throw InputError("the tensor's data is in another file; name that one, with shape and dtype");
  }
  OnnxTensor tensor{.desc = {dtype_of(proto), Shape(proto.dims().begin(), proto.dims().end())}};
  check_size(tensor.desc, Emptiness::Allowed);
  tensor.bytes = take_bytes(proto, tensor.desc.dtype);
  const auto held = static_cast<int64_t>(tensor.bytes.size());
  if (held != tensor.desc.bytes()) {
    throw InputError(fmt::format("the tensor is {}: {} takes {} bytes, but it has {}",
                                 held < tensor.desc.bytes() ? "truncated" : "too long",
                                 describe(tensor.desc), tensor.desc.bytes(), held));
  }
  return tensor;
}

OnnxTensor read_onnx_tensor(std::istream& stream, const std::optional<std::string>& initializer) {
  if (!initializer) {
    onnx::TensorProto proto;
    if (!proto.ParseFromIstream(&stream) || !proto.has_data_type()) {
      throw InputError("the file is truncated, or is not an ONNX TensorProto");
    }
    return take_onnx_tensor(proto);
  }

  onnx::ModelProto model;
  if (!model.ParseFromIstream(&stream) || !model.has_graph()) {
    throw InputError("the file is truncated, or is not an ONNX model");
  }
  std::vector<std::string> names;
  for (onnx::TensorProto& proto : *model.mutable_graph()->mutable_initializer()) {
    if (proto.name() == *initializer) return take_onnx_tensor(proto);
    names.push_back(proto.name());
  }
  throw InputError(fmt::format("the model has no initializer '{}'; {}", *initializer,
                               suggest(*initializer, names)));
}

}  // namespace aicsim::host
