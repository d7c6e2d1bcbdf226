#pragma once

#include <string>
#include <vector>

#include "host/jobs/job.h"

namespace aicsim::host {

// Where the job saves each output. A model's names are not the user's to change, so a long one is
// cut short, and one that would take an earlier output's file has its position added.
std::vector<std::string> files_of_outputs(const Job& job);

}  // namespace aicsim::host
