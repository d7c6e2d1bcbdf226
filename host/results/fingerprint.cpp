#include "host/results/fingerprint.h"

#include <fmt/format.h>

#include <fstream>
#include <functional>

namespace aicsim::host {
namespace {

constexpr size_t kHashedAtOnce = size_t{64} << 10;

uint64_t with_piece(uint64_t hash, std::string_view piece) {
  return hash * 0x100000001B3 + std::hash<std::string_view>{}(piece);
}

}  // namespace

std::string FingerprintBuffer::fingerprint() const {
  return fmt::format("{}-{:016x}", bytes_, with_piece(hash_, partial_));
}

void FingerprintBuffer::add(std::string_view text) {
  bytes_ += text.size();
  while (!text.empty()) {
    const std::string_view part = text.substr(0, kHashedAtOnce - partial_.size());
    text.remove_prefix(part.size());
    if (part.size() == kHashedAtOnce) {
      hash_ = with_piece(hash_, part);
    } else if (partial_.append(part).size() == kHashedAtOnce) {
      hash_ = with_piece(hash_, partial_);
      partial_.clear();
    }
  }
}

std::streamsize FingerprintBuffer::xsputn(const char* text, std::streamsize count) {
  constexpr size_t kStaysInCache = size_t{1} << 20;
  for (std::string_view rest(text, count); !rest.empty();) {
    // The file system takes whole, aligned pieces fastest.
    const std::string_view part = rest.substr(0, kStaysInCache - bytes_ % kStaysInCache);
    add(part);
    if (next_ != nullptr && next_->sputn(part.data(), std::ssize(part)) != std::ssize(part))
      return 0;
    rest.remove_prefix(part.size());
  }
  return count;
}

FingerprintBuffer::int_type FingerprintBuffer::overflow(int_type letter) {
  if (letter == traits_type::eof()) return 0;
  const char text = traits_type::to_char_type(letter);
  return xsputn(&text, 1) == 1 ? letter : traits_type::eof();
}

std::string fingerprint(const std::filesystem::path& file) {
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(file))) return {};
  std::ifstream stream(file, std::ios::binary);
  std::string piece(kHashedAtOnce, '\0');
  FingerprintBuffer buffer;
  while (stream) {
    stream.read(piece.data(), std::ssize(piece));
    buffer.sputn(piece.data(), stream.gcount());
  }
  return buffer.fingerprint();
}

}  // namespace aicsim::host
