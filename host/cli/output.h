// Where a command's results go, and how it says so.
#pragma once

#include <filesystem>

#include "host/cli/options.h"

namespace aicsim::host {

// That of -o, or else out/JOB.
std::filesystem::path choose_folder(const JobArguments& arguments, const Job& job);
// So that a suggested command can be pasted.
std::string as_shell_word(const std::filesystem::path& path);
void mention_backups(const Written& written);
void print_files(const Written& written, const std::filesystem::path& folder);

}  // namespace aicsim::host
