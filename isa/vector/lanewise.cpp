#include "isa/vector/lanewise.h"

#include <fmt/format.h>

#include <algorithm>

namespace aicsim::isa {

void map_repeats(const Form& form, const Instruction& in, CoreState& state,
                 RepeatFunction function) {
  const Opcode& opcode = *in.opcode;
  const Repeats repeats = masked_repeats(in, form.repeat, lanes_of(in));
  const uint64_t scalar = form.scalar == Slot::kNone ? 0 : operand_of(in, form.scalar);
  const Strided dst = strided(in, form.dst, opcode.result);
  RepeatOperands data;
  for (uint64_t r = 0; r < repeats.count; ++r) {
    const LaneMask mask = repeats.mask(r);
    if (form.src0.exists())
      read_repeat(state, strided(in, form.src0, opcode.dtype), r, mask, data.src0);
    if (form.src1.exists())
      read_repeat(state, strided(in, form.src1, opcode.dtype), r, mask, data.src1);
    if (form.reads_dst) read_repeat(state, dst, r, mask, data.dst);
    function(in, scalar, data);
    write_repeat(state, dst, r, mask, data.dst);
  }
}

RowOperand repeat_operand() { return operand::up_to("repeat", 255).otherwise(1); }

RowOperand block_stride_operand(std::string_view name, int64_t max) {
  return operand::up_to(name, max).otherwise(1);
}

RowOperand repeat_stride_operand(std::string_view name, int64_t max) {
  RowOperand stride = operand::up_to(name, max);
  stride.specialise = [](OperandSpec& spec, const Opcode& opcode) {
    const DType own = spec.name.starts_with("dst") ? opcode.result : opcode.dtype;
    spec.fallback = lanes_of(opcode.dtype, opcode.result) * bits_of(own) / kBlockBits;
  };
  return stride;
}

std::vector<RowOperand> operands_of(const Form& form) {
  using namespace operand;
  const bool binary = form.src1.exists();
  std::vector<RowOperand> operands;
  const auto place = [&](uint8_t index, const RowOperand& operand) {
    if (index == Slot::kNone) return;
    operands.resize(std::max<size_t>(operands.size(), index + 1));
    operands[index] = operand;
  };
  const auto place_vector = [&](Slot slot, const RowOperand& address, std::string_view block_stride,
                                std::string_view repeat_stride) {
    place(slot.address, address);
    place(slot.block_stride, block_stride_operand(block_stride, binary ? 255 : 65535));
    place(slot.repeat_stride, repeat_stride_operand(repeat_stride, binary ? 255 : 4095));
  };
  place_vector(form.dst, form.reads_dst ? updates("dst") : writes("dst"), "dst_blk", "dst_rep");
  if (binary) {
    place_vector(form.src0, reads("src0"), "src0_blk", "src0_rep");
    place_vector(form.src1, reads("src1"), "src1_blk", "src1_rep");
  } else {
    place_vector(form.src0, reads("src"), "src_blk", "src_rep");
  }
  place(form.scalar, element("scalar"));
  place(form.repeat, repeat_operand());
  return operands;
}

std::string type_suffix(DType source, DType result) {
  if (source == result) return std::string(suffix_of(source));
  return fmt::format("{}2{}", suffix_of(source), suffix_of(result));
}

void require_paired_lanes(const Repeats& repeats) {
  constexpr LaneMask kEvenLanes = ~LaneMask{0} / 3;
  if (((repeats.last ^ repeats.last >> 1) & kEvenLanes) == 0) return;
  throw Fault(Fault::Kind::Illegal,
              "two s4 elements share a byte, so the mask must enable lanes in pairs");
}

Row lanewise_row(std::string_view mnemonic, const Form& form, FootprintFunction footprint,
                 std::initializer_list<Variant> variants, std::string_view summary) {
  Row row{.mnemonic = std::string(mnemonic),
          .operands = operands_of(form),
          .variants = variants,
          .footprint = footprint,
          .summary = summary};
  const bool converts = std::all_of(variants.begin(), variants.end(), [](const Variant& variant) {
    return variant.dtype != variant.result;
  });
  for (Variant& variant : row.variants) {
    variant.suffix = (converts ? "_" : ".") + type_suffix(variant.dtype, variant.result);
  }
  return row;
}

}  // namespace aicsim::isa
