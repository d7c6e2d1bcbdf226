#pragma once

#include <cstddef>
#include <future>
#include <memory>
#include <vector>

namespace aicsim::traces {

// Pages for records. The host takes longer to clear fresh memory than a run does to fill it, so in
// a long run another thread asks for each slab of pages before it is needed.
class PagePool {
 public:
  static constexpr size_t kPageBytes = size_t{16} << 10;

  // Valid as long as the pool.
  std::byte* take();
  void give_back(std::byte* page) { free_.push_back(page); }

 private:
  struct Free {
    void operator()(std::byte* slab) const;
  };
  using Slab = std::unique_ptr<std::byte, Free>;

  static Slab allocate(bool clears_now);

  std::vector<Slab> slabs_;
  std::future<Slab> next_;
  std::vector<std::byte*> free_;
};

}  // namespace aicsim::traces
