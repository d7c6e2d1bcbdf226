#include "cores/unit_flags.h"

#include <algorithm>
#include <cstring>

namespace aicsim::cores {
namespace {

constexpr uint64_t kUnitBytes = 512;

uint64_t units_up_to(uint64_t end) {
  // The rows that pad a fractal are written and read with it.
  return (end + kResultFractalBytes - 1) / kResultFractalBytes * (kResultFractalBytes / kUnitBytes);
}

}  // namespace

UnitFlags::UnitFlags(const configs::CoreKind& kind)
    : latency_(kind.cube.unit_flag_latency),
      full_(units_up_to(static_cast<uint64_t>(kind.bytes_of(Space::L0C)))),
      times_(full_.size()) {}

void UnitFlags::reset() {
  if (latest_ == 0) return;
  std::ranges::fill(full_, 0);
  std::ranges::fill(times_, Times{});
  latest_ = 0;
}

template <typename Visit>
void UnitFlags::for_each_range(const isa::Access& access, Visit visit) const {
  for (uint64_t repeat = 0; repeat < access.repeats; ++repeat) {
    for (uint64_t run = 0; run < access.runs; ++run) {
      const uint64_t address =
          access.base + repeat * access.repeat_stride + run * access.run_stride;
      const uint64_t end =
          std::min<uint64_t>(units_up_to(address + access.run_bytes), full_.size());
      const uint64_t first = address / kUnitBytes;
      if (first < end) visit(first, end - first);
    }
  }
}

uint64_t UnitFlags::count_units(const isa::Access& access) const {
  uint64_t units = 0;
  for_each_range(access, [&](uint64_t, uint64_t count) { units += count; });
  return units;
}

std::optional<UnitFlags::Permit> UnitFlags::permit(const isa::Access& access, bool full,
                                                   Cycle earliest, Cycle duration) const {
  bool ready = true;
  for_each_range(access, [&](uint64_t first, uint64_t count) {
    ready = ready && std::memchr(&full_[first], full ? 0 : 1, count) == nullptr;
  });
  if (!ready) return std::nullopt;
  Permit permit{.begin = earliest};
  if (latest_ < earliest) return permit;

  const uint64_t units = count_units(access);
  uint64_t passed = 0;
  for_each_range(access, [&](uint64_t first, uint64_t count) {
    for (uint64_t unit = first; unit < first + count; ++unit) {
      const Cycle reached_after = passed++ * duration / units;
      const Times& times = times_[unit];
      permit.begin = std::max(permit.begin, times.usable - std::min(times.usable, reached_after));
      permit.settled = std::max(permit.settled, times.settled);
    }
  });
  return permit;
}

void UnitFlags::flip(const isa::Access& access, bool full, Cycle begin, Cycle end, Cycle settled) {
  const uint64_t units = count_units(access);
  uint64_t passed = 0;
  for_each_range(access, [&](uint64_t first, uint64_t count) {
    for (uint64_t unit = first; unit < first + count; ++unit) {
      full_[unit] = full ? 1 : 0;
      times_[unit] = {begin + ++passed * (end - begin) / units + latency_, settled};
    }
  });
  latest_ = std::max({latest_, end + latency_, settled});
}

}  // namespace aicsim::cores
