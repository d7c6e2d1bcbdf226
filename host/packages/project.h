// An operator project: the sources from which a package is built. Failures throw InputError.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "traces/embedded_file.h"

namespace aicsim::host::packages {

inline constexpr int kProjectFormatVersion = 1;
inline constexpr std::string_view kProjectFile = "aicsim-project.yaml";

// The files below host/packages/templates.
std::span<const traces::EmbeddedFile> project_templates();

struct BuiltPackage {
  std::filesystem::path folder;  // vendors/NAME, in the project's build/
  std::vector<std::string> operators;
  std::vector<std::string> warnings;
};

// `vendor` replaces the name that the project gives its package.
BuiltPackage build_package(const std::filesystem::path& project,
                           const std::optional<std::string>& vendor = {});

// Whether its CMakeLists.txt is one that builds operators for aicsim.
bool has_cpp_operators(const std::filesystem::path& project);
// Configures build/ against this aicsim, and builds a target there.
void build_cmake_target(const std::filesystem::path& project, const std::string& target);

// Where builds and results go, and so no source is.
bool is_generated_folder(const std::filesystem::path& relative);

}  // namespace aicsim::host::packages
