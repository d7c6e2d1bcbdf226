// Tensors on disk: NumPy's .npy, ONNX's TensorProto and raw bytes. Faults throw InputError, with
// the file's name in the cause and no place, which is the job's to give.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "host/tensors/tensor.h"

namespace aicsim::host {

// How a file's elements lie.
struct StoredTensor {
  TensorDesc desc;
  uint64_t offset = 0;
  bool big_endian = false;
  bool fortran_order = false;
};

// What a job says about a file.
struct TensorFileRequest {
  std::filesystem::path path;
  std::optional<DType> dtype;  // raw bytes need both of these; other files describe themselves
  std::optional<Shape> shape;
  std::optional<std::string> initializer;  // the file is an ONNX model, and this is its tensor
  Emptiness emptiness = Emptiness::Refused;
};

// Checked when opened, and read only when there is somewhere to put it.
class TensorFile {
 public:
  explicit TensorFile(TensorFileRequest request);

  const std::filesystem::path& path() const { return request_.path; }
  const TensorDesc& desc() const { return stored_.desc; }

  // In row-major order as `dtype`, which is the file's own or, for floats, another float type.
  void read_into(DType dtype, std::span<std::byte> bytes) const;

 private:
  void inspect();

  TensorFileRequest request_;
  StoredTensor stored_;
  bool is_onnx_ = false;
};

}  // namespace aicsim::host
