// Where the running library's own files are. They are found from the library's path, so an
// installed prefix may be moved. cmake/install.cmake lays out the same folders.
#pragma once

#include <filesystem>

namespace aicsim::host {

// All absolute. An installation may lack a part, such as Python.
struct Installation {
  //                                       In a build tree     In a prefix
  std::filesystem::path library;        // lib/libaicsim.so    the same
  std::filesystem::path programs;       // bin                 the same
  std::filesystem::path cmake_package;  // lib/cmake/aicsim    the same
  std::filesystem::path headers;        // the checkout        include/aicsim
  std::filesystem::path python;         // python              lib/aicsim/python
};

const Installation& installation();

}  // namespace aicsim::host
