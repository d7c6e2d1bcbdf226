#include "kernels/ascendc/dependences.h"

#include <algorithm>
#include <tuple>

namespace aicsim::ascendc {
namespace {

// So many of a pipe's latest accesses stay exact. Older ones that meet are merged.
constexpr size_t kExactTouches = 16;
// In GM they merge across gaps too, though never as wide as the one between two tensors.
constexpr uint64_t kLowestGlobalAddress = uint64_t{1} << 32;
constexpr uint64_t kMergedGlobalGap = uint64_t{8} << 20;

bool absorb(Touch& into, const Touch& touch, uint64_t gap) {
  if (into.writes != touch.writes || touch.first > into.end + gap || into.first > touch.end + gap) {
    return false;
  }
  into = {std::min(into.first, touch.first), std::max(into.end, touch.end), into.writes,
          std::max(into.epoch, touch.epoch)};
  return true;
}

// A loop comes back to the same few buffers, and only the latest touch of each counts.
void append(std::vector<Touch>& history, const Touch& touch) {
  constexpr ptrdiff_t kRecent = 8;
  Touch* const end = history.data() + history.size();
  const ptrdiff_t recent = touch.first < kLowestGlobalAddress ? kRecent : 0;
  const Touch* const first = end - std::min(recent, std::ssize(history));
  Touch* last = nullptr;
  for (Touch* old = end; old != first;) {
    --old;
    if (old->first != touch.first || old->end != touch.end || old->writes != touch.writes) continue;
    last = std::move(old + 1, end, old);
    break;
  }
  if (last == nullptr) last = &history.emplace_back();
  // Member by member: to read it whole would wait for the stores that have just made it.
  last->first = touch.first;
  last->end = touch.end;
  last->writes = touch.writes;
  last->epoch = touch.epoch;
}

}  // namespace

bool Dependences::meets(const std::vector<Touch>& history, int32_t complete,
                        std::span<const Touch> touches) {
  for (auto old = history.rbegin(); old != history.rend() && old->epoch > complete; ++old) {
    for (const Touch& touch : touches) {
      if (touch.first < old->end && old->first < touch.end && (touch.writes || old->writes)) {
        return true;
      }
    }
  }
  return false;
}

void Dependences::note_access(Pipe pipe, std::span<const Touch> touches) {
  constexpr int kNeighbours = 4;
  const size_t slot = slot_of(pipe);
  std::vector<Touch>& history = histories_[slot].touches;
  for (const Touch& given : touches) {
    const Touch touch{given.first, given.end, given.writes, epoch_};
    bool is_absorbed = false;
    auto old = history.rbegin();
    for (int i = 0; i < kNeighbours && !is_absorbed; ++i, ++old) {
      if (old == history.rend() || old->epoch != epoch_) break;
      is_absorbed = absorb(*old, touch, 0);
    }
    if (!is_absorbed) append(history, touch);
  }
  if (history.size() > histories_[slot].limit + 4 * kExactTouches) shorten(slot);
}

void Dependences::shorten(size_t pipe) {
  std::vector<Touch>& history = histories_[pipe].touches;
  const auto older = std::span(history).first(history.size() - kExactTouches);
  std::ranges::sort(older, {},
                    [](const Touch& touch) { return std::tuple(touch.writes, touch.first); });
  size_t kept = 0;
  for (const Touch touch : older) {
    if (pipe != kScalarSlot && touch.epoch <= clocks_[kScalarSlot][pipe]) continue;
    const uint64_t gap = touch.first >= kLowestGlobalAddress ? kMergedGlobalGap : 0;
    if (kept == 0 || !absorb(older[kept - 1], touch, gap)) older[kept++] = touch;
  }
  std::ranges::stable_sort(older.first(kept), {}, &Touch::epoch);
  history.erase(history.begin() + static_cast<ptrdiff_t>(kept), history.end() - kExactTouches);
  histories_[pipe].limit = 2 * kept;
}

void Dependences::note_barrier(Pipe pipe) {
  if (pipe == Pipe::All) return forget();
  const size_t slot = slot_of(pipe);
  if (follows(pipe)) {
    const int32_t epoch = end_epoch();
    clocks_[slot][slot] = epoch;
  }
}

// All that has been touched then counts as under way, which costs one needless wait at most.
void Dependences::start_over() {
  epoch_ = 1;
  std::ranges::fill(clocks_, Clock{});
  std::ranges::fill(flags_, Clock{});
  for (History& history : histories_) {
    for (Touch& touch : history.touches) touch.epoch = epoch_;
  }
}

void Dependences::forget() {
  for (History& history : histories_) {
    history.touches.clear();
    history.limit = 0;
  }
}

}  // namespace aicsim::ascendc
