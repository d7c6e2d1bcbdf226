// Completes an operator that has an information file and a Python implementation, and may have
// nothing else.
#pragma once

#include <filesystem>

#include "host/packages/columns.h"

namespace aicsim::host::packages {

// In the folder that is imported as `impl`, or in its dynamic/. It need not exist.
std::filesystem::path find_implementation(const std::filesystem::path& root, const OpInfo& info);

// Gives a declared operator its algorithms, and if it cannot infer its outputs, those that the
// implementation builds. Throws InputError.
void attach_implementation(const InfoByChip& infos, const std::filesystem::path& root,
                           kernels::Operator& op);

// Gives a declared operator the reference of the built-in one that it hides, if any. Inputs go by
// position. A call that the built-in one refuses, or gives other outputs, has no reference.
void borrow_builtin_reference(kernels::Operator& op);

}  // namespace aicsim::host::packages
