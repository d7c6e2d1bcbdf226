// Compiled code in this process: a kernel that has no host program, or a project's host code.
#pragma once

#include <string>
#include <vector>

#include "host/ascendc/api/launch.h"
#include "host/ascendc/compiler/toolchain.h"

namespace aicsim::host::ascend_c {

// It stays loaded until the process ends, so loading it again runs no constructor.
struct Module {
  void* handle = nullptr;
  std::filesystem::path file;
  std::vector<std::filesystem::path> sources;

  const void* find(const std::string& symbol) const;  // null if it has none
  // The kernel that export_kernel() named, and its build for the cube cores if there is one.
  const abi::Entry& kernel() const;
  const abi::Entry* cube_kernel() const;
};

// Throws InputError.
Module load_module(const std::vector<Unit>& units);

// A unit with the flags and macros of a kernel that aicsim launches itself.
Unit kernel_unit(const std::filesystem::path& source, const Words& flags, std::string prelude);

// For a unit's epilogue. It names the kernel's type aicsim_kernel_type.
std::string export_kernel(const Translation& translation, const DefinedKernel& kernel,
                          const std::string& template_arguments);
// Errors in the lines that follow are then placed there.
std::string line_marker(const Place& place);

}  // namespace aicsim::host::ascend_c
