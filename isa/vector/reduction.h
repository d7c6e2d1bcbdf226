// What the reductions do with each repeat's results. Folding a repeat is left to a function, which
// is plain in the table's rows and SIMD in their kernels.
#pragma once

#include <array>
#include <cstring>
#include <limits>

#include "isa/numerics/lane_types.h"
#include "isa/vector/forms.h"

namespace aicsim::isa {

enum class Fold : uint8_t { Sum, Max, Min };
// The lanes that give one result.
enum class Group : uint8_t { Repeat, Block, Pair };
enum class ExtremeOrder : uint8_t { ValueIndex, IndexValue, Value, Index };

constexpr unsigned groups_in_repeat(Group group, unsigned lanes) {
  return group == Group::Repeat ? 1 : group == Group::Block ? kBlocksPerRepeat : lanes / 2;
}

// What a disabled lane counts as. -0 is the only number that changes no sum.
constexpr float identity_of(Fold fold) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  return fold == Fold::Sum ? -0.0F : fold == Fold::Max ? -kInfinity : kInfinity;
}

struct ReducedRepeat {
  const CoreState& state;
  const Strided& src;
  uint64_t repeat;
  LaneMask mask;
};

// Gives an element for each group.
using FoldFunction = void (*)(const ReducedRepeat&, uint64_t ctrl, std::byte* results);

struct Extreme {
  float value;
  unsigned lane;  // the lowest that has the value
};
using ExtremeFunction = Extreme (*)(const ReducedRepeat&);

// NaN beats every number, and +0 is above -0.
inline bool beats(Fold fold, float a, float b) {
  if (std::isnan(a) || std::isnan(b)) return !std::isnan(b);
  const float winner = fold == Fold::Max ? larger(a, b) : smaller(a, b);
  return std::bit_cast<uint32_t>(winner) != std::bit_cast<uint32_t>(b);
}

constexpr uint64_t extreme_bytes(ExtremeOrder order, uint64_t element) {
  return order == ExtremeOrder::Index ? 4 : order == ExtremeOrder::Value ? element : 2 * element;
}

// `unit` is the size of one repeat's results, which is what dst_rep counts.
inline std::byte* results_of(const Instruction& in, const CoreState& state, uint64_t repeat,
                             uint64_t unit) {
  return ub_at(state, operand_of(in, kReduction.dst.address) +
                          repeat * operand_of(in, kReduction.dst.repeat_stride) * unit);
}

template <class T, Group kGroup, FoldFunction kFold>
uint64_t reduce_groups(const Instruction& in, CoreState& state) {
  constexpr unsigned kLanes = lanes_of(T::kType, T::kType);
  constexpr unsigned kGroups = groups_in_repeat(kGroup, kLanes);
  constexpr unsigned kGroupLanes = kLanes / kGroups;
  constexpr size_t kSize = sizeof(typename T::Bits);
  const Repeats repeats = masked_repeats(in, kReduction.repeat, kLanes);
  const Strided src = strided(in, kReduction.src0, T::kType);
  const uint64_t ctrl = in.control.ctrl;
  const bool accumulates = kGroup == Group::Repeat && in.operands[kReduction.mode] == 1;
  alignas(kBlockBytes) std::array<std::byte, kRepeatBytes> results;
  for (uint64_t r = 0; r < repeats.count; ++r) {
    const LaneMask mask = repeats.mask(r);
    kFold({state, src, r, mask}, ctrl, results.data());
    if (accumulates) {
      uint64_t& total = state.vector.accumulator;
      const auto sum = read_as<typename T::Bits>(results.data());
      total = r == 0 ? sum : T::store(T::load(total) + T::load(sum), ctrl);
      continue;
    }
    std::byte* dst = results_of(in, state, r, kGroups * kSize);
    if (mask == first_lanes(kLanes)) {
      std::memcpy(dst, results.data(), kGroups * kSize);
      continue;
    }
    for (unsigned group = 0; group < kGroups; ++group) {
      if ((mask >> group * kGroupLanes & first_lanes(kGroupLanes)) == 0) continue;
      std::memcpy(dst + group * kSize, &results[group * kSize], kSize);
    }
  }
  return 0;
}

template <class T, Fold kWhich, ExtremeFunction kFind>
uint64_t reduce_to_extremes(const Instruction& in, CoreState& state) {
  using Bits = typename T::Bits;
  constexpr unsigned kLanes = lanes_of(T::kType, T::kType);
  const Repeats repeats = masked_repeats(in, kReduction.repeat, kLanes);
  const Strided src = strided(in, kReduction.src0, T::kType);
  const auto order = static_cast<ExtremeOrder>(in.operands[kReduction.mode]);
  float best = 0;
  for (uint64_t r = 0; r < repeats.count; ++r) {
    const Extreme extreme = kFind({state, src, r, repeats.mask(r)});
    const Bits value = T::store(extreme.value, in.control.ctrl);
    const auto lane = static_cast<Bits>(extreme.lane);
    if (r == 0 || beats(kWhich, extreme.value, best)) {
      best = extreme.value;
      state.vector.extreme = (r * kLanes + lane) << 32 | value;
    }
    std::byte* dst = results_of(in, state, r, extreme_bytes(order, sizeof value));
    switch (order) {
      case ExtremeOrder::ValueIndex:
        write_as(dst, std::array{value, lane});
        break;
      case ExtremeOrder::IndexValue:
        write_as(dst, std::array{lane, value});
        break;
      case ExtremeOrder::Value:
        write_as(dst, value);
        break;
      case ExtremeOrder::Index:
        write_as(dst, uint32_t{lane});
        break;
    }
  }
  return 0;
}

}  // namespace aicsim::isa
