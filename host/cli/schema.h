// JSON Schemas (draft 7) of the files that users write, made from the readers' tables.
#pragma once

#include <string>

namespace aicsim::host {

// It knows the operators and layers that can be found now, those of deployed packages too.
std::string job_schema();
std::string chip_schema();

}  // namespace aicsim::host
