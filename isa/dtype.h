#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace aicsim {

// Float64 and Bool are types of tensors only, and Int4 of conversions only.
enum class DType : uint8_t {
  Float16,
  BFloat16,
  Float32,
  Float64,
  Int4,
  Int8,
  UInt8,
  Int16,
  UInt16,
  Int32,
  UInt32,
  Int64,
  UInt64,
  Bool,
};

constexpr int bits_of(DType dtype) {
  switch (dtype) {
    case DType::Int4:
      return 4;
    case DType::Int8:
    case DType::UInt8:
    case DType::Bool:
      return 8;
    case DType::Float16:
    case DType::BFloat16:
    case DType::Int16:
    case DType::UInt16:
      return 16;
    case DType::Float32:
    case DType::Int32:
    case DType::UInt32:
      return 32;
    default:
      return 64;
  }
}

constexpr int64_t bytes_of(DType dtype) { return (bits_of(dtype) + 7) / 8; }
constexpr bool is_float(DType dtype) { return dtype <= DType::Float64; }
constexpr bool is_signed_integer(DType dtype) {
  return dtype == DType::Int4 || dtype == DType::Int8 || dtype == DType::Int16 ||
         dtype == DType::Int32 || dtype == DType::Int64;
}

// As NumPy spells it: "float16".
std::string_view name_of(DType dtype);
// As mnemonics spell it: "f16".
std::string_view suffix_of(DType dtype);
// Takes either spelling and the usual aliases (fp16, half, float), in any letter case.
std::optional<DType> parse_dtype(std::string_view text);
// The NumPy names of the types that a tensor can have.
std::vector<std::string> tensor_dtype_names();

}  // namespace aicsim
