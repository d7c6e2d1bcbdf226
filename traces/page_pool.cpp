#include "traces/page_pool.h"

#include <sys/mman.h>

#include <chrono>
#include <new>
#include <system_error>
#include <thread>
#include <utility>

namespace aicsim::traces {
namespace {

constexpr size_t kSlabBytes = size_t{2} << 20;  // a huge page
constexpr size_t kPagesInSlab = kSlabBytes / PagePool::kPageBytes;

}  // namespace

void PagePool::Free::operator()(std::byte* slab) const {
  operator delete (slab, std::align_val_t{kSlabBytes});
}

PagePool::Slab PagePool::allocate(bool clears_now) {
  Slab slab(static_cast<std::byte*>(operator new (kSlabBytes, std::align_val_t{kSlabBytes})));
  if (clears_now) {  // only advice, which the host may refuse
    madvise(slab.get(), kSlabBytes, MADV_HUGEPAGE);
    madvise(slab.get(), kSlabBytes, MADV_POPULATE_WRITE);
  }
  return slab;
}

std::byte* PagePool::take() {
  if (free_.empty()) {
    const bool is_ready =
        next_.valid() && next_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    std::byte* slab = slabs_.emplace_back(is_ready ? next_.get() : allocate(false)).get();
    for (size_t page = kPagesInSlab; page-- > 0;) give_back(slab + page * kPageBytes);
  }
  if (free_.size() < kPagesInSlab / 2 && !next_.valid()) {
    // The pool outlives its run, and may be forked. So nothing joins the thread, or waits for it.
    std::packaged_task<Slab(bool)> task(allocate);
    std::future<Slab> slab = task.get_future();
    try {
      std::thread(std::move(task), true).detach();
      next_ = std::move(slab);
    } catch (const std::system_error&) {  // this thread then asks for the slab
    }
  }
  std::byte* page = free_.back();
  free_.pop_back();
  return page;
}

}  // namespace aicsim::traces
