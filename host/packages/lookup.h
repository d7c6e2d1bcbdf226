// The deployed packages, in the order in which `kernels::find_operator` asks them. One that is
// broken is named on standard error, once, and passed over.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::host::packages {

inline constexpr const char* kCustomPathVariable = "ASCEND_CUSTOM_OPP_PATH";

// Where `aicsim install` puts vendors/ unless told otherwise; empty if the user has no home.
std::filesystem::path default_install_path();
// The names in the load_priority of a vendors/ folder, first to last. Throws InputError.
std::vector<std::string> read_priority(const std::filesystem::path& vendors);

// The folder of the package that `op` came from, if it did.
std::optional<std::filesystem::path> package_of(const kernels::Operator& op);
// The folders of the packages that have an operator of that name, the first to be asked first.
std::vector<std::filesystem::path> packages_with(std::string_view name);
// The other packages' folders that have one of its name, and then "built-in" if there is one.
std::vector<std::string> hidden_by(const kernels::Operator& op);
// Changes whenever the operator's package does. Empty for any other operator.
std::string identity_of(const kernels::Operator& op);
// The deployed copy of a file that a compiled kernel names as its source.
std::optional<std::filesystem::path> deployed_source(const kernels::Operator* op,
                                                     const std::string& file);

// Each package's Python plugins for the importer, the best package's first.
std::vector<std::filesystem::path> deployed_plugin_files();
// Lets each package's C++ libraries register their plugins, the best package's last. It does
// nothing until the packages change.
void load_package_libraries();

}  // namespace aicsim::host::packages
