#include "configs/text_file.h"

#include <fmt/format.h>

#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <system_error>

#include "isa/support/input_error.h"

namespace aicsim::configs {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units;
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto high = static_cast<uint8_t>(bytes[big_endian ? i : i + 1]);
    const auto low = static_cast<uint8_t>(bytes[big_endian ? i + 1 : i]);
    units.push_back(static_cast<char16_t>(high << 8 | low));
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

std::string to_utf8(std::string_view bytes) {
  if (bytes.size() >= 2 && bytes.size() % 2 == 0) {
    // Without a mark, UTF-16 shows in the zero half of its first character.
    if (bytes.starts_with("\xFF\xFE") || bytes[1] == '\0') return from_utf16(bytes, false);
    if (bytes.starts_with("\xFE\xFF") || bytes[0] == '\0') return from_utf16(bytes, true);
  }
  return std::string(bytes);
}

}  // namespace

std::string decode_text(std::string_view bytes, const std::string& file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr std::string_view kDosEndOfFile = "\x1A";
  const std::string utf8 = to_utf8(bytes);
  std::string_view rest = utf8;
  while (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  if (rest.ends_with(kDosEndOfFile)) rest.remove_suffix(kDosEndOfFile.size());
  if (rest.find('\0') != std::string_view::npos) {
    throw InputError({file}, "this is a binary file, where text is expected");
  }

  std::string text;
  text.reserve(rest.size());
  for (size_t i = 0; i < rest.size(); ++i) {
    if (rest[i] != '\r') {
      text.push_back(rest[i]);
    } else if (i + 1 == rest.size() || rest[i + 1] != '\n') {
      text.push_back('\n');
    }
  }
  return text;
}

std::string read_text_file(const std::filesystem::path& path, size_t max_bytes) {
  const Place place{path.string()};
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    throw InputError(place, "this is a folder, not a file");
  }
  std::ifstream stream(path, std::ios::binary);
  if (!stream) {
    throw InputError(place, "cannot open the file: " + std::generic_category().message(errno));
  }

  // In pieces, since a pipe has no size.
  std::string bytes;
  std::array<char, 16384> piece{};
  while (stream) {
    stream.read(piece.data(), piece.size());
    bytes.append(piece.data(), static_cast<size_t>(stream.gcount()));
    if (bytes.size() > max_bytes) {
      throw InputError(place,
                       fmt::format("the file is longer than the limit of {} bytes", max_bytes));
    }
  }
  if (stream.bad()) throw InputError(place, "cannot read the file");
  return decode_text(bytes, place.file);
}

}  // namespace aicsim::configs
