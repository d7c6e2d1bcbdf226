// Fill, copy, broadcast, gather and compact. These move bits, and never change them.
#include "isa/support/arithmetic.h"
#include "isa/vector/lanewise.h"

namespace aicsim::isa {
namespace {

uint64_t fill_lanes(const Instruction& in, CoreState& state) {
  map_repeats(kFill, in, state, [](const Instruction& self, uint64_t scalar, RepeatOperands& data) {
    data.dst.fill(scalar, element_bytes(self));
  });
  return 0;
}

uint64_t copy_lanes(const Instruction& in, CoreState& state) {
  map_repeats(kUnary, in, state,
              [](const Instruction&, uint64_t, RepeatOperands& data) { data.dst = data.src0; });
  return 0;
}

void broadcast_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  clear(footprint);
  const Repeats repeats = unmasked_repeats(operand_of(in, kBroadcast.repeat), lanes_of(in));
  if (repeats.count == 0) return;
  footprint.steps = repeats.count;
  add_lanes(footprint, in, strided(in, kBroadcast.dst, in.opcode->dtype), repeats);
  const uint64_t bytes = kBlocksPerRepeat * element_bytes(in);
  add_access(footprint, in, 1, kBlockBytes, bytes, {}, {repeats.count, bytes});
}

uint64_t broadcast_elements(const Instruction& in, CoreState& state) {
  const uint64_t size = element_bytes(in);
  RepeatData data;
  for (uint64_t r = 0; r < operand_of(in, kBroadcast.repeat); ++r) {
    const std::byte* src = ub_at(state, operand_of(in, 1) + r * kBlocksPerRepeat * size);
    for (size_t at = 0; at < data.bytes.size(); at += size) {
      std::memcpy(&data.bytes[at], src + at / kBlockBytes * size, size);
    }
    write_repeat(state, strided(in, kBroadcast.dst, in.opcode->dtype), r, first_lanes(lanes_of(in)),
                 data);
  }
  return 0;
}

// Both gathers start with dst, offsets and base.
constexpr Slot kGatherDst{.address = 0, .repeat_stride = 3};
constexpr size_t kGatherRepeat = 4;
constexpr Slot kBlockGatherDst{.address = 0, .block_stride = 4, .repeat_stride = 3};
constexpr size_t kBlockGatherRepeat = 5;

const std::byte* gathered(const Instruction& in, const CoreState& state, uint64_t index,
                          uint64_t size) {
  const auto offset = read_as<uint32_t>(ub_at(state, operand_of(in, 1) + index * sizeof(uint32_t)));
  return checked_ub_at(state, "what an offset points to", operand_of(in, 2) + offset, size, size);
}

// From the lowest of the chosen offsets to `size` bytes past the highest.
template <typename IsChosen>
void add_gathered(Footprint& footprint, const Instruction& in, const CoreState& state,
                  uint64_t offsets, uint64_t size, IsChosen is_chosen) {
  uint32_t lowest = UINT32_MAX;
  uint32_t highest = 0;
  for (uint64_t index = 0; index < offsets; ++index) {
    if (!is_chosen(index)) continue;
    const auto offset =
        read_as<uint32_t>(ub_at(state, operand_of(in, 1) + index * sizeof(uint32_t)));
    lowest = std::min(lowest, offset);
    highest = std::max(highest, offset);
  }
  if (lowest <= highest) add_access(footprint, in, 2, 1, highest - lowest + size).base += lowest;
}

void gathered_elements_footprint(const Instruction& in, const CoreState& state,
                                 Footprint& footprint) {
  const Repeats repeats = masked_repeats(in, kGatherRepeat, lanes_of(in));
  const auto shift = std::countr_zero(repeats.lanes);
  add_gathered(footprint, in, state, repeats.count * repeats.lanes, element_bytes(in),
               [&](uint64_t index) {
                 return has_lane(repeats.mask(index >> shift), index & (repeats.lanes - 1));
               });
}

void gathered_blocks_footprint(const Instruction& in, const CoreState& state,
                               Footprint& footprint) {
  add_gathered(footprint, in, state, operand_of(in, kBlockGatherRepeat) * kBlocksPerRepeat,
               kBlockBytes, [](uint64_t) { return true; });
}

void gather_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  clear(footprint);
  const Repeats repeats = masked_repeats(in, kGatherRepeat, lanes_of(in));
  if (repeats.count == 0) return;
  footprint.steps = repeats.count;
  add_lanes(footprint, in, strided(in, kGatherDst, in.opcode->dtype), repeats);
  add_lanes(footprint, in, packed(in, 1, DType::UInt32, repeats.lanes), repeats);
}

