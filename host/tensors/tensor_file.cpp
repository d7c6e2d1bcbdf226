#include "host/tensors/tensor_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>
#include <system_error>
#include <vector>

#include "configs/text_file.h"
#include "host/tensors/convert.h"
#include "host/tensors/npy.h"
#include "host/tensors/onnx_tensor.h"
#include "isa/support/input_error.h"
#include "isa/support/names.h"

namespace aicsim::host {
namespace {

std::ifstream open_regular_file(const std::filesystem::path& path) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error)
    throw InputError("cannot open the file: " + configs::why_not_opened(path, error.value()));
  if (std::filesystem::is_directory(status)) throw InputError("this is a folder, not a file");
  if (!std::filesystem::is_regular_file(status)) throw InputError("this is not a regular file");
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw InputError("cannot open the file: " + std::generic_category().message(errno));
  return stream;
}

template <typename Work>
void naming_file(const std::filesystem::path& path, Work work) {
  try {
    work();
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.cause());
  }
}

void read_exactly(std::istream& stream, std::byte* to, size_t bytes) {
  if (!stream.read(reinterpret_cast<char*>(to), static_cast<std::streamsize>(bytes))) {
    throw InputError("cannot read the whole file");
  }
}

// The row-major positions of the elements of a file whose first axis varies fastest.
class FortranCursor {
 public:
  explicit FortranCursor(const Shape& shape)
      : shape_(shape), index_(shape.size()), strides_(shape.size(), 1) {
    for (size_t axis = shape.size(); axis-- > 1;) strides_[axis - 1] = strides_[axis] * shape[axis];
  }

  int64_t next() {
    const int64_t current = position_;
    for (size_t axis = 0; axis < shape_.size(); ++axis) {
      position_ += strides_[axis];
      if (++index_[axis] < shape_[axis]) break;
      position_ -= strides_[axis] * shape_[axis];
      index_[axis] = 0;
    }
    return current;
  }

 private:
  Shape shape_;
  Shape index_;
  Shape strides_;
  int64_t position_ = 0;
};

void read_elements(std::istream& stream, const StoredTensor& stored, DType dtype,
                   std::span<std::byte> bytes) {
  if (!stored.big_endian && !stored.fortran_order && dtype == stored.desc.dtype) {
    return read_exactly(stream, bytes.data(), bytes.size());
  }
  const auto stored_size = static_cast<size_t>(bytes_of(stored.desc.dtype));
  const auto size = static_cast<size_t>(bytes_of(dtype));
  std::vector<std::byte> piece(kPieceElements * sizeof(double));
  std::vector<double> reals(kPieceElements);
  FortranCursor cursor(stored.desc.shape);
  for (size_t at = 0; at < bytes.size(); at += kPieceElements * size) {
    const size_t count = std::min(kPieceElements, (bytes.size() - at) / size);
    read_exactly(stream, piece.data(), count * stored_size);
    for (size_t i = 0; stored.big_endian && i < count; ++i) {
      std::reverse(&piece[i * stored_size], &piece[i * stored_size] + stored_size);
    }
    if (dtype != stored.desc.dtype) {
      reals.resize(count);
      widen(stored.desc.dtype, piece.data(), reals);
      narrow(dtype, reals, piece.data());
    }
    if (!stored.fortran_order) std::memcpy(&bytes[at], piece.data(), count * size);
    for (size_t i = 0; stored.fortran_order && i < count; ++i) {
      std::memcpy(&bytes[cursor.next() * size], &piece[i * size], size);
    }
  }
}

}  // namespace

TensorFile::TensorFile(TensorFileRequest request) : request_(std::move(request)) {
  naming_file(path(), [this] { inspect(); });
}

void TensorFile::inspect() {
  std::ifstream stream = open_regular_file(path());
  const std::string extension = to_lower(path().extension().string());
  if (extension == ".npz") {
    throw InputError("an .npz file is an archive; save the one array with numpy.save");
  }
  is_onnx_ = extension == ".pb" || extension == ".onnx" || request_.initializer;
  if (extension == ".onnx" && !request_.initializer) {
    throw InputError("this is a model; name one of its tensors with 'initializer'");
  }
  if (is_onnx_) {
    limits::kProtobufBytes.check(std::filesystem::file_size(path()));
    stored_.desc = read_onnx_tensor(stream, request_.initializer).desc;
    check_size(stored_.desc, request_.emptiness);
    return;
  }

  if (extension == ".npy" || has_npy_magic(stream)) {
    stored_ = read_npy_header(stream);
  } else if (request_.dtype && request_.shape) {
    stored_.desc = {*request_.dtype, *request_.shape};
  } else {
    throw InputError("a file that is not .npy or .pb is raw bytes, and needs 'shape' and 'dtype'");
  }
  check_size(stored_.desc, request_.emptiness);
  const uint64_t held = std::filesystem::file_size(path()) - stored_.offset;
  const auto needed = static_cast<uint64_t>(stored_.desc.bytes());
  if (held != needed) {
    throw InputError(fmt::format("the file is {}: {} takes {} bytes, but it has {}",
                                 held < needed ? "truncated" : "too long", describe(stored_.desc),
                                 needed, held));
  }
}

void TensorFile::read_into(DType dtype, std::span<std::byte> bytes) const {
  naming_file(path(), [&] {
    std::ifstream stream = open_regular_file(path());
    if (is_onnx_) {
      std::istringstream elements(read_onnx_tensor(stream, request_.initializer).bytes);
      read_elements(elements, stored_, dtype, bytes);
    } else {
      stream.seekg(static_cast<std::streamoff>(stored_.offset));
      read_elements(stream, stored_, dtype, bytes);
    }
  });
}

}  // namespace aicsim::host
