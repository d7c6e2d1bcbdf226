// Compare and select.
#include <fmt/format.h>

#include <functional>

#include "isa/vector/lanewise.h"
#include "isa/vector/selection.h"

namespace aicsim::isa {
namespace {

constexpr Form kCompareToRegister{.src0 = {0, 3, 5}, .src1 = {1, 4, 6}, .repeat = 2};

// Unlike IEEE 754's, this is false for NaN.
struct OrderedUnequal {
  bool operator()(float a, float b) const { return a < b || a > b; }
};

using RepeatComparison = LaneMask (*)(const RepeatData& a, const RepeatData& b);

template <class T, class Condition>
LaneMask compare_repeat(const RepeatData& a, const RepeatData& b) {
  LaneMask bits = 0;
  for (size_t lane = lanes_of(T::kType, T::kType); lane-- > 0;) {
    bits = bits << 1 | (Condition{}(a.get<T>(lane), b.get<T>(lane)) ? 1 : 0);
  }
  return bits;
}

// A form whose first operand is not a source writes its bits to UB there, and ignores the mask.
constexpr bool compares_to_ub(const Form& form) { return form.src0.address != 0; }

Repeats compared_repeats(const Form& form, const Instruction& in) {
  return compares_to_ub(form) ? unmasked_repeats(operand_of(in, form.repeat), lanes_of(in))
                              : masked_repeats(in, form.repeat, lanes_of(in));
}

template <const Form& kForm>
void compare_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  clear(footprint);
  const Repeats repeats = compared_repeats(kForm, in);
  if (repeats.count == 0) return;
  footprint.steps = repeats.count;
  if (compares_to_ub(kForm)) {
    add_access(footprint, in, 0, kBlockBytes, repeats.lanes / 8, {},
               {repeats.count, repeats.lanes / 8});
  }
  add_lanes(footprint, in, strided(in, kForm.src0, in.opcode->dtype), repeats);
  if constexpr (kForm.src1.exists()) {
    add_lanes(footprint, in, strided(in, kForm.src1, in.opcode->dtype), repeats);
  }
}

void compare_repeats(const Form& form, const Instruction& in, CoreState& state,
                     RepeatComparison compare) {
  const DType dtype = in.opcode->dtype;
  const Repeats repeats = compared_repeats(form, in);
  RepeatData a;
  RepeatData b;
  if (!form.src1.exists()) b.fill(operand_of(in, form.scalar), element_bytes(in));
  for (uint64_t r = 0; r < repeats.count; ++r) {
    const LaneMask mask = repeats.mask(r);
    read_repeat(state, strided(in, form.src0, dtype), r, mask, a);
    if (form.src1.exists()) read_repeat(state, strided(in, form.src1, dtype), r, mask, b);
    LaneMask bits = compare(a, b);
    if (compares_to_ub(form)) {
      const uint64_t bytes = repeats.lanes / 8;
      std::memcpy(ub_at(state, operand_of(in, 0) + r * bytes), &bits, bytes);
    } else {
      bits = (bits & mask) | (compare_mask(state) & ~mask);
      std::memcpy(state.vector.compare_mask.data(), &bits, sizeof bits);
    }
  }
}

template <const Form& kForm, class T, class Condition>
Variant comparison_variant(std::string_view condition) {
  return {fmt::format("_{}.{}", condition, suffix_of(T::kType)), T::kType, T::kType,
          [](const Instruction& in, CoreState& state) -> uint64_t {
            compare_repeats(kForm, in, state, compare_repeat<T, Condition>);
            return 0;
          }};
}

template <const Form& kForm>
Row comparison_row(std::string_view mnemonic, std::string_view summary) {
  Row row{.mnemonic = std::string(mnemonic),
          .operands = operands_of(kForm),
          .variants = {},
          .uses_vector_results = !compares_to_ub(kForm),
          .footprint = compare_footprint<kForm>,
          .summary = summary};
  const auto add = [&]<class Condition>(std::string_view name, Condition) {
    row.variants.push_back(comparison_variant<kForm, F16, Condition>(name));
    row.variants.push_back(comparison_variant<kForm, F32, Condition>(name));
  };
  if constexpr (compares_to_ub(kForm)) {
    row.operands[0] = operand::writes("dst");
    row.variants.push_back(comparison_variant<kForm, S32, std::equal_to<>>("eq"));
  } else {
    row.operands[kForm.repeat].spec.max = 1;
  }
  add("eq", std::equal_to<>{});
  add("ne", OrderedUnequal{});
  add("lt", std::less<>{});
  add("gt", std::greater<>{});
  add("le", std::less_equal<>{});
  add("ge", std::greater_equal<>{});
  return row;
}

void select_footprint(const Instruction& in, const CoreState& state, Footprint& footprint) {
  lanewise_footprint<kSelect>(in, state, footprint);
  if (footprint.count == 0 || select_mode(in) != SelectMode::StreamAndScalar) return;
  const Repeats repeats = masked_repeats(in, kSelect.repeat, lanes_of(in));
  --footprint.count;  // src1 is the stream instead
  add_access(footprint, in, kSelect.src1.address, kBlockBytes, repeats.lanes / 8, {},
             {repeats.count, repeats.lanes / 8})
      .extent = stream_bytes(repeats);
}

void selector_footprint(const Instruction& in, const CoreState& state, Footprint& footprint) {
  if (footprint.count == 0 || select_mode(in) != SelectMode::StreamAndTensor) return;
  const Repeats repeats = masked_repeats(in, kSelect.repeat, lanes_of(in));
  add_access(footprint, in, kSelect.src1.address, kBlockBytes, stream_bytes(repeats)).base =
      static_cast<uint32_t>(compare_mask(state));
}

uint64_t select_lanes(const Instruction& in, CoreState& state) {
  const DType dtype = in.opcode->dtype;
  const Repeats repeats = masked_repeats(in, kSelect.repeat, lanes_of(in));
  if (repeats.count == 0) return 0;
  const SelectorBits selector(in, state, repeats);
  RepeatData scalars;
  scalars.fill(state.vector.compare_mask[0], element_bytes(in));
  for (uint64_t r = 0; r < repeats.count; ++r) {
    const LaneMask mask = repeats.mask(r);
    RepeatData data = scalars;
    if (select_mode(in) != SelectMode::StreamAndScalar) {
      read_repeat(state, strided(in, kSelect.src1, dtype), r, mask, data);
    }
    read_repeat(state, strided(in, kSelect.src0, dtype), r, mask & selector.of_repeat(r), data);
    write_repeat(state, strided(in, kSelect.dst, dtype), r, mask, data);
  }
  return 0;
}

void compare_mask_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  clear(footprint);
  footprint.steps = 1;
  add_access(footprint, in, 0, sizeof(LaneMask), sizeof(LaneMask));
}

}  // namespace

