#pragma once

#include <algorithm>
#include <vector>

#include "isa/machine.h"

namespace aicsim::traces {

// Measures the union of intervals that come roughly in the order of their ends. It forgets all but
// the last few thousand gaps, and an interval that reaches further back fills only those.
class IntervalUnion {
 public:
  // Returns how many cycles were new.
  Cycle add(Cycle start, Cycle end) {
    start = std::max(start, forgotten_to_);
    if (start >= end) return 0;
    auto last = pieces_.end();
    while (last != pieces_.begin() && (last - 1)->start > end) --last;
    auto first = last;
    Cycle known = 0;
    for (; first != pieces_.begin() && (first - 1)->end >= start; --first) {
      const Piece& piece = *(first - 1);
      known += piece.end - piece.start;
      start = std::min(start, piece.start);
      end = std::max(end, piece.end);
    }
    if (first == last) {
      pieces_.insert(first, {start, end});
    } else {
      *first = {start, end};
      pieces_.erase(first + 1, last);
    }
    if (pieces_.size() > 2 * kPiecesKept) {
      forgotten_to_ = pieces_[kPiecesKept - 1].end;
      pieces_.erase(pieces_.begin(), pieces_.begin() + kPiecesKept);
    }
    return end - start - known;
  }

 private:
  static constexpr size_t kPiecesKept = 2048;
  struct Piece {
    Cycle start;
    Cycle end;
  };

  std::vector<Piece> pieces_;
  Cycle forgotten_to_ = 0;
};

}  // namespace aicsim::traces
