// What the rows that move data between memories share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "isa/support/arithmetic.h"
#include "isa/table/semantics.h"

namespace aicsim::isa {

// Calls visit(run, offset in it, bytes) for each run's share of a piece of a transfer.
template <class Visit>
void for_each_share(uint64_t run_bytes, uint64_t first, uint64_t bytes, Visit visit) {
  if (bytes == 0) return;
  uint64_t offset = first % run_bytes;
  for (uint64_t run = first / run_bytes; bytes > 0; ++run) {
    const uint64_t share = std::min(bytes, run_bytes - offset);
    visit(run, offset, share);
    bytes -= share;
    offset = 0;
  }
}

// The atomic type may be wider than the transfer's. An element goes with its first byte.
void keep_atomic_elements_whole(const Instruction& in, uint64_t& first, uint64_t& bytes);

// Fills in the work of a move whose destination and source, if it has one, have been added.
inline Work& note_move(Footprint& footprint) {
  const Access& dst = footprint.accesses[0];
  const uint64_t bursts = uint64_t{dst.runs} * dst.repeats;
  return footprint.work = {.from = footprint.accesses[footprint.count > 1 ? 1 : 0].space,
                           .to = dst.space,
                           .bytes = bursts * dst.run_bytes,
                           .bursts = bursts};
}

// These throw Fault, naming the operand. `why` completes "n is 3, but must be a multiple of 16".
void require_multiple(const Instruction& in, size_t operand, uint64_t multiple,
                      std::string_view why = "");
UnitFlag unit_flag_of(const Instruction& in, size_t operand);

}  // namespace aicsim::isa
