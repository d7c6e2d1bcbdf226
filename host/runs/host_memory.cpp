#include "host/runs/host_memory.h"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "isa/support/arithmetic.h"

namespace aicsim::host {
namespace {

// Only advice: an older kernel, or one without huge pages, refuses it.
void advise(const void* first, const void* end, int advice) {
  const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  const uintptr_t from = round_up(reinterpret_cast<uintptr_t>(first), page);
  const uintptr_t to = reinterpret_cast<uintptr_t>(end) / page * page;
  if (from < to) madvise(reinterpret_cast<void*>(from), to - from, advice);
}

}  // namespace

void prefault(std::span<const std::byte> bytes) {
  advise(bytes.data(), bytes.data() + bytes.size(), MADV_POPULATE_WRITE);
}

void use_huge_pages_for_heap() {
  constexpr int kHeapStep = 64 << 20;
  constexpr int kLeastMapped = 4 << 20;
  mallopt(M_TOP_PAD, kHeapStep);
  mallopt(M_MMAP_THRESHOLD, kLeastMapped);
  const void* old_end = sbrk(0);
  void* volatile growth = malloc(kLeastMapped / 2);  // volatile, or the pair would be optimised out
  advise(old_end, sbrk(0), MADV_HUGEPAGE);
  free(growth);
}

int64_t host_memory_bytes() {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (int64_t limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  }
  // What `ulimit` and batch systems set.
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA, RLIMIT_RSS}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      bytes = static_cast<int64_t>(std::min<rlim_t>(bytes, limit.rlim_cur));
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
