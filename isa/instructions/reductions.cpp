// Sums and extremes across lanes.
#include <optional>

#include "isa/support/arithmetic.h"
#include "isa/vector/lanewise.h"
#include "isa/vector/reduction.h"

namespace aicsim::isa {
namespace {

// A balanced tree: neighbours first, then neighbouring results.
template <class T, Fold kFold, Group kGroup>
void fold_plainly(const ReducedRepeat& from, uint64_t ctrl, std::byte* results) {
  constexpr unsigned kLanes = lanes_of(T::kType, T::kType);
  constexpr unsigned kGroups = groups_in_repeat(kGroup, kLanes);
  RepeatData data;
  read_repeat(from.state, from.src, from.repeat, from.mask, data);
  std::array<float, kLanes> values;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    values[lane] = has_lane(from.mask, lane) ? data.get<T>(lane) : identity_of(kFold);
  }
  for (size_t count = kLanes / 2; count >= kGroups; count /= 2) {
    for (size_t i = 0; i < count; ++i) {
      const float a = values[2 * i];
      const float b = values[2 * i + 1];
      values[i] = kFold == Fold::Sum   ? T::load(T::store(a + b, ctrl))
                  : kFold == Fold::Max ? larger(a, b)
                                       : smaller(a, b);
    }
  }
  for (size_t i = 0; i < kGroups; ++i) {
    write_as(results + i * sizeof(typename T::Bits), T::store(values[i], ctrl));
  }
}

template <class T, Fold kWhich>
Extreme find_extreme_plainly(const ReducedRepeat& from) {
  RepeatData data;
  read_repeat(from.state, from.src, from.repeat, from.mask, data);
  Extreme best{};
  bool first = true;
  for (unsigned lane = 0; lane < lanes_of(T::kType, T::kType); ++lane) {
    if (!has_lane(from.mask, lane)) continue;
    if (first || beats(kWhich, data.get<T>(lane), best.value)) best = {data.get<T>(lane), lane};
    first = false;
  }
  return best;
}

// `result_bytes` is for one group, and 0 if nothing is written.
void add_reduction(Footprint& footprint, const Instruction& in, Group group,
                   uint64_t result_bytes) {
  clear(footprint);
  const Repeats repeats = masked_repeats(in, kReduction.repeat, lanes_of(in));
  if (repeats.count == 0) return;
  footprint.steps = repeats.count;
  if (result_bytes > 0) {
    const unsigned groups = groups_in_repeat(group, repeats.lanes);
    const uint64_t unit = groups * result_bytes;
    const uint64_t run = std::min<uint64_t>(unit, kBlockBytes);
    const uint64_t stride = operand_of(in, kReduction.dst.repeat_stride) * unit;
    const auto end_of = [&](uint64_t r) {
      return r * stride +
             ceil_div(lanes_spanned(repeats.mask(r)), repeats.lanes / groups) * result_bytes;
    };
    add_access(footprint, in, kReduction.dst.address, run, run, {unit / run, run},
               {repeats.count, stride})
        .extent =
        std::max(end_of(repeats.count - 1), repeats.count > 1 ? end_of(repeats.count - 2) : 0);
  }
  add_lanes(footprint, in, strided(in, kReduction.src0, in.opcode->dtype), repeats);
}

template <Group kGroup>
void groups_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  const bool accumulates = kGroup == Group::Repeat && in.operands[kReduction.mode] == 1;
  add_reduction(footprint, in, kGroup, accumulates ? 0 : element_bytes(in));
}

void extremes_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  const auto order = static_cast<ExtremeOrder>(in.operands[kReduction.mode]);
  add_reduction(footprint, in, Group::Repeat, extreme_bytes(order, element_bytes(in)));
}

// A row with a last operand is one that can also leave its result in a register.
Row reduction_row(std::string mnemonic, FootprintFunction footprint, ExecuteFunction f16,
                  ExecuteFunction f32, std::string_view summary,
                  const std::optional<RowOperand>& last) {
  using namespace operand;
  Row row{.mnemonic = std::move(mnemonic),
          .operands = {writes("dst"), reads("src"), repeat_operand(),
                       up_to("dst_rep", 65535).otherwise(1), block_stride_operand("src_blk", 65535),
                       repeat_stride_operand("src_rep", 65535)},
          .variants = {{".f16", DType::Float16, DType::Float16, f16},
                       {".f32", DType::Float32, DType::Float32, f32}},
          .uses_vector_results = last.has_value(),
          .footprint = footprint,
          .summary = summary};
  if (last) row.operands.push_back(*last);
  return row;
}

template <Fold kFold, Group kGroup>
Row group_reduction(std::string mnemonic, std::string_view summary,
                    const std::optional<RowOperand>& last = std::nullopt) {
  return reduction_row(std::move(mnemonic), groups_footprint<kGroup>,
                       reduce_groups<F16, kGroup, fold_plainly<F16, kFold, kGroup>>,
                       reduce_groups<F32, kGroup, fold_plainly<F32, kFold, kGroup>>, summary, last);
}

template <Fold kWhich>
Row extreme_reduction(std::string mnemonic, std::string_view summary) {
  return reduction_row(std::move(mnemonic), extremes_footprint,
                       reduce_to_extremes<F16, kWhich, find_extreme_plainly<F16, kWhich>>,
                       reduce_to_extremes<F32, kWhich, find_extreme_plainly<F32, kWhich>>, summary,
                       operand::up_to("order", 3).otherwise(0));
}

}  // namespace

Section reduction_section() {
  return {
      "Reductions",
      "The mask chooses the lanes that count. `dst_rep` is in units of one repeat's results, and "
      "`dst` is a multiple of that size (of 32 for `vcpadd`). Sums add neighbours, then "
      "neighbouring sums, and so on, rounding to the element type each time. A block or pair with "
      "no enabled lane writes nothing.",
      {
          group_reduction<Fold::Sum, Group::Repeat>(
              "vcadd",
              "The sum of each repeat. Mode 1 writes nothing, and leaves the total of all repeats "
              "for `get_acc_val`",
              operand::flag("mode")),
          extreme_reduction<Fold::Max>(
              "vcmax",
              "The largest of each repeat and the lowest lane that has it. Order 0 writes the "
              "value and then the lane, as an integer of the same width; 1 the lane and then the "
              "value; 2 only the value; 3 only the lane, as a u32"),
          extreme_reduction<Fold::Min>("vcmin", "As `vcmax`, for the smallest"),
          group_reduction<Fold::Sum, Group::Block>("vcgadd", "The sum of each block"),
          group_reduction<Fold::Max, Group::Block>("vcgmax", "The largest of each block"),
          group_reduction<Fold::Min, Group::Block>("vcgmin", "The smallest of each block"),
          group_reduction<Fold::Sum, Group::Pair>("vcpadd", "The sum of each pair of lanes"),
      }};
}

}  // namespace aicsim::isa
