#include "kernels/passes/sync/ordering.h"

#include <algorithm>

namespace aicsim::kernels::passes {

Ordering::Ordering(const SyncPlan& plan, size_t statements, size_t iterations)
    : plan_(plan), statements_(statements), clocks_(statements * iterations) {}

void Ordering::update(size_t first, size_t end) {
  for (size_t step = first; step < end; ++step) {
    auto& clocks = clocks_[step];
    clocks = {};
    if (step > 0) clocks = clocks_[step - 1];
    const size_t statement = step % statements_;
    const size_t iteration = step / statements_;

    const Barriers& barriers = plan_.barriers[statement];
    for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
      if (barriers[index_of(Pipe::All)]) clocks[pipe].fill(step);
      // The scalar unit keeps its own accesses in order.
      if (barriers[pipe] || pipe == index_of(Pipe::S)) clocks[pipe][pipe] = step;
    }
    for (const PlannedFlag& flag : plan_.flags) {
      const auto distance = static_cast<size_t>(flag.distance);
      if (flag.sink != statement || iteration < distance) continue;
      const size_t set_at = (iteration - distance) * statements_ + flag.source;
      Clock carried = clocks_[set_at][flag.from];
      carried[flag.from] = set_at + 1;
      for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
        clocks[flag.to][pipe] = std::max(clocks[flag.to][pipe], carried[pipe]);
      }
    }
  }
}

}  // namespace aicsim::kernels::passes
