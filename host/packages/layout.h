// Where things are in a package's folder, vendors/NAME. docs/packages.md describes it.
#pragma once

#include <string_view>

namespace aicsim::host::packages {

inline constexpr int kPackageFormatVersion = 1;

inline constexpr std::string_view kVendorsFolder = "vendors";
inline constexpr std::string_view kPriorityFile = "config.ini";  // beside the packages

inline constexpr std::string_view kTbeFolder = "op_impl/ai_core/tbe";
inline constexpr std::string_view kInfoFolder = "op_impl/ai_core/tbe/config";
inline constexpr std::string_view kPrototypeFolder = "op_proto";
inline constexpr std::string_view kPluginFolder = "framework";
inline constexpr std::string_view kEnvironmentScript = "bin/set_env.bash";

// Apart from the vendor's own files, so that neither side loads the other's libraries.
inline constexpr std::string_view kPackageManifest = "aicsim/package.json";
inline constexpr std::string_view kLibraryFolder = "aicsim/lib";
inline constexpr std::string_view kDefinesSuffix = ".defines";  // beside a library: its macros
inline constexpr std::string_view kInstalledList = "aicsim/installed.txt";
inline constexpr std::string_view kSourceFolder = "aicsim/sources";
inline constexpr std::string_view kAscendCFolder = "aicsim/ascendc";

}  // namespace aicsim::host::packages
