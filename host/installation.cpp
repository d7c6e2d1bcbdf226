#include "host/installation.h"

#include <dlfcn.h>

#include <fstream>
#include <stdexcept>
#include <string>

namespace aicsim::host {
namespace {

std::filesystem::path find_own_library() {
  static constexpr char kInThisLibrary = 0;
  Dl_info info{};
  if (dladdr(&kInThisLibrary, &info) == 0 || info.dli_fname == nullptr) {
    throw std::runtime_error("cannot tell where the aicsim library was loaded from");
  }
  return std::filesystem::weakly_canonical(std::filesystem::absolute(info.dli_fname));
}

Installation locate_installation() {
  const std::filesystem::path library = find_own_library();
  const std::filesystem::path root = library.parent_path().parent_path();
  Installation found{.library = library,
                     .programs = root / "bin",
                     .cmake_package = root / "lib/cmake/aicsim",
                     .headers = root / "include/aicsim",
                     .python = root / "lib/aicsim/python"};
  if (root.filename() == "aicsim.prefix") found.python = root.parent_path();  // pip's layout
  // Only a build tree has this file.
  std::ifstream marker(root / "lib/aicsim-checkout.txt");
  if (std::string checkout; std::getline(marker, checkout)) {
    found.headers = checkout;
    found.python = root / "python";
  }
  return found;
}

}  // namespace

const Installation& installation() {
  static const Installation kFound = locate_installation();
  return kFound;
}

}  // namespace aicsim::host