uint64_t gather_elements(const Instruction& in, CoreState& state) {
  const Repeats repeats = masked_repeats(in, kGatherRepeat, lanes_of(in));
  const uint64_t size = element_bytes(in);
  RepeatData data;
  for (uint64_t r = 0; r < repeats.count; ++r) {
    for (unsigned lane = 0; lane < repeats.lanes; ++lane) {
      if (!has_lane(repeats.mask(r), lane)) continue;
      std::memcpy(&data.bytes[lane * size], gathered(in, state, r * repeats.lanes + lane, size),
                  size);
    }
    write_repeat(state, strided(in, kGatherDst, in.opcode->dtype), r, repeats.mask(r), data);
  }
  return 0;
}

Strided block_gather_dst(const Instruction& in) {
  Strided dst = strided(in, kBlockGatherDst, in.opcode->dtype);
  if (dst.block_stride == 0) dst.block_stride = kBlockBytes;
  return dst;
}

void block_gather_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  clear(footprint);
  const Repeats repeats = unmasked_repeats(operand_of(in, kBlockGatherRepeat), lanes_of(in));
  if (repeats.count == 0) return;
  footprint.steps = repeats.count;
  add_lanes(footprint, in, block_gather_dst(in), repeats);
  add_access(footprint, in, 1, kBlockBytes, kBlockBytes, {}, {repeats.count, kBlockBytes});
}

uint64_t gather_blocks(const Instruction& in, CoreState& state) {
  RepeatData data;
  for (uint64_t r = 0; r < operand_of(in, kBlockGatherRepeat); ++r) {
    for (uint64_t block = 0; block < kBlocksPerRepeat; ++block) {
      std::memcpy(&data.bytes[block * kBlockBytes],
                  gathered(in, state, r * kBlocksPerRepeat + block, kBlockBytes), kBlockBytes);
    }
    write_repeat(state, block_gather_dst(in), r, first_lanes(lanes_of(in)), data);
  }
  return 0;
}

// vreducev2. In counter mode one of its repeats may be longer or shorter than eight blocks.
struct Compaction {
  explicit Compaction(const Instruction& in)
      : repeats(operand_of(in, 3)),
        elements(repeats > 0 && (in.control.ctrl & kCtrlCounterMask) != 0
                     ? counted_elements(in.control)
                     : lanes_of(in)),
        size(element_bytes(in)),
        pattern(operand_of(in, 5)),
        src(strided(in, {1, 4, 6}, in.opcode->dtype)),
        bits_stride(operand_of(in, 7) * kBlockBytes) {
    if (repeats * elements > kMostCountedElements) throw_count_too_large(repeats * elements);
  }

  bool empty() const { return repeats == 0 || elements == 0; }
  // A fixed pattern keeps every `period()`th element from `first()` on.
  uint64_t period() const { return pattern == 0 || pattern == 7 ? 1 : pattern <= 2 ? 2 : 4; }
  uint64_t first() const { return period() == 1 ? 0 : pattern + 1 - period(); }

  uint64_t repeats;
  uint64_t elements;  // in each
  uint64_t size;
  uint64_t pattern;
  Strided src;
  uint64_t bits_stride;
};

void compaction_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  clear(footprint);
  const Compaction c(in);
  if (c.empty()) return;
  footprint.steps = c.repeats * ceil_div(c.elements * c.size, kRepeatBytes);
  if (c.pattern != 0 && c.elements > c.first()) {
    add_access(footprint, in, 0, kBlockBytes,
               c.repeats * ceil_div(c.elements - c.first(), c.period()) * c.size);
  }
  const uint64_t blocks = ceil_div(c.elements * c.size, kBlockBytes);
  Access& src = add_access(footprint, in, 1, kBlockBytes, kBlockBytes, {blocks, c.src.block_stride},
                           {c.repeats, c.src.repeat_stride});
  if (blocks == 1 || c.src.block_stride != 0)
    src.extent -= blocks * kBlockBytes - c.elements * c.size;
  if (c.pattern == 0) {
    add_access(footprint, in, 2, kBlockBytes, ceil_div(c.elements, 8), {},
               {c.repeats, c.bits_stride});
  }
}

bool is_kept(const Instruction& in, const CoreState& state, const Compaction& c, uint64_t repeat,
             uint64_t element) {
  const uint64_t at = operand_of(in, 2) + repeat * c.bits_stride + element / 8;
  return (read_as<uint8_t>(ub_at(state, at)) >> element % 8 & 1) != 0;
}

