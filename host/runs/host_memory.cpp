#include "host/runs/host_memory.h"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "host/runs/slices.h"
#include "isa/support/arithmetic.h"
#include "isa/support/parallel.h"

namespace aicsim::host {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

// Only advice: an older kernel, or one without huge pages, refuses it.
void advise(const void* first, const void* end, int advice) {
  const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  const uintptr_t from = round_up(reinterpret_cast<uintptr_t>(first), page);
  const uintptr_t to = reinterpret_cast<uintptr_t>(end) / page * page;
  if (from < to) madvise(reinterpret_cast<void*>(from), to - from, advice);
}

// Besides the tensors themselves.
double bytes_to_compare(const Job& job) {
  double bytes = 0;
  for (const JobOutput& output : job.outputs) {
    if (output.expect) bytes = std::max(bytes, static_cast<double>(output.expect->desc().bytes()));
  }
  if (job.op == nullptr || !job.op->reference) return bytes;
  const Slices slices(job);
  const auto at_once = static_cast<double>(std::min(slices.count(), parallel_threads()));
  return std::max(bytes, at_once * static_cast<double>(slices.elements_in_each()) * sizeof(double));
}

}  // namespace

void prefault(std::span<const std::span<const std::byte>> tensors) {
  std::vector<std::span<const std::byte>> pages;
  for (const std::span<const std::byte> bytes : tensors) {
    if (bytes.size() < kHugePage / 2) continue;
    for (size_t at = 0; at < bytes.size(); at += kHugePage)
      pages.push_back(bytes.subspan(at, std::min(kHugePage, bytes.size() - at)));
  }
  for_each_in_parallel(pages.size(), [&](size_t i) {
    advise(pages[i].data(), pages[i].data() + pages[i].size(), MADV_POPULATE_WRITE);
  });
}

void prefer_huge_pages(const void* first, size_t bytes) {
  if (bytes >= 2 * kHugePage)
    advise(first, static_cast<const std::byte*>(first) + bytes, MADV_HUGEPAGE);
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

void check_memory_for_inputs(const Job& job, const std::function<bool(const JobInput&)>& is_made) {
  double bytes = 0;
  for (const JobInput& input : job.inputs)
    bytes += is_made(input) ? static_cast<double>(input.desc.bytes()) : 0;
  const auto limit = static_cast<double>(host_memory_bytes());
  if (bytes <= limit) return;
  job.fail_at("inputs", fmt::format("the run needs {} of memory and this computer has {}",
                                    describe_bytes(bytes), describe_bytes(limit)));
}

void check_host_memory(const Job& job, bool with_reference, int64_t available) {
  double tensors = 0;
  for (const JobInput& input : job.inputs) tensors += static_cast<double>(input.desc.bytes());
  for (const JobOutput& output : job.outputs) tensors += static_cast<double>(output.desc.bytes());
  const double for_reference = with_reference ? bytes_to_compare(job) : 0;

  const auto limit = static_cast<double>(available);
  if (tensors + for_reference <= limit) return;
  job.fail_at("inputs",
              fmt::format("the run needs {} of memory and this computer has {}; use {}",
                          describe_bytes(tensors + for_reference), describe_bytes(limit),
                          tensors <= limit ? "--no-reference or --timing-only" : "--timing-only"));
}

}  // namespace aicsim::host
