// Deploys packages under ROOT/vendors. Failures throw InputError, and change nothing.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace aicsim::host::packages {

struct InstallOptions {
  std::filesystem::path root;
  bool into_cann = false;  // allows a root inside a CANN installation
  bool force = false;      // allows replacing or removing a folder that aicsim did not make
};

struct Installed {
  std::filesystem::path folder;
  std::vector<std::string> operators;
  bool replaced = false;
  std::optional<std::filesystem::path> kept;  // where the user's files from the old one now are
};

// Takes an archive or a package's folder, and puts it first in load_priority. At every moment
// ROOT/vendors/NAME is the whole old package or the whole new one.
Installed install_package(const std::filesystem::path& source, const InstallOptions& options);
Installed uninstall_package(const std::string& name, const InstallOptions& options);

bool is_package_folder(const std::filesystem::path& folder);
// Throws unless it can be both a folder's name and an item of load_priority.
void check_vendor_name(const std::string& name);

}  // namespace aicsim::host::packages
