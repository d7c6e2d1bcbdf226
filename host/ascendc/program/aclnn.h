// The two-step calls by which a host program uses a project's operator.
#pragma once

#include <string>

#include "host/ascendc/project/project.h"

namespace aicsim::host::ascend_c {

// The text of aclnn_<operator>.h. Its calls load the project from its folder as the program runs.
std::string aclnn_header(const ProjectOperator& op);

}  // namespace aicsim::host::ascend_c
