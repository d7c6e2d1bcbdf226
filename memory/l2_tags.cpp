#include "memory/l2_tags.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

namespace aicsim::memory {
namespace {

constexpr uint32_t kDirtyLine = 1;
constexpr uint32_t kValidLine = uint32_t{1} << 31;

void age_ways(uint32_t* set, uint64_t ways) {
  std::memmove(set + 1, set, (ways - 1) * sizeof *set);
}

// Through registers, since a call to memmove costs more than the rest of a miss.
template <uint64_t kWays>
void age_ways(uint32_t* set, std::integral_constant<uint64_t, kWays> /*ways*/) {
  std::array<uint32_t, kWays> before;
  std::memcpy(before.data(), set, sizeof before);
  std::memcpy(set + 1, before.data(), sizeof before - sizeof *set);
}

template <typename Count>
void touch_line(uint32_t* set, Count ways, uint32_t tag, uint32_t dirty, L2Tags::Outcome& outcome) {
  // Cores often read what another has just read.
  if ((set[0] & ~kDirtyLine) == tag) {
    set[0] |= dirty;
    return;
  }
  uint32_t matches = 0;
  for (uint64_t way = 0; way < ways; ++way) matches += (set[way] & ~kDirtyLine) == tag ? 1 : 0;
  if (matches == 0) {
    ++outcome.misses;
    outcome.write_backs += set[ways - 1] & kDirtyLine;
    age_ways(set, ways);
    set[0] = tag | dirty;
    return;
  }
  uint32_t displaced = set[0];
  for (uint64_t way = 1; (displaced & ~kDirtyLine) != tag; ++way) std::swap(displaced, set[way]);
  set[0] = displaced | dirty;
}

}  // namespace

L2Tags::L2Tags(const configs::L2Description& description)
    : ways_(static_cast<uint64_t>(description.ways)),
      sets_(static_cast<uint64_t>(description.bytes / description.line_bytes) / ways_),
      entries_(sets_ * ways_ * sizeof(uint32_t)) {}

// Memory is cut into stripes with one line for each set, and each stripe starts at a set of its
// own. So a contiguous range fills the sets evenly, and a strided one does not crowd a few.
template <typename Visit>
void L2Tags::walk(const Lines& lines, Visit visit) {
  auto* const entries = reinterpret_cast<uint32_t*>(entries_.data());
  const uint64_t sets = sets_;
  const uint64_t ways = ways_;
  // The stripe of the latest line, so that only a move to another one divides.
  uint64_t stripe_start = 0;
  uint64_t first_set = 0;
  uint32_t tag = kValidLine;
  for (uint64_t row = 0; row < lines.rows; ++row) {
    const uint64_t first = lines.first + row * lines.stride;
    for (uint64_t line = first; line < first + lines.count; ++line) {
      if (line - stripe_start >= sets) [[unlikely]] {
        const uint64_t stripe = line / sets;
        const uint64_t golden_fraction = static_cast<uint32_t>(stripe * 0x9E3779B9U);
        stripe_start = stripe * sets;
        first_set = (golden_fraction * sets) >> 32;
        tag = static_cast<uint32_t>(stripe << 1) | kValidLine;
      }
      const uint64_t set = first_set + (line - stripe_start);
      visit(entries + (set >= sets ? set - sets : set) * ways, tag);
    }
  }
}

L2Tags::Outcome L2Tags::touch(const Lines& lines, bool write) {
  empty_ = false;
  // The tags outgrow the host's cache, so ask for all of these sets before waiting for any.
  if (lines.count * lines.rows > 1) {
    walk(lines, [](uint32_t* set, uint32_t) { __builtin_prefetch(set); });
  }
  Outcome outcome;
  const uint32_t dirty = write ? kDirtyLine : 0;
  const auto touch_all = [&](auto ways) {
    walk(lines, [&](uint32_t* set, uint32_t tag) { touch_line(set, ways, tag, dirty, outcome); });
  };
  // With a constant number of ways, the search compiles to a few SIMD instructions.
  if (ways_ == 16) {
    touch_all(std::integral_constant<uint64_t, 16>{});
  } else {
    touch_all(ways_);
  }
  // A stream's next chunk comes after the other cores have had their turns.
  if (lines.rows == 1 && lines.count > 1) {
    walk({lines.first + lines.count, lines.count},
         [](uint32_t* set, uint32_t) { __builtin_prefetch(set, 1, 2); });
  }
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
