// Sets of bytes, and whether two of them meet.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "isa/footprint.h"
#include "isa/instruction.h"

namespace aicsim::memory {

struct ByteRange {
  uint64_t first = 0;
  uint64_t end = 0;
};

// Exactly the bytes that one access touches. Run j of repeat r starts at
// base + r * repeat_stride + j * run_stride, and nothing at or past `end` is touched.
struct Region {
  uint64_t base = 0;
  uint64_t end = 0;
  uint64_t run_bytes = 0;
  uint64_t run_stride = 0;
  uint64_t repeat_stride = 0;
  uint32_t runs = 1;
  uint16_t lane_bytes = 0;  // not 0 if only the lanes in `mask` of each repeat are touched
  uint32_t repeats = 1;
  __uint128_t mask = 0;

  static Region of_range(uint64_t first, uint64_t end) { return {first, end, end - first}; }
  static Region of(const isa::Access& access, const isa::Instruction& instruction);

  bool is_dense() const { return runs == 1 && repeats == 1 && lane_bytes == 0; }
  // The larger stride, or 0 if it is dense; and the bytes that a step of that stride spans.
  uint64_t pitch() const;
  uint64_t width() const;

  // Calls visit(first, end) for each stretch of bytes that meets `window`, cut to it, until one
  // returns true. Returns whether one did.
  template <typename Visit>
  bool any_stretch(ByteRange window, Visit visit) const;

  bool operator==(const Region&) const = default;
};

// Whether the access touches every byte from its base to its extent. A quick test for the usual
// case, which may say no of one that does.
inline bool is_plainly_dense(const isa::Access& access) {
  return (access.runs == 1 || access.run_stride == access.run_bytes) &&
         (access.repeats == 1 || access.repeat_stride == access.runs * access.run_bytes) &&
         access.masked_bits == 0;
}

// A union of ranges.
class Coverage {
 public:
  bool covers(ByteRange range) const;
  bool meets(ByteRange range) const;
  void add(ByteRange range);

 private:
  std::vector<ByteRange> ranges_;  // in order, and apart
};

// Some bytes that are in both: all of them, if both are dense.
std::optional<ByteRange> common_bytes(const Region& one, const Region& other);

namespace detail {

// The steps, of `count`, whose `span` bytes from origin + step * stride meet the window.
inline ByteRange steps_within(uint64_t origin, uint64_t count, uint64_t stride, uint64_t span,
                              ByteRange window) {
  if (window.end <= origin) return {};
  if (count == 1 || stride == 0) return {0, count};
  const uint64_t first =
      window.first < origin + span ? 0 : (window.first - origin - span) / stride + 1;
  return {first, std::min(count, (window.end - origin - 1) / stride + 1)};
}

}  // namespace detail

template <typename Visit>
bool Region::any_stretch(ByteRange window, Visit visit) const {
  window.end = std::min(window.end, end);
  const auto cut = [&](uint64_t from, uint64_t bytes) {
    const uint64_t first = std::max(from, window.first);
    const uint64_t last = std::min(from + bytes, window.end);
    return first < last && visit(first, last);
  };
  const auto visit_run = [&](uint64_t at, uint64_t run) {
    if (lane_bytes == 0) return cut(at, run_bytes);
    const uint64_t lanes = run_bytes / lane_bytes;
    for (uint64_t lane = 0; lane < lanes; ++lane) {
      const uint64_t first = lane;
      while (lane < lanes && (mask >> (run * lanes + lane) & 1) != 0) ++lane;
      if (cut(at + first * lane_bytes, (lane - first) * lane_bytes)) return true;
    }
    return false;
  };
  const ByteRange outer = detail::steps_within(base, repeats, repeat_stride,
                                               (runs - 1) * run_stride + run_bytes, window);
  for (uint64_t repeat = outer.first; repeat < outer.end; ++repeat) {
    const uint64_t origin = base + repeat * repeat_stride;
    const ByteRange inner = detail::steps_within(origin, runs, run_stride, run_bytes, window);
    for (uint64_t run = inner.first; run < inner.end; ++run) {
      if (visit_run(origin + run * run_stride, run)) return true;
    }
  }
  return false;
}

}  // namespace aicsim::memory
