#include "memory/region.h"

#include <utility>

#include "isa/vector/repeats.h"
#include "memory/global_memory.h"

namespace aicsim::memory {
namespace {

// Folds an axis whose steps touch or overlap into the run.
void fold_into_run(uint64_t& run_bytes, uint32_t& count, uint64_t& stride) {
  if (count > 1 && stride > run_bytes) return;
  run_bytes += (count - 1) * stride;
  count = 1;
  stride = 0;
}

// A mask that enables the first lanes only makes each repeat shorter, if its blocks are contiguous
// or it ends with a block.
void absorb_mask(Region& region) {
  if ((region.mask & (region.mask + 1)) != 0) return;
  const uint64_t lanes = isa::lanes_spanned(region.mask);
  const uint64_t bytes = lanes * region.lane_bytes;
  if (bytes <= region.run_bytes || region.run_stride == region.run_bytes) {
    region.run_bytes = bytes;
    region.runs = 1;
  } else if (bytes % region.run_bytes == 0) {
    region.runs = static_cast<uint32_t>(bytes / region.run_bytes);
  } else {
    return;
  }
  region.lane_bytes = 0;
  region.mask = 0;
}

// Tiles side by side in the rows of one matrix have ranges that overlap, and bytes that do not.
bool are_in_other_columns(const Region& left, const Region& right) {
  const uint64_t pitch = std::max(left.pitch(), right.pitch());
  if (pitch == 0 || (left.pitch() != pitch && !left.is_dense()) ||
      (right.pitch() != pitch && !right.is_dense())) {
    return false;
  }
  const uint64_t offset = (right.base - left.base) % pitch;
  return offset >= left.width() && offset + right.width() <= pitch;
}

}  // namespace

Region Region::of(const isa::Access& access, const isa::Instruction& instruction) {
  const uint64_t base = access.base & ~kBypassL2;
  Region region{.base = base,
                .end = base + access.extent,
                .run_bytes = access.run_bytes,
                .run_stride = access.run_stride,
                .repeat_stride = access.repeat_stride,
                .runs = access.runs,
                .lane_bytes = static_cast<uint16_t>(access.masked_bits / 8),
                .repeats = access.repeats};
  if (region.lane_bytes != 0) {
    const uint64_t lanes = region.runs * region.run_bytes / region.lane_bytes;
    region.mask = __uint128_t{instruction.control.mask_high} << 64 | instruction.control.mask_low;
    region.mask &= ~__uint128_t{0} >> (128 - lanes);
    absorb_mask(region);
    if (region.lane_bytes != 0) return region;
  }
  if (region.runs == 1 || (region.repeats > 1 && region.repeat_stride < region.run_stride)) {
    std::swap(region.runs, region.repeats);
    std::swap(region.run_stride, region.repeat_stride);
  }
  fold_into_run(region.run_bytes, region.runs, region.run_stride);
  if (region.runs == 1) fold_into_run(region.run_bytes, region.repeats, region.repeat_stride);
  return region.is_dense() ? of_range(region.base, region.end) : region;
}

uint64_t Region::pitch() const {
  if (repeats > 1) return repeat_stride;
  return runs > 1 ? run_stride : 0;
}

uint64_t Region::width() const {
  return repeats > 1 ? (runs - 1) * run_stride + run_bytes : run_bytes;
}

bool Coverage::covers(ByteRange range) const {
  const auto found = std::ranges::lower_bound(ranges_, range.end, {}, &ByteRange::end);
  return found != ranges_.end() && found->first <= range.first;
}

bool Coverage::meets(ByteRange range) const {
  const auto found = std::ranges::upper_bound(ranges_, range.first, {}, &ByteRange::end);
  return found != ranges_.end() && found->first < range.end;
}

void Coverage::add(ByteRange range) {
  const auto first = std::ranges::lower_bound(ranges_, range.first, {}, &ByteRange::end);
  auto last = first;
  for (; last != ranges_.end() && last->first <= range.end; ++last) {
    range = {std::min(range.first, last->first), std::max(range.end, last->end)};
  }
  ranges_.insert(ranges_.erase(first, last), range);
}

std::optional<ByteRange> common_bytes(const Region& one, const Region& other) {
  const ByteRange window{std::max(one.base, other.base), std::min(one.end, other.end)};
  if (window.first >= window.end) return std::nullopt;
  if (one.base <= other.base ? are_in_other_columns(one, other)
                             : are_in_other_columns(other, one)) {
    return std::nullopt;
  }
  const bool one_is_simpler =
      uint64_t{one.runs} * one.repeats <= uint64_t{other.runs} * other.repeats;
  const Region& simpler = one_is_simpler ? one : other;
  const Region& finer = one_is_simpler ? other : one;
  std::optional<ByteRange> common;
  simpler.any_stretch(window, [&](uint64_t outer_first, uint64_t outer_end) {
    return finer.any_stretch({outer_first, outer_end}, [&](uint64_t first, uint64_t end) {
      common = {first, end};
      return true;
    });
  });
  return common;
}

}  // namespace aicsim::memory
