// Burst copies between GM, UB and L1.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "isa/numerics/atomic.h"
#include "isa/support/arithmetic.h"
#include "isa/table/row.h"
#include "isa/table/transfers.h"

namespace aicsim::isa {
namespace {

// The shape of a copy, in bytes.
struct Bursts {
  uint64_t count;
  uint64_t length;
  uint64_t src_pitch;
  uint64_t dst_pitch;
  uint64_t left_pad = 0;
  uint64_t written = length;  // with padding and filler
  uint64_t element = 1;

  bool empty() const { return count == 0 || length == 0; }
};

using BurstShape = Bursts (*)(const Instruction&);

Bursts block_bursts(const Instruction& in) {
  const uint64_t length = operand_of(in, 3) * kBlockBytes;
  return {.count = operand_of(in, 2),
          .length = length,
          .src_pitch = length + operand_of(in, 4) * kBlockBytes,
          .dst_pitch = length + operand_of(in, 5) * kBlockBytes};
}

Bursts byte_bursts_in(const Instruction& in) {
  const uint64_t element = element_bytes(in);
  const uint64_t length = operand_of(in, 3);
  const uint64_t left_pad = operand_of(in, 4) * element;
  const uint64_t written = round_up(left_pad + length + operand_of(in, 5) * element, kBlockBytes);
  return {.count = operand_of(in, 2),
          .length = length,
          .src_pitch = length + operand_of(in, 6),
          .dst_pitch = written + operand_of(in, 7) * kBlockBytes,
          .left_pad = left_pad,
          .written = written,
          .element = element};
}

Bursts byte_bursts_out(const Instruction& in) {
  const uint64_t length = operand_of(in, 3);
  return {.count = operand_of(in, 2),
          .length = length,
          .src_pitch = round_up(length, kBlockBytes) + operand_of(in, 6) * kBlockBytes,
          .dst_pitch = length + operand_of(in, 7),
          .element = element_bytes(in)};
}

void require_whole_elements(uint64_t length, uint64_t element, std::string_view what) {
  if ((length & (element - 1)) == 0) return;
  throw Fault(Fault::Kind::Illegal,
              fmt::format("len_burst is {} bytes, which is not a whole number of {}-byte {}",
                          length, element, what));
}

template <BurstShape kShape, Space kFrom, Space kTo>
void burst_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  clear(footprint);
  const Bursts bursts = kShape(in);
  if (bursts.empty()) return;
  require_whole_elements(bursts.length, bursts.element, "elements");
  Access& dst = add_access(footprint, in, 0, kTo == Space::GM ? 1 : kBlockBytes, bursts.written,
                           {bursts.count, bursts.dst_pitch});
  add_access(footprint, in, 1, kFrom == Space::GM ? 1 : kBlockBytes, bursts.length,
             {bursts.count, bursts.src_pitch});
  if (kFrom == kTo) footprint.steps = ceil_div(bursts.count * bursts.length, kRepeatBytes);
  if (kFrom != kTo && kFrom != Space::GM && kTo != Space::GM) note_move(footprint);
  if (kTo == Space::GM && atomic_operation(in.control.ctrl) != AtomicOperation::None) {
    dst.kind = AccessKind::Atomic;
    dst.alignment = static_cast<uint16_t>(atomic_element_bytes(in.control.ctrl));
    require_whole_elements(bursts.length, dst.alignment, "atomic elements");
  }
}

// Fills less than two blocks with copies of an element.
void fill_padding(std::byte* to, uint64_t bytes, const void* element, uint64_t element_size) {
  uint64_t word = 0;
  std::memcpy(&word, element, element_size);
  for (uint64_t bits = 8 * element_size; bits < 64; bits *= 2) word |= word << bits;
  std::array<uint64_t, 2 * kBlockBytes / sizeof word> pattern;
  pattern.fill(word);
  std::memcpy(to, pattern.data(), bytes);
}

template <BurstShape kShape>
void move_in(const Instruction& in, CoreState& state, std::byte* global, uint64_t first,
             uint64_t bytes) {
  const Bursts bursts = kShape(in);
  for_each_share(bursts.length, first, bytes, [&](uint64_t burst, uint64_t offset, uint64_t share) {
    const std::byte* from = global + burst * bursts.src_pitch;
    std::byte* to = bytes_at(in, state, 0) + burst * bursts.dst_pitch;
    std::memcpy(to + bursts.left_pad + offset, from + offset, share);
    if (bursts.written == bursts.length) return;

    // Padding travels with the first and last bytes of its burst.
    const bool padded = in.operands[4] != 0 || in.operands[5] != 0;
    const void* filler = padded ? static_cast<const void*>(&in.control.pad_value) : from;
    const uint64_t end = bursts.left_pad + bursts.length;
    if (offset == 0 && bursts.left_pad > 0)
      fill_padding(to, bursts.left_pad, filler, bursts.element);
    if (offset + share == bursts.length) {
      fill_padding(to + end, bursts.written - end, filler, bursts.element);
    }
  });
}

template <BurstShape kShape>
void move_out(const Instruction& in, CoreState& state, std::byte* global, uint64_t first,
              uint64_t bytes) {
  const Bursts bursts = kShape(in);
  const bool atomic = atomic_operation(in.control.ctrl) != AtomicOperation::None;
  if (atomic) keep_atomic_elements_whole(in, first, bytes);
  for_each_share(bursts.length, first, bytes, [&](uint64_t burst, uint64_t offset, uint64_t share) {
    std::byte* to = global + burst * bursts.dst_pitch + offset;
    const std::byte* from = bytes_at(in, state, 1) + burst * bursts.src_pitch + offset;
    if (atomic) {
      combine_atomically(in.control.ctrl, to, from, share);
    } else {
      std::memcpy(to, from, share);
    }
  });
}

uint64_t copy_within_core(const Instruction& in, CoreState& state) {
  const Bursts bursts = block_bursts(in);
  if (bursts.empty()) return 0;
  for (uint64_t burst = 0; burst < bursts.count; ++burst) {
    std::memmove(bytes_at(in, state, 0) + burst * bursts.dst_pitch,
                 bytes_at(in, state, 1) + burst * bursts.src_pitch, bursts.length);
  }
  return 0;
}

std::vector<RowOperand> block_copy_operands(Space from, Space to) {
  using namespace operand;
  return {writes("dst", to),
          reads("src", from),
          up_to("n_burst", 4095).otherwise(1),
          up_to("len_burst", 65535),
          up_to("src_gap", 65535).otherwise(0),
          up_to("dst_gap", 65535).otherwise(0)};
}

template <Space kFrom, Space kTo>
Row block_copy(const char* mnemonic, Pipe pipe, std::string_view summary) {
  Row row{.mnemonic = mnemonic,
          .action = Action::Transfer,
          .pipe = pipe,
          .operands = block_copy_operands(kFrom, kTo),
          .variants = {{"", DType::UInt8}},
          .footprint = burst_footprint<block_bursts, kFrom, kTo>,
          .summary = summary};
  if (kFrom == Space::GM) {
    row.move = move_in<block_bursts>;
  } else if (kTo == Space::GM) {
    row.move = move_out<block_bursts>;
  } else {
    row.action = kFrom == kTo ? Action::Vector : Action::Move;
    row.execute = copy_within_core;
  }
  return row;
}

std::vector<RowOperand> byte_copy_operands(Space from, Space to) {
  using namespace operand;
  const auto pad = [](std::string_view name) -> RowOperand {
    return {{.name = name, .min = 0, .fallback = 0}, [](OperandSpec& spec, const Opcode& opcode) {
              spec.max = kBlockBytes / bytes_of(opcode.dtype);
            }};
  };
  return {writes("dst", to),
          reads("src", from),
          up_to("n_burst", 4095).otherwise(1),
          up_to("len_burst", (1 << 21) - 1),
          pad("left_pad"),
          pad("right_pad"),
          up_to("src_gap", UINT32_MAX).otherwise(0),
          up_to("dst_gap", UINT32_MAX).otherwise(0)};
}

}  // namespace

