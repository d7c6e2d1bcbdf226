#include "memory/banks.h"

#include <algorithm>

#include "isa/support/arithmetic.h"
#include "memory/ring.h"

namespace aicsim::memory {
namespace {

constexpr int kAnswerBits = 11;
constexpr uint64_t kMostStepsPlayed = 1024;  // past that the pattern has long been repeating
constexpr uint64_t kBankRowBytes = kBlockBytes;

}  // namespace

Banks::Banks(const configs::BufferDescription& buffer, Cycle write_delay)
    : groups_(static_cast<uint32_t>(buffer.bank_groups)),
      bank_blocks_(static_cast<uint32_t>(round_up(
          ceil_div(buffer.bytes / kBlockBytes, buffer.banks_per_group), buffer.bank_groups))),
      write_delay_(write_delay),
      answers_(size_t{1} << kAnswerBits) {}

Cycle Banks::cycles(const isa::Footprint& footprint, FineCycles step_time) {
  Pattern pattern{.steps = footprint.steps, .step_time = step_time};
  uint64_t hash = footprint.steps ^ step_time;
  size_t count = 0;
  for (const isa::Access& access : footprint) {
    // Bit streams, reductions' results and whole lists do not pass through block by block.
    const bool streams =
        access.repeats == footprint.steps && access.base % kBankRowBytes == 0 &&
        access.repeat_stride % kBankRowBytes == 0 &&
        access.runs * ceil_div(access.run_bytes, kBankRowBytes) <= Wanted::kMostPerStream;
    if (!streams || count == kMostStreams) continue;
    const Stream& stream = pattern.streams[count++] = stream_of(access);
    hash = (hash + stream.base + (uint64_t{stream.run_stride} << 24) +
            (uint64_t{stream.repeat_stride} << 40)) *
           0x9E3779B97F4A7C15;
  }
  // One group is how a chip file says that a buffer is not banked.
  if (count == 0 || groups_ == 1) return whole_cycles(footprint.steps * step_time);

  Answer& answer = answers_[hash >> (64 - kAnswerBits)];
  if (answer.pattern != pattern) answer = {pattern, play(pattern)};
  return answer.cycles;
}

Banks::Stream Banks::stream_of(const isa::Access& access) const {
  auto base = static_cast<uint32_t>(access.base / kBankRowBytes);
  // Within one bank the row makes no difference, so tiles at many addresses share an answer.
  const uint32_t within = base % bank_blocks_;
  if (within + access.extent / kBankRowBytes <= bank_blocks_) base -= within & ~(groups_ - 1);
  // One block that feeds every position is read once.
  const uint32_t runs = access.run_stride == 0 ? 1 : access.runs;
  return {.base = base,
          .run_stride = static_cast<uint32_t>(access.run_stride / kBankRowBytes),
          .repeat_stride = static_cast<uint32_t>(access.repeat_stride / kBankRowBytes),
          .runs = static_cast<uint8_t>(runs),
          .run_blocks = static_cast<uint8_t>(ceil_div(access.run_bytes, kBankRowBytes)),
          .is_write = static_cast<uint16_t>(access.kind != isa::AccessKind::Read)};
}

void Banks::want(const Pattern& pattern, uint64_t step, bool write, Wanted& wanted) const {
  for (const Stream& stream : pattern.streams) {
    if ((stream.is_write != 0) != write) continue;
    for (uint32_t run = 0; run < stream.runs; ++run) {
      const uint32_t first = stream.base + static_cast<uint32_t>(step) * stream.repeat_stride +
                             run * stream.run_stride;
      for (uint32_t block = 0; block < stream.run_blocks; ++block) {
        wanted.banks[wanted.count++] = {static_cast<uint8_t>((first + block) & (groups_ - 1)),
                                        static_cast<uint8_t>((first + block) / bank_blocks_)};
      }
    }
  }
}

Cycle Banks::play(const Pattern& pattern) const {
  const uint64_t steps = std::min(pattern.steps, kMostStepsPlayed);
  Wanted reads;
  Wanted writes;
  Ring<Cycle> write_due;  // of each step that has been read
  uint64_t next_read = 0;
  uint64_t next_write = 0;
  bool reading = false;
  Bandwidth unit;
  Cycle unit_done = 0;
  Cycle now = 0;

  // Serves the first that it can in each group, and keeps the rest. Returns the groups used.
  const auto serve = [](Wanted& wanted, auto may_serve) {
    uint64_t used = 0;
    size_t left = 0;
    for (size_t i = 0; i < wanted.count; ++i) {
      const Bank bank = wanted.banks[i];
      if (((used >> bank.group) & 1) == 0 && may_serve(bank)) {
        used |= uint64_t{1} << bank.group;
      } else {
        wanted.banks[left++] = bank;
      }
    }
    wanted.count = left;
    return used;
  };

  for (; next_write < steps || writes.count > 0; ++now) {
    if (writes.count == 0 && !write_due.empty() && write_due.front() <= now) {
      write_due.pop();
      want(pattern, next_write++, true, writes);
    }
    std::array<uint8_t, 64> bank_written;
    const uint64_t groups_written = serve(writes, [&](Bank bank) {
      bank_written[bank.group] = bank.index;
      return true;
    });

    if (!reading && next_read < steps && unit.free_at() <= now) {
      want(pattern, next_read++, false, reads);
      unit_done = unit.reserve(now, pattern.step_time);
      reading = true;
    }
    serve(reads, [&](Bank bank) {
      return ((groups_written >> bank.group) & 1) == 0 || bank_written[bank.group] != bank.index;
    });
    if (reading && reads.count == 0) {
      write_due.push(now + write_delay_);
      reading = false;
    }
  }
  const Cycle played = std::max(now - write_delay_, unit_done);
  return steps == pattern.steps ? played : ceil_div(played * pattern.steps, steps);
}

}  // namespace aicsim::memory
