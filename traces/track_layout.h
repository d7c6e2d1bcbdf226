// Fits a pipe's overlapping instructions on one track of a trace viewer, which accepts slices that
// follow or contain one another but drops those that partly overlap.
#pragma once

#include <algorithm>
#include <cstdint>

namespace aicsim::traces {

// In whole nanoseconds, which is all that Perfetto keeps.
struct Slice {
  int64_t begin = 0;
  int64_t end = 0;

  bool operator==(const Slice&) const = default;
};

// An instruction is drawn from where the one before it ended, so that each shows the time that it
// added to its pipe and together they cover just the time that the pipe was occupied. One that
// overtook its predecessor is drawn inside it.
class TrackLayout {
 public:
  // Slices come in program order. An arrow binds to the last slice begun at its time, so a slice
  // that anchors one is at least 1 ns long and shares its beginning with no other.
  Slice place(Slice wanted, bool anchors_arrow) {
    const int64_t least = anchors_arrow ? 1 : 0;
    const auto fit_after = [&](int64_t free_from) {
      const int64_t begin = std::max({wanted.begin, free_from, last_begin_ + least});
      return Slice{begin, std::max(wanted.end, begin + least)};
    };
    Slice slice = fit_after(inner_end_);
    if (slice.end < outer_end_) {
      inner_end_ = slice.end;
    } else {
      slice = fit_after(outer_end_);
      outer_end_ = slice.end;
      inner_end_ = slice.begin + 1;
    }
    last_begin_ = slice.begin;
    return slice;
  }

 private:
  int64_t outer_end_ = 0;
  int64_t inner_end_ = 0;
  int64_t last_begin_ = -1;
};

}  // namespace aicsim::traces
