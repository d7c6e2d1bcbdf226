#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace aicsim::configs {

inline constexpr size_t kMaxTextBytes = size_t{64} << 20;

// A text file as UTF-8 with plain line feeds, whether it was saved with a byte-order mark, as
// UTF-16, or with carriage returns. Throws InputError, placed at the file.
std::string read_text_file(const std::filesystem::path& path, size_t max_bytes = kMaxTextBytes);

// The same for bytes in hand. `file` names them in errors.
std::string decode_text(std::string_view bytes, const std::string& file);

}  // namespace aicsim::configs
