#include "memory/l2_tags.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace aicsim::memory {
namespace {

constexpr uint32_t kDirtyLine = 1;
constexpr uint32_t kValidLine = uint32_t{1} << 31;

constexpr uint64_t kUsualWays = 16;

// Makes the line the newest of its set.
void touch_line(uint32_t* set, uint64_t ways, uint32_t tag, uint32_t dirty,
                L2Tags::Outcome& outcome) {
  uint32_t displaced = set[0];
  for (uint64_t way = 1; way < ways && (displaced & ~kDirtyLine) != tag; ++way) {
    std::swap(displaced, set[way]);
  }
  const bool is_hit = (displaced & ~kDirtyLine) == tag;
  set[0] = (is_hit ? displaced : tag) | dirty;
  outcome.misses += is_hit ? 0 : 1;
  outcome.write_backs += is_hit ? 0 : displaced & kDirtyLine;
}

// The same, with a miss in a few SIMD instructions.
[[gnu::always_inline]] inline void touch_usual_line(uint32_t* set, uint32_t tag, uint32_t dirty,
                                                    L2Tags::Outcome& outcome) {
  // Cores often read what another has just read.
  if ((set[0] & ~kDirtyLine) == tag) {
    set[0] |= dirty;
    return;
  }
  using Four = uint32_t __attribute__((vector_size(16)));
  using Halves = int64_t __attribute__((vector_size(16)));
  const auto four_at = [&](size_t way) {
    Four four;
    std::memcpy(&four, set + way, sizeof four);
    return four;
  };
  const auto put_at = [&](size_t way, Four four) { std::memcpy(set + way, &four, sizeof four); };
  const Four a = four_at(0);
  const Four b = four_at(4);
  const Four c = four_at(8);
  const Four d = four_at(12);
  const auto matches = [&](Four four) { return (four & ~kDirtyLine) == tag; };
  const auto any = reinterpret_cast<Halves>(matches(a) | matches(b) | matches(c) | matches(d));
  if ((any[0] | any[1]) != 0) return touch_line(set, kUsualWays, tag, dirty, outcome);
  ++outcome.misses;
  outcome.write_backs += set[kUsualWays - 1] & kDirtyLine;
  put_at(12, four_at(11));
  put_at(9, c);
  put_at(5, b);
  put_at(1, a);
  set[0] = tag | dirty;
}

}  // namespace

L2Tags::L2Tags(const configs::L2Description& description)
    : ways_(static_cast<uint64_t>(description.ways)),
      sets_(static_cast<uint64_t>(description.bytes / description.line_bytes) / ways_),
      entries_(sets_ * ways_ * sizeof(uint32_t)) {}

// Memory is cut into stripes with one line for each set, and each stripe starts at a set of its
// own. So a contiguous range fills the sets evenly, and a strided one does not crowd a few.
template <typename Visit>
[[gnu::always_inline]] inline void L2Tags::walk(const Lines& lines, Visit visit) {
  auto* const entries = reinterpret_cast<uint32_t*>(entries_.data());
  const uint64_t sets = sets_;
  const uint64_t ways = ways_;
  // The stripe of the latest line, so that only a move to another one divides.
  uint64_t stripe_start = 0;
  uint64_t first_set = 0;
  uint32_t tag = kValidLine;
  for (uint64_t row = 0; row < lines.rows; ++row) {
    uint64_t line = lines.first + row * lines.stride;
    for (uint64_t left = lines.count; left > 0;) {
      if (line - stripe_start >= sets) [[unlikely]] {
        const uint64_t stripe = line / sets;
        const uint64_t golden_fraction = static_cast<uint32_t>(stripe * 0x9E3779B9U);
        stripe_start = stripe * sets;
        first_set = (golden_fraction * sets) >> 32;
        tag = static_cast<uint32_t>(stripe << 1) | kValidLine;
      }
      const uint64_t offset = line - stripe_start;
      const uint64_t index = first_set + offset - (first_set + offset >= sets ? sets : 0);
      const uint64_t count = std::min(left, sets - std::max(offset, index));
      uint32_t* const end = entries + (index + count) * ways;
      for (uint32_t* set = entries + index * ways; set != end; set += ways) visit(set, tag);
      line += count;
      left -= count;
    }
  }
}

L2Tags::Outcome L2Tags::touch(const Lines& lines, bool write) {
  empty_ = false;
  // The tags outgrow the host's cache, so ask for scattered sets before waiting for any.
  if (lines.rows > 1) walk(lines, [](uint32_t* set, uint32_t) { __builtin_prefetch(set); });
  Outcome outcome;
  const uint32_t dirty = write ? kDirtyLine : 0;
  if (ways_ != kUsualWays) {
    walk(lines, [&](uint32_t* set, uint32_t tag) { touch_line(set, ways_, tag, dirty, outcome); });
    return outcome;
  }
  // A stream's next chunk comes after the other cores have had their turns.
  const uint64_t ahead = lines.rows == 1 ? lines.count * kUsualWays * sizeof(uint32_t) : 0;
  walk(lines, [&](uint32_t* set, uint32_t tag) {
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(set) + ahead), 1,
                       2);
    touch_usual_line(set, tag, dirty, outcome);
  });
  return outcome;
}

void L2Tags::invalidate(uint64_t first_line, uint64_t count) {
  if (empty_) return;
  walk({first_line, count}, [&](uint32_t* set, uint32_t tag) {
    uint32_t* const kept =
        std::remove_if(set, set + ways_, [&](uint32_t way) { return (way & ~kDirtyLine) == tag; });
    std::fill(kept, set + ways_, 0);
  });
}

void L2Tags::clear() {
  if (!empty_) std::memset(entries_.data(), 0, sets_ * ways_ * sizeof(uint32_t));
  empty_ = true;
}

}  // namespace aicsim::memory