Section comparison_section() {
  std::vector<RowOperand> select_operands = operands_of(kSelect);
  select_operands.push_back(operand::up_to("mode", 2).otherwise(0));
  return {
      "Compare and select",
      "A comparison gives one bit for each lane, lane 0 in the lowest. With a NaN every condition "
      "is false, even `ne`. CMPMASK is a 128-bit register.",
      {
          comparison_row<kCompareToRegister>("vcmp",
                                             "Compare into CMPMASK. Disabled lanes keep their bit"),
          comparison_row<kCompareBinary>(
              "vcmpv", "Compare into a packed stream of bits at `dst`. Ignores the mask"),
          comparison_row<kCompareScalar>("vcmpvs", "As `vcmpv`, against a scalar"),
          {.mnemonic = "vsel",
           .operands = select_operands,
           .variants = typed({DType::Float16, DType::Float32}),
           .uses_vector_results = true,
           .footprint = select_footprint,
           .indirect_footprint = selector_footprint,
           .execute = select_lanes,
           .summary = "`src0` where the selector bit is 1. Mode 0: the bits are CMPMASK, and 0 "
                      "takes `src1`. Mode 1: the bits are a stream at `src1`, and 0 takes the "
                      "element at the low end of CMPMASK. Mode 2: the bits are a stream at the "
                      "address in the low 32 bits of CMPMASK, and 0 takes `src1`"},
          {.mnemonic = "set_cmpmask",
           .operands = {operand::reads("src")},
           .variants = {{"", DType::UInt8}},
           .uses_vector_results = true,
           .footprint = compare_mask_footprint,
           .execute = [](const Instruction& in, CoreState& state) -> uint64_t {
             state.vector.compare_mask =
                 read_as<std::array<uint64_t, 2>>(ub_at(state, operand_of(in, 0)));
             return 0;
           },
           .summary = "Load CMPMASK from 16 bytes of UB"},
          {.mnemonic = "get_cmpmask",
           .operands = {operand::writes("dst")},
           .variants = {{"", DType::UInt8}},
           .uses_vector_results = true,
           .footprint = compare_mask_footprint,
           .execute = [](const Instruction& in, CoreState& state) -> uint64_t {
             write_as(ub_at(state, operand_of(in, 0)), state.vector.compare_mask);
             return 0;
           },
           .summary = "Store CMPMASK to 16 bytes of UB"},
      }};
}

}  // namespace aicsim::isa
