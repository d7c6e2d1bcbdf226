#include "isa/support/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace aicsim {

size_t parallel_threads() {
  constexpr int kMostThreads = 8;  // by then the work waits for memory
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return kMostThreads;  // over 1024
  return std::min(CPU_COUNT(&allowed), kMostThreads);
}

void for_each_in_parallel(size_t count, const std::function<void(size_t)>& work) {
  thread_local bool is_inside = false;
  if (count <= 1 || is_inside) {
    for (size_t i = 0; i < count; ++i) work(i);
    return;
  }

  std::atomic<size_t> next = 0;
  std::atomic_flag has_failed;
  std::exception_ptr failure;
  const auto take_turns = [&] {
    is_inside = true;
    try {
      for (size_t i = next++; i < count; i = next++) work(i);
    } catch (...) {
      next = count;
      if (!has_failed.test_and_set()) failure = std::current_exception();
    }
    is_inside = false;
  };
  std::vector<std::jthread> others(std::min(count, parallel_threads()) - 1);
  try {
    for (std::jthread& other : others) other = std::jthread(take_turns);
  } catch (const std::system_error&) {
    // Those that did start do the work.
  }
  take_turns();
  others.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace aicsim
