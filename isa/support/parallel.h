// Spreads host work over the host's processors.
#pragma once

#include <cstddef>
#include <functional>

namespace aicsim {

// How many threads `for_each_in_parallel` uses at most.
size_t parallel_threads();

// Calls work(0) to work(count - 1), which begin in that order, on this thread and some others.
// After one throws no more begin, and the exception comes out here. A call from within `work` stays
// on its own thread.
void for_each_in_parallel(size_t count, const std::function<void(size_t)>& work);

}  // namespace aicsim
