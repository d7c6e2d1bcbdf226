#include "host/runs/host_memory.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace aicsim::host {

int64_t host_memory_bytes() {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (int64_t limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

void check_host_memory(const Job& job, bool with_reference, int64_t available) {
  double tensors = 0;
  double wide_copies = 0;
  const auto count = [&](const TensorDesc& desc, bool is_widened) {
    tensors += static_cast<double>(desc.bytes());
    if (with_reference && is_widened)
      wide_copies += static_cast<double>(desc.elements()) * sizeof(double);
  };
  for (const JobInput& input : job.inputs) count(input.desc, job.op != nullptr);
  for (const JobOutput& output : job.outputs)
    count(output.desc, job.op != nullptr || output.expect);

  const auto limit = static_cast<double>(available);
  if (tensors + wide_copies <= limit) return;
  job.fail_at("inputs",
              fmt::format("the run needs {} of memory and this computer has {}; use {}",
                          describe_bytes(tensors + wide_copies), describe_bytes(limit),
                          tensors <= limit ? "--no-reference or --timing-only" : "--timing-only"));
}

}  // namespace aicsim::host
