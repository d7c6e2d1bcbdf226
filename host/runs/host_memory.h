#pragma once

#include <cstdint>

#include "host/jobs/job.h"

namespace aicsim::host {

// Of this computer, or of the container if that has less.
int64_t host_memory_bytes();

// Throws InputError if a run with values cannot fit in `available`. The kernel would otherwise
// kill the process without a word.
void check_host_memory(const Job& job, bool with_reference, int64_t available);

}  // namespace aicsim::host
