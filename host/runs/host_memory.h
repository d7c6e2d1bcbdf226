#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "host/jobs/job.h"

namespace aicsim::host {

// Of this computer, or of the container if that has less.
int64_t host_memory_bytes();

// Throws InputError if a run with values cannot fit in `available`. The kernel would otherwise
// kill the process without a word.
void check_host_memory(const Job& job, bool with_reference, int64_t available);

// The same for just the inputs that are about to be made.
void check_memory_for_inputs(const Job& job, const std::function<bool(const JobInput&)>& is_made);

// Has the host back the large ones of these now, which it otherwise does as each page is first
// written.
void prefault(std::span<const std::span<const std::byte>> tensors);

// For memory that has not been touched yet. It does nothing for a few megabytes.
void prefer_huge_pages(const void* first, size_t bytes);

// Has the C heap grow by huge pages. A run fills several megabytes with small objects, and faulting
// them in page by page takes a fifth of a short simulation. It is for a program's main() to decide.
void use_huge_pages_for_heap();

}  // namespace aicsim::host