Section copy_section() {
  using enum Space;
  return {
      "Copies",
      "A copy moves `n_burst` bursts. A gap runs from the end of one burst to the start of the "
      "next. UB and L1 addresses are multiples of 32, and GM addresses are free. While an atomic "
      "operation is set, copies to GM combine each element with the one already there.",
      {
          block_copy<GM, UB>("copy_gm_to_ubuf", Pipe::MTE2,
                             "GM to UB. The length and gaps are in blocks"),
          block_copy<UB, GM>("copy_ubuf_to_gm", Pipe::MTE3,
                             "UB to GM. The length and gaps are in blocks"),
          block_copy<UB, UB>("copy_ubuf_to_ubuf", Pipe::V,
                             "UB to UB. The length and gaps are in blocks"),
          block_copy<GM, L1>("copy_gm_to_cbuf", Pipe::MTE2,
                             "GM to L1. The length and gaps are in blocks"),
          block_copy<L1, GM>("copy_cbuf_to_gm", Pipe::MTE3,
                             "L1 to GM. The length and gaps are in blocks"),
          block_copy<L1, UB>("copy_cbuf_to_ubuf", Pipe::MTE1,
                             "L1 to UB. The length and gaps are in blocks"),
          block_copy<UB, L1>("copy_ubuf_to_cbuf", Pipe::MTE3,
                             "UB to L1. The length and gaps are in blocks"),
          {.mnemonic = "copy_gm_to_ubuf_align",
           .action = Action::Transfer,
           .pipe = Pipe::MTE2,
           .operands = byte_copy_operands(GM, UB),
           .variants = sized('_', {8, 16, 32}),
           .footprint = burst_footprint<byte_bursts_in, GM, UB>,
           .move = move_in<byte_bursts_in>,
           .summary = "GM to UB. The length and `src_gap` are in bytes, pads in elements and "
                      "`dst_gap` in blocks. Each burst is padded, then filled to a whole block: "
                      "with the pad value if it has a pad, else with its own first element"},
          {.mnemonic = "copy_ubuf_to_gm_align",
           .action = Action::Transfer,
           .pipe = Pipe::MTE3,
           .operands = byte_copy_operands(UB, GM),
           .variants = sized('_', {8, 16, 32}),
           .footprint = burst_footprint<byte_bursts_out, UB, GM>,
           .move = move_out<byte_bursts_out>,
           .summary = "UB to GM. The length and `dst_gap` are in bytes and `src_gap` in blocks. "
                      "Each burst starts on a block of UB. The pads have no effect"},
      }};
}

}  // namespace aicsim::isa
