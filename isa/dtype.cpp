#include "isa/dtype.h"

#include <algorithm>
#include <array>

#include "isa/dtype_aliases.h"
#include "isa/support/names.h"

namespace aicsim {
namespace {

struct Spellings {
  DType dtype;
  std::array<std::string_view, 4> names;  // NumPy's, the mnemonics', then aliases
};

constexpr std::array<Spellings, 14> kSpellings{{
    {DType::Float16, {"float16", "f16", "fp16", "half"}},
    {DType::BFloat16, {"bfloat16", "bf16"}},
    {DType::Float32, {"float32", "f32", "fp32", "float"}},
    {DType::Float64, {"float64", "f64", "fp64", "double"}},
    {DType::Int4, {"int4", "s4"}},
    {DType::Int8, {"int8", "s8"}},
    {DType::UInt8, {"uint8", "u8"}},
    {DType::Int16, {"int16", "s16"}},
    {DType::UInt16, {"uint16", "u16"}},
    {DType::Int32, {"int32", "s32"}},
    {DType::UInt32, {"uint32", "u32"}},
    {DType::Int64, {"int64", "s64"}},
    {DType::UInt64, {"uint64", "u64"}},
    {DType::Bool, {"bool", "bool", "boolean"}},
}};

}  // namespace

std::string_view name_of(DType dtype) { return kSpellings[static_cast<size_t>(dtype)].names[0]; }

std::string_view suffix_of(DType dtype) { return kSpellings[static_cast<size_t>(dtype)].names[1]; }

std::optional<DType> parse_dtype(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const std::string lower = to_lower(text);
  for (const auto& [dtype, names] : kSpellings) {
    if (std::find(names.begin(), names.end(), lower) != names.end()) return dtype;
  }
  return std::nullopt;
}

std::vector<std::string> tensor_dtype_names() {
  std::vector<std::string> result;
  for (const auto& [dtype, names] : kSpellings) {
    if (dtype != DType::Int4) result.emplace_back(names[0]);
  }
  return result;
}

std::vector<std::string> dtype_aliases() {
  std::vector<std::string> result;
  for (const auto& [dtype, names] : kSpellings) {
    for (const std::string_view name : names) {
      if (dtype != DType::Int4 && !name.empty() && name != names[0]) result.emplace_back(name);
    }
  }
  return result;
}

}  // namespace aicsim
