// Users' files: opening them, and reading text however it was saved. All here throws InputError.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "isa/support/limits.h"

namespace aicsim::configs {

// A text file as UTF-8 with plain line feeds, whether it was saved with a byte-order mark, as
// UTF-16 or UTF-32, or with carriage returns. The bytes of other encodings are left as they are.
std::string read_text_file(const std::filesystem::path& path,
                           const limits::Limit& limit = limits::kTextBytes);

// The same for bytes in hand. `file` names them in errors.
std::string decode_text(std::string_view bytes, const std::string& file);

// The file that a user means by `typed`, which may have Windows' backslashes or start with ~/.
std::filesystem::path typed_path(const std::filesystem::path& folder, std::string typed);

// The system's words for `error`, and the likely reason if a file that was named is missing.
std::string why_not_opened(const std::filesystem::path& path, int error);

}  // namespace aicsim::configs
