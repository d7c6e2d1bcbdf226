#include "isa/text/operand_text.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "isa/element.h"

namespace aicsim::isa {
namespace {

// The fewest digits that give the same bits.
std::string float_text(DType dtype, uint64_t bits) {
  const double value = decode_element(dtype, bits);
  if (std::isnan(value)) {
    return bits == encode_element(dtype, value) ? "nan" : fmt::format("{:#x}", bits);
  }
  if (std::isinf(value)) return value < 0 ? "-inf" : "inf";
  if (std::fabs(value) < 1e7 && value == std::trunc(value)) return fmt::format("{:.1f}", value);
  for (int digits = 1;; ++digits) {
    std::string text = fmt::format("{:.{}g}", value, digits);
    double parsed = 0;
    std::from_chars(text.data(), text.data() + text.size(), parsed);
    if (encode_element(dtype, parsed) != bits) continue;
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
}

}  // namespace

std::string operand_text(const OperandSpec& spec, int64_t value) {
  const auto bits = static_cast<uint64_t>(value);
  switch (spec.role) {
    case OperandRole::Result:
      return fmt::format("r{}", value);
    case OperandRole::Label:
      return fmt::format("L{}", value);
    case OperandRole::Pipe:
      return bits < kPipeNames.size() ? std::string(kPipeNames[bits]) : fmt::to_string(value);
    case OperandRole::Element:
      if (is_float(spec.dtype)) return float_text(spec.dtype, bits & element_mask(spec.dtype));
      return fmt::to_string(static_cast<int64_t>(widen_element(spec.dtype, bits)));
    default:
      if (spec.is_address() || (spec.is_bits && value != 0 && value != -1)) {
        return fmt::format("{:#x}", bits);
      }
      return fmt::to_string(value);
  }
}

std::string range_text(const OperandSpec& spec) {
  if (spec.role != OperandRole::Pipe) return fmt::format("{} to {}", spec.min, spec.max);
  return fmt::format("one of {}", fmt::join(kPipeNames.begin() + spec.min,
                                            kPipeNames.begin() + spec.max + 1, ", "));
}

}  // namespace aicsim::isa
