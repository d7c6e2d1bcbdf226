// Runs a project's tiling function, and compiles its kernel for the call.
#pragma once

#include "host/ascendc/project/project.h"

namespace aicsim::host::ascend_c {

// The workspace that the tiling function asks for, among Compiled::workspaces.
inline constexpr std::string_view kProjectWorkspace = "workspace.user";

kernels::Algorithm project_algorithm(const std::shared_ptr<const ProjectOperator>& op);

}  // namespace aicsim::host::ascend_c
