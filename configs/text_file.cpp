#include "configs/text_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <system_error>
#include <utility>

#include "isa/support/names.h"

namespace aicsim::configs {
namespace {

using namespace std::string_view_literals;

template <typename Unit>
std::string from_wide(std::string_view bytes, bool big_endian) {
  std::basic_string<Unit> units;
  for (; bytes.size() >= sizeof(Unit); bytes.remove_prefix(sizeof(Unit))) {
    uint32_t unit = 0;
    for (size_t i = 0; i < sizeof(Unit); ++i) {
      unit = unit << 8 | static_cast<uint8_t>(bytes[big_endian ? i : sizeof(Unit) - 1 - i]);
    }
    units.push_back(static_cast<Unit>(unit));
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

std::string to_utf8(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return from_wide<char32_t>(bytes, false);
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return from_wide<char32_t>(bytes, true);
  // An editor that took it for bytes may have added a last line feed.
  if (bytes.size() >= 2 && (bytes.size() % 2 == 0 || bytes.ends_with('\n'))) {
    // Without a mark, UTF-16 shows in the zero half of its first character.
    if (bytes.starts_with("\xFF\xFE") || bytes[1] == '\0') return from_wide<char16_t>(bytes, false);
    if (bytes.starts_with("\xFE\xFF") || bytes[0] == '\0') return from_wide<char16_t>(bytes, true);
  }
  return std::string(bytes);
}

void refuse_other_than_text(std::string_view text, const std::string& file) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kSignatures{{
      {"PK\3\4", "a zip archive or an Office document; unpack it, or save it as plain text"},
      {"\xD0\xCF\x11\xE0", "an Office document; save it as plain text"},
      {"{\\rtf", "rich text; save it as plain text"},
      {"\x1F\x8B", "compressed with gzip; unpack it"},
      {"version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the file"},
  }};
  for (const auto& [signature, what] : kSignatures) {
    if (text.starts_with(signature)) throw InputError({file}, fmt::format("this is {}", what));
  }
  const size_t zero = text.find('\0');
  if (zero == std::string_view::npos) return;
  // What PowerShell's >> leaves: UTF-16 after lines of UTF-8.
  if (zero > 1 && text[zero - 2] == '\n' && zero + 2 < text.size() && text[zero + 2] == '\0') {
    throw InputError({file, static_cast<int>(std::ranges::count(text.substr(0, zero), '\n')) + 1},
                     "the text changes to UTF-16 here; save the whole file as UTF-8");
  }
  throw InputError({file}, "this is a binary file, where text is expected");
}

// The entry of the deepest folder that exists whose name differs only in letter case.
std::string entry_in_other_case(std::filesystem::path path) {
  std::error_code error;
  while (path.has_relative_path() && path.has_parent_path() &&
         !std::filesystem::exists(path.parent_path(), error)) {
    path = path.parent_path();
  }
  const std::string wanted = path.filename().string();
  for (std::filesystem::directory_iterator entry(path.has_parent_path() ? path.parent_path() : ".",
                                                 error);
       entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    std::string name = entry->path().filename().string();
    if (name != wanted && equal_ignoring_case(name, wanted)) return name;
  }
  return "";
}

}  // namespace

std::string decode_text(std::string_view bytes, const std::string& file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr std::string_view kDosEndOfFile = "\x1A";
  const std::string utf8 = to_utf8(bytes);
  std::string_view rest = utf8;
  while (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  if (rest.ends_with(kDosEndOfFile)) rest.remove_suffix(kDosEndOfFile.size());
  refuse_other_than_text(rest, file);

  std::string text;
  text.reserve(rest.size());
  for (size_t end = 0; (end = rest.find('\r')) != std::string_view::npos;) {
    text.append(rest.substr(0, end));
    rest.remove_prefix(end + 1);
    if (!rest.starts_with('\n')) text.push_back('\n');
  }
  return text.append(rest);
}

std::string read_text_file(const std::filesystem::path& path, const limits::Limit& limit) {
  const Place place{path.string()};
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    throw InputError(place, "this is a folder, not a file");
  }
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw InputError(place, "cannot open the file: " + why_not_opened(path, errno));

  // In pieces, since a pipe has no size.
  std::string bytes;
  std::array<char, 16384> piece{};
  while (stream) {
    stream.read(piece.data(), piece.size());
    bytes.append(piece.data(), static_cast<size_t>(stream.gcount()));
    limit.check(bytes.size(), place);
  }
  if (stream.bad()) throw InputError(place, "cannot read the file");
  return decode_text(bytes, place.file);
}

std::filesystem::path typed_path(const std::filesystem::path& folder, std::string typed) {
  std::error_code ignored;
  if (std::filesystem::exists(folder / typed, ignored)) return folder / typed;
  std::ranges::replace(typed, '\\', '/');
  const char* home = std::getenv("HOME");
  return folder / (home != nullptr && typed.starts_with("~/") ? home + typed.substr(1) : typed);
}

std::string why_not_opened(const std::filesystem::path& path, int error) {
  std::string cause = std::generic_category().message(error);
  if (error != ENOENT) return cause;
  const std::string& name = path.native();
  if (const std::string other = entry_in_other_case(path); !other.empty()) {
    return fmt::format("{}; letter case matters, and there is a '{}'", cause, other);
  }
  if (boost::locale::conv::utf_to_utf<char>(name) != name) {
    return cause + "; its name is not UTF-8, so save the file that names it as UTF-8";
  }
  if (std::ranges::any_of(name, [](unsigned char letter) { return letter < ' '; })) {
    return cause + "; a backslash in double quotes is an escape, so use / or single quotes";
  }
  if (name.find(":/") != std::string::npos) {
    return cause + "; a drive's letter or a URL names no file on this computer";
  }
  return cause;
}

}  // namespace aicsim::configs
