// Sorting and merging of (score, index) records.
#include <fmt/format.h>

#include <algorithm>

#include "isa/vector/lanewise.h"

namespace aicsim::isa {
namespace {

struct SortRecord {
  uint32_t score;
  uint32_t index;
};

constexpr uint64_t kSortedAtOnce = 32;
constexpr size_t kMostLists = 4;

// Descending, with NaN first.
template <class T>
bool sorts_before(SortRecord a, SortRecord b) {
  const float first = T::load(a.score);
  const float second = T::load(b.score);
  return first > second || (std::isnan(first) && !std::isnan(second));
}

void sort_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  clear(footprint);
  const uint64_t repeats = operand_of(in, 3);
  if (repeats == 0) return;
  footprint.steps = repeats;
  const std::array<uint64_t, 3> sizes{sizeof(SortRecord), element_bytes(in), sizeof(uint32_t)};
  for (size_t operand = 0; operand < sizes.size(); ++operand) {
    const uint64_t bytes = kSortedAtOnce * sizes[operand];
    add_access(footprint, in, operand, kBlockBytes, kBlockBytes, {bytes / kBlockBytes, kBlockBytes},
               {repeats, bytes});
  }
}

template <class T>
uint64_t sort_records(const Instruction& in, CoreState& state) {
  using Bits = typename T::Bits;
  std::array<SortRecord, kSortedAtOnce> records;
  for (uint64_t r = 0; r < operand_of(in, 3); ++r) {
    for (uint64_t i = 0; i < kSortedAtOnce; ++i) {
      const uint64_t element = r * kSortedAtOnce + i;
      records[i] = {
          read_as<Bits>(ub_at(state, operand_of(in, 1) + element * sizeof(Bits))),
          read_as<uint32_t>(ub_at(state, operand_of(in, 2) + element * sizeof(uint32_t)))};
    }
    std::stable_sort(records.begin(), records.end(), sorts_before<T>);
    write_as(ub_at(state, operand_of(in, 0) + r * sizeof records), records);
  }
  return 0;
}

struct MergeShape {
  explicit MergeShape(const Instruction& in)
      : repeats(operand_of(in, 5)),
        stops_early(in.operands[10] != 0),
        valid_bits(operand_of(in, 11)) {
    for (size_t list = 0; list < kMostLists; ++list) {
      starts[list] = operand_of(in, 1 + list);
      lengths[list] = (valid_bits >> list & 1) != 0 ? operand_of(in, 6 + list) : 0;
      total += lengths[list];
    }
  }

  bool empty() const { return repeats == 0 || total == 0; }

  void check() const {
    if (valid_bits != 3 && valid_bits != 7 && valid_bits != 15) {
      throw Fault(Fault::Kind::Illegal,
                  fmt::format("valid_bits is {}, but must be 3, 7 or 15", valid_bits));
    }
    for (size_t list = 1; list < kMostLists && repeats > 1; ++list) {
      if (stops_early || lengths[list] != lengths[0] ||
          starts[list] != starts[list - 1] + lengths[0] * sizeof(SortRecord)) {
        throw Fault(Fault::Kind::Illegal,
                    "more than one repeat needs four adjacent lists of equal length, and "
                    "stop_when_exhausted=0");
      }
    }
  }

  uint64_t repeats;
  bool stops_early;
  uint64_t valid_bits;
  std::array<uint64_t, kMostLists> starts{};
  std::array<uint64_t, kMostLists> lengths{};
  uint64_t total = 0;
};

// An early stop depends on the data, so this is the footprint of the whole merge.
void merge_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  clear(footprint);
  const MergeShape merge(in);
  if (merge.empty()) return;
  merge.check();
  footprint.steps = merge.repeats * merge.total;
  const Spaced repeats{merge.repeats, merge.total * sizeof(SortRecord)};
  add_access(footprint, in, 0, kBlockBytes, repeats.stride, {}, repeats);
  for (size_t list = 0; list < kMostLists; ++list) {
    if (merge.lengths[list] == 0) continue;
    add_access(footprint, in, 1 + list, sizeof(SortRecord),
               merge.lengths[list] * sizeof(SortRecord), {}, repeats);
  }
}

template <class T>
uint64_t merge_records(const Instruction& in, CoreState& state) {
  const MergeShape merge(in);
  if (merge.empty()) return 0;
  std::array<uint16_t, kMostLists> taken{};
  for (uint64_t r = 0; r < merge.repeats; ++r) {
    const auto record_at = [&](uint64_t start, uint64_t index) {
      return ub_at(state, start + (r * merge.total + index) * sizeof(SortRecord));
    };
    taken = {};
    for (uint64_t written = 0; written < merge.total; ++written) {
      size_t chosen = kMostLists;
      SortRecord best{};
      for (size_t list = 0; list < kMostLists; ++list) {
        if (taken[list] == merge.lengths[list]) continue;
        const auto head = read_as<SortRecord>(record_at(merge.starts[list], taken[list]));
        if (chosen != kMostLists && !sorts_before<T>(head, best)) continue;
        chosen = list;
        best = head;
      }
      write_as(record_at(operand_of(in, 0), written), best);
      if (++taken[chosen] == merge.lengths[chosen] && merge.stops_early) break;
    }
  }
  state.vector.merge_status = std::bit_cast<uint64_t>(taken);
  return 0;
}

}  // namespace

Section sort_section() {
  using namespace operand;
  using enum DType;
  return {"Sorting",
          "A record is 8 bytes: a score in the low bytes of the first four, then a u32 index. The "
          "order is descending, and ties keep their order. These ignore the mask.",
          {
              {.mnemonic = "vbitsort",
               .operands = {writes("dst"), reads("src0"), reads("src1"), repeat_operand()},
               .variants = {{".f16", Float16, Float16, sort_records<F16>},
                            {".f32", Float32, Float32, sort_records<F32>}},
               .footprint = sort_footprint,
               .summary = "Each repeat sorts the next 32 scores of `src0`, with their indices from "
                          "`src1`, into 32 records"},
              {.mnemonic = "vmrgsort4",
               .operands = {writes("dst"), reads("src0"), reads("src1"), reads("src2").otherwise(0),
                            reads("src3").otherwise(0), repeat_operand(), up_to("len0", 4095),
                            up_to("len1", 4095), up_to("len2", 4095).otherwise(0),
                            up_to("len3", 4095).otherwise(0), flag("stop_when_exhausted"),
                            up_to("valid_bits", 15).otherwise(15)},
               .variants = {{".f16", Float16, Float16, merge_records<F16>},
                            {".f32", Float32, Float32, merge_records<F32>}},
               .uses_vector_results = true,
               .footprint = merge_footprint,
               .summary =
                   "Merge the first two, three or four lists, as `valid_bits` is 3, 7 or 15. "
                   "Lists start at multiples of 8. More than one repeat needs four adjacent "
                   "lists of equal length and no early stop; each moves on by their total length"},
          }};
}

}  // namespace aicsim::isa