void compacted_footprint(const Instruction& in, const CoreState& state, Footprint& footprint) {
  const Compaction c(in);
  if (c.pattern != 0) return;
  uint64_t kept = 0;
  for (uint64_t r = 0; r < c.repeats; ++r) {
    for (uint64_t e = 0; e < c.elements; ++e) kept += is_kept(in, state, c, r, e) ? 1 : 0;
  }
  if (kept > 0) add_access(footprint, in, 0, kBlockBytes, kept * c.size);
}

uint64_t compact_elements(const Instruction& in, CoreState& state) {
  const Compaction c(in);
  if (c.empty()) return 0;
  uint64_t kept = 0;
  for (uint64_t r = 0; r < c.repeats; ++r) {
    for (uint64_t e = c.first(); e < c.elements; e += c.period()) {
      if (c.pattern == 0 && !is_kept(in, state, c, r, e)) continue;
      const uint64_t at = e * c.size;
      const uint64_t from = c.src.base + r * c.src.repeat_stride +
                            at / kBlockBytes * c.src.block_stride + at % kBlockBytes;
      std::byte* dst =
          checked_ub_at(state, "dst", operand_of(in, 0), (kept + 1) * c.size, kBlockBytes);
      std::memmove(dst + kept++ * c.size, ub_at(state, from), c.size);
    }
  }
  state.vector.kept_count = kept;
  return 0;
}

}  // namespace

Section movement_section() {
  using namespace operand;
  using enum DType;
  return {
      "Fill, move and gather",
      "These move bits unchanged. `b16` and `b32` stand for any type of that width.",
      {
          {.mnemonic = "vector_dup",
           .operands = operands_of(kFill),
           .variants = typed({Float16, BFloat16, Float32, Int16, UInt16, Int32, UInt32}),
           .footprint = lanewise_footprint<kFill>,
           .execute = fill_lanes,
           .summary = "Write the scalar to every enabled lane"},
          {.mnemonic = "vcopy",
           .operands = operands_of(kUnary),
           .variants = sized('.', {16, 32}),
           .footprint = lanewise_footprint<kUnary>,
           .execute = copy_lanes,
           .summary = "Copy every enabled lane"},
          {.mnemonic = "vbrcb",
           .operands = {writes("dst"), reads("src"), block_stride_operand("dst_blk", 65535),
                        repeat_stride_operand("dst_rep", 4095), repeat_operand()},
           .variants = sized('.', {16, 32}),
           .footprint = broadcast_footprint,
           .execute = broadcast_elements,
           .summary =
               "Each repeat takes the next 8 elements of `src`, and fills a block with each. "
               "Ignores the mask"},
          {.mnemonic = "vgather",
           .operands = {writes("dst"), reads("offsets"), reads("base").otherwise(0),
                        repeat_stride_operand("dst_rep", 4095), repeat_operand()},
           .variants = sized('.', {16, 32}),
           .footprint = gather_footprint,
           .indirect_footprint = gathered_elements_footprint,
           .execute = gather_elements,
           .summary = "Each enabled lane takes the element at `base` plus its own u32 offset, in "
                      "bytes. The offsets are contiguous"},
          {.mnemonic = "vgatherb",
           .operands = {writes("dst"), reads("offsets"), reads("base").otherwise(0),
                        repeat_stride_operand("dst_rep", 4095),
                        block_stride_operand("dst_blk", 255), repeat_operand()},
           .variants = sized('.', {16, 32}),
           .footprint = block_gather_footprint,
           .indirect_footprint = gathered_blocks_footprint,
           .execute = gather_blocks,
           .summary = "As `vgather`, with an offset for each whole block. Ignores the mask. A "
                      "`dst_blk` of 0 means 1"},
          {.mnemonic = "vreducev2",
           .operands = {writes("dst"), reads("src0"), reads("src1").otherwise(0),
                        up_to("repeat", 65535).otherwise(1), block_stride_operand("src0_blk", 255),
                        up_to("pattern", 7).otherwise(0), repeat_stride_operand("src0_rep", 65535),
                        up_to("src1_rep", 255).otherwise(0)},
           .variants = sized('.', {16, 32}),
           .uses_vector_results = true,
           .footprint = compaction_footprint,
           .indirect_footprint = compacted_footprint,
           .execute = compact_elements,
           .summary = "Pack the chosen elements of all repeats at `dst`. Pattern 0 keeps those "
                      "whose bit at `src1` is 1; 1 and 2 the first or second of every two; 3 to 6 "
                      "the first to fourth of every four; 7 all. Ignores a normal mask. In counter "
                      "mode the count is the length of each repeat, and `repeat` still applies"},
      }};
}

}  // namespace aicsim::isa
