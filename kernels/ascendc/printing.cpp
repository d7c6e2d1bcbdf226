// printf, assertions and DumpTensor.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "isa/element.h"
#include "kernels/ascendc/block.h"

namespace aicsim::ascendc {
namespace {

// The line of the kernel's last call stands for a call that cannot take its own.
constexpr Site kLastSite(nullptr, 0);

template <typename Value>
void append_formatted(std::string& text, const std::string& format, Value value) {
  const int length = std::snprintf(nullptr, 0, format.c_str(), value);
  if (length <= 0) return;
  const size_t start = text.size();
  text.resize(start + static_cast<size_t>(length));
  std::snprintf(&text[start], static_cast<size_t>(length) + 1, format.c_str(), value);
}

// The argument's own type decides how it is read, so a wrong conversion cannot crash.
void append_argument(std::string& text, std::string format, char conversion,
                     const Printed& argument) {
  using Kind = Printed::Kind;
  const auto is_one_of = [&](std::string_view set) {
    return set.find(conversion) != std::string_view::npos;
  };
  const auto whole = static_cast<long long>(argument.bits);
  if (argument.kind == Kind::Real) {
    format += is_one_of("aAeEfFgG") ? conversion : 'f';
    append_formatted(text, format, std::bit_cast<double>(argument.bits));
  } else if (is_one_of("aAeEfFgG")) {
    append_formatted(text, format + conversion, static_cast<double>(whole));
  } else if (conversion == 's' && argument.kind == Kind::Pointer && argument.bits != 0) {
    append_formatted(text, format + 's', reinterpret_cast<const char*>(argument.bits));
  } else if (conversion == 'c') {
    append_formatted(text, format + 'c', static_cast<int>(whole));
  } else if (is_one_of("di")) {
    append_formatted(text, format + "lld", whole);
  } else {
    const unsigned long long bits =
        argument.bytes <= 4 ? argument.bits & UINT32_MAX : argument.bits;
    append_formatted(text, is_one_of("ouxX") ? format + "ll" + conversion : "0x%llx", bits);
  }
}

std::string formatted(std::string_view format, std::initializer_list<Printed> arguments) {
  std::string text;
  const Printed* next = arguments.begin();
  for (size_t at = 0; at < format.size();) {
    const size_t percent = std::min(format.find('%', at), format.size());
    text += format.substr(at, percent - at);
    const size_t last = format.find_first_not_of("-+ #0123456789.*hlLjzt", percent + 1);
    if (percent == format.size() || last == std::string_view::npos) {
      text += format.substr(percent);
      break;
    }
    std::string flags;
    for (const char letter : format.substr(percent, last - percent)) {
      if (letter == '*' && next != arguments.end()) {
        flags += std::to_string(static_cast<int>(next++->bits));
      } else if (std::strchr("*hlLjzt", letter) == nullptr) {
        flags += letter;
      }
    }
    if (format[last] == '%') {
      text += '%';
    } else if (next == arguments.end()) {
      text += format.substr(percent, last + 1 - percent);
    } else {
      append_argument(text, flags, format[last], *next++);
    }
    at = last + 1;
  }
  return text;
}

bool is_dumping() {
  const char* setting = std::getenv("ASCENDC_DUMP");
  return setting == nullptr || std::string_view(setting) != "0";
}

std::string element_text(DType dtype, uint64_t bits) {
  if (is_float(dtype)) return fmt::format("{:.7g}", isa::decode_element(dtype, bits));
  return is_signed_integer(dtype)
             ? std::to_string(static_cast<int64_t>(isa::widen_element(dtype, bits)))
             : std::to_string(bits);
}

}  // namespace

int print(const char* format, std::initializer_list<Printed> arguments) {
  Block* block = Block::running();
  if (block != nullptr && !is_dumping()) return 0;
  if (block != nullptr) block->charge(kLastSite, kWorkPerPrint);
  const std::string text = formatted(format, arguments);
  if (block == nullptr) {
    std::fwrite(text.data(), 1, text.size(), stdout);
  } else {
    block->print(text);
  }
  return static_cast<int>(text.size());
}

void fail_assertion(Site site, const char* condition, const char* format,
                    std::initializer_list<Printed> arguments) {
  std::string cause = fmt::format("the assertion `{}` fails", condition);
  if (*format != '\0') cause += ": " + formatted(format, arguments);
  while (cause.ends_with('\n')) cause.pop_back();
  if (Block* block = Block::running()) block->fail(site, "assertion", std::move(cause));
  fmt::print(stderr, "{}:{}: {}\n", site.file, site.line, cause);
  std::abort();
}

void dump(Site site, Type type, Operand address, uint32_t tag, uint32_t count, uint32_t columns) {
  Block& block = Block::current();
  const bool is_global = address.memory == Memory::Pointer;
  if (!is_dumping() || (address.memory < Memory::Unbound && !block.has(address.memory))) return;
  if (address.memory == Memory::Unbound) {
    block.fail(site, "illegal", "DumpTensor of a LocalTensor that was never given a buffer");
  }
  block.charge(site, kWorkPerPrint);
  block.barrier(site, Unit::All, Block::Origin::Implied);
  block.catch_up();
  const DType dtype = type == Type::S4 ? DType::UInt8 : static_cast<DType>(type);
  const auto size = static_cast<size_t>(bytes_of(dtype));
  const std::span<const std::byte> bytes = block.bytes_at(address, count * size);
  const Space space = is_global ? Space::GM : static_cast<Space>(address.memory);
  const auto value = static_cast<uint64_t>(address.value);
  block.print(fmt::format(
      "DumpTensor: desc={}, addr={:#x}, data_type={}, position={}, dump_size={}\n", tag,
      is_global ? block.address_in(space, value) : value, name_of(dtype), name_of(space), count));
  for (size_t i = 0; i < bytes.size() / size; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[i * size], size);
    const bool ends_line = i + 1 == bytes.size() / size || (columns > 0 && (i + 1) % columns == 0);
    const bool starts_line = i == 0 || (columns > 0 && i % columns == 0);
    block.print(fmt::format("{}{}{}", starts_line ? "[" : ", ", element_text(dtype, bits),
                            ends_line ? "]\n" : ""));
  }
}

}  // namespace aicsim::ascendc
