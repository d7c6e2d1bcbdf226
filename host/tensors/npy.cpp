#include "host/tensors/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <istream>
#include <ostream>
#include <string>
#include <vector>

#include "configs/yaml.h"
#include "host/tensors/convert.h"
#include "isa/support/arithmetic.h"

namespace aicsim::host {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

// The ml_dtypes package saves bfloat16 as two opaque bytes.
constexpr std::array<std::pair<std::string_view, DType>, 13> kNpyTypes{{
    {"f2", DType::Float16},
    {"f4", DType::Float32},
    {"f8", DType::Float64},
    {"i1", DType::Int8},
    {"u1", DType::UInt8},
    {"i2", DType::Int16},
    {"u2", DType::UInt16},
    {"i4", DType::Int32},
    {"u4", DType::UInt32},
    {"i8", DType::Int64},
    {"u8", DType::UInt64},
    {"b1", DType::Bool},
    {"V2", DType::BFloat16},
}};

std::string read_header_bytes(std::istream& stream, size_t count) {
  std::string bytes(count, '\0');
  if (!stream.read(bytes.data(), static_cast<std::streamsize>(count))) {
    throw InputError("the file is truncated within its header");
  }
  return bytes;
}

// The header is a Python dictionary, which with lists for its tuples is YAML.
StoredTensor parse_npy_dictionary(std::string text, std::string& type) {
  std::replace(text.begin(), text.end(), '(', '[');
  std::replace(text.begin(), text.end(), ')', ']');
  std::erase(text, 'L');  // Python 2's long integers
  try {
    const configs::YamlNode header = configs::parse_yaml(text, "");
    StoredTensor stored{.fortran_order = header.at("fortran_order").as_bool()};
    for (const auto& extent : header.at("shape").items()) {
      stored.desc.shape.push_back(extent.as_integer());
    }
    type = header.at("descr").is_scalar() ? header.at("descr").as_string() : "structured";
    return stored;
  } catch (const InputError& error) {
    throw InputError("the .npy header is damaged: " + error.cause());
  }
}

void write_bytes(std::ostream& out, const void* bytes, size_t count) {
  out.write(static_cast<const char*>(bytes), static_cast<std::streamsize>(count));
}

}  // namespace

bool has_npy_magic(std::istream& stream) {
  std::string start(kNpyMagic.size(), '\0');
  stream.read(start.data(), static_cast<std::streamsize>(start.size()));
  stream.clear();
  stream.seekg(0);
  return start == kNpyMagic;
}

StoredTensor read_npy_header(std::istream& stream) {
  constexpr size_t kLongestHeader = size_t{1} << 20;
  const std::string start = read_header_bytes(stream, kNpyMagic.size() + 2);
  if (!start.starts_with(kNpyMagic)) throw InputError("this is not a NumPy .npy file");
  const int version = static_cast<uint8_t>(start[kNpyMagic.size()]);
  if (version < 1 || version > 3) throw InputError(fmt::format("unknown .npy version {}", version));

  const std::string length_bytes = read_header_bytes(stream, version == 1 ? 2 : 4);
  size_t length = 0;
  for (size_t i = 0; i < length_bytes.size(); ++i) {
    length |= size_t{static_cast<uint8_t>(length_bytes[i])} << (8 * i);
  }
  if (length > kLongestHeader) throw InputError("the .npy header is damaged: it is too long");

  std::string type;
  StoredTensor stored = parse_npy_dictionary(read_header_bytes(stream, length), type);
  stored.offset = start.size() + length_bytes.size() + length;
  stored.big_endian = type.starts_with('>');
  const std::string code = type.substr(std::min(type.find_first_not_of("<>|="), type.size()));
  for (const auto& [known, dtype] : kNpyTypes) {
    if (code != known) continue;
    stored.desc.dtype = dtype;
    return stored;
  }
  throw InputError(fmt::format("its NumPy type '{}' is not a float, an integer or bool", type));
}

void write_npy(const TensorView& tensor, std::ostream& out) {
  constexpr size_t kAlignment = 64;
  constexpr size_t kBytesBeforeHeader = 10;
  const Shape& shape = tensor.desc.shape;
  const DType saved = tensor.desc.dtype == DType::BFloat16 ? DType::Float32 : tensor.desc.dtype;
  const auto* type = std::find_if(kNpyTypes.begin(), kNpyTypes.end(),
                                  [saved](const auto& entry) { return entry.second == saved; });
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   bytes_of(saved) == 1 ? '|' : '<', type->first,
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  header.resize(round_up(kBytesBeforeHeader + header.size() + 1, kAlignment) - kBytesBeforeHeader,
                ' ');
  header.back() = '\n';
  out << kNpyMagic << '\1' << '\0' << static_cast<char>(header.size() % 256)
      << static_cast<char>(header.size() / 256) << header;

  if (saved == tensor.desc.dtype) return write_bytes(out, tensor.bytes.data(), tensor.bytes.size());
  // A bfloat16 is the upper half of a float32.
  std::array<std::byte, kPieceElements * sizeof(float)> piece{};
  for (size_t at = 0; at < tensor.bytes.size(); at += piece.size() / 2) {
    const size_t count = std::min(piece.size() / 2, tensor.bytes.size() - at);
    for (size_t i = 0; i < count; i += 2) std::copy_n(&tensor.bytes[at + i], 2, &piece[2 * i + 2]);
    write_bytes(out, piece.data(), 2 * count);
  }
}

}  // namespace aicsim::host
