#pragma once

#include <string>

#include "host/jobs/job.h"

namespace aicsim::host {

// Where the job saves this output. A model's names are not the user's to change, so a long one is
// cut short, and one that would take an earlier output's file has its position added.
std::string file_of_output(const Job& job, const std::string& name);

}  // namespace aicsim::host
