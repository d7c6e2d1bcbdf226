// One package's folder. Opening it reads only the names of its operators, and an operator's code is
// loaded when it is first asked for. Whatever finds fault here throws InputError.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/packages/columns.h"

namespace aicsim::host::packages {

// The operators that a Python file, a C++ library or the folder of an Ascend C project declares.
std::vector<kernels::Operator> load_prototypes(const std::filesystem::path& source);

class DeployedPackage {
 public:
  explicit DeployedPackage(std::filesystem::path folder);

  std::string name() const { return folder_.filename().string(); }
  const std::filesystem::path& folder() const { return folder_; }
  std::vector<std::string> operator_names() const;
  // Its own spelling of a name or an alias, in any letter case.
  std::optional<std::string> resolve(std::string_view name) const;
  // Runs the AICSIM_PACKAGE of each C++ library, even if it has run before.
  void load_libraries();

  // Takes its own spelling. The operator lasts as long as the package.
  const kernels::Operator& load(const std::string& name);
  bool owns(const kernels::Operator& op) const;

 private:
  struct Entry {
    std::vector<std::string> aliases;
    std::string prototype;  // relative to the folder; empty if it has none
    std::map<std::string, configs::YamlNode> infos;
    std::optional<kernels::Operator> loaded;
  };

  void read_manifest();
  std::filesystem::path implementation_root() const;
  kernels::Operator find_prototype(const std::string& name, const std::string& source);

  std::filesystem::path folder_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, std::vector<kernels::Operator>> prototypes_;  // by source
};

}  // namespace aicsim::host::packages
