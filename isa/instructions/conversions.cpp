// Conversions between types, plain and scaled.
#include <fmt/format.h>

#include "isa/numerics/quantisation.h"
#include "isa/vector/lanewise.h"

namespace aicsim::isa {
namespace {

constexpr Rounding rounding_named(char letter) {
  switch (letter) {
    case 'a':
      return Rounding::NearestAway;
    case 'f':
      return Rounding::Floor;
    case 'c':
      return Rounding::Ceiling;
    case 'z':
      return Rounding::Truncate;
    case 'o':
      return Rounding::Odd;
    default:
      return Rounding::NearestEven;
  }
}

constexpr char kNoLetter = '\0';

template <class From, class To, Rounding kMode>
struct BeforeConversion {
  auto operator()(const Lane<From, To>& x) const {
    if constexpr (std::is_same_v<From, To>) {
      return static_cast<float>(round_to_whole(x.a, kMode)) + 0.0F;  // and -0 becomes +0
    } else {
      return x.a;
    }
  }
};

template <class From, class To, char kLetter>
Variant conversion_variant() {
  constexpr Rounding kMode = rounding_named(kLetter);
  return Lanewise<kUnary, BeforeConversion<From, To, kMode>, Into<From, To, kMode>>::variant(
      kLetter == kNoLetter ? "" : std::string(1, kLetter));
}

Row conversion_row(std::string mnemonic, std::string_view family,
                   std::initializer_list<Variant> variants, std::string_view summary) {
  return {.mnemonic = std::move(mnemonic),
          .family = family,
          .operands = operands_of(kUnary),
          .variants = variants,
          .footprint = lanewise_footprint<kUnary>,
          .summary = summary};
}

template <class From, class To, char... kLetters>
Row vconv(std::string_view summary) {
  return conversion_row(fmt::format("vconv_{}2{}", suffix_of(From::kType), suffix_of(To::kType)),
                        "vconv", {conversion_variant<From, To, kLetters>()...}, summary);
}

template <class From, class To, char... kOtherLetters>
Row rounding_vconv(std::string_view summary = "Rounds") {
  return vconv<From, To, kOtherLetters..., 'r', 'a', 'f', 'c', 'z'>(summary);
}

struct Dequantise {
  float operator()(const Lane<S32, F16>& x) const {
    return static_cast<float>(x.a) * F16::load(x.in.control.deq_scale);
  }
};

uint8_t quantise(int64_t value, QuantisationWord word) {
  return quantised_byte(static_cast<float>(value) * word.scale(), word.offset(), word.least());
}

// s16 to 8 bits: the 16 results of a block fill half a block. `kPerLane` takes 16 words from UB.
template <bool kPerLane>
struct Quantisation {
  static constexpr unsigned kLanes = 128;
  static constexpr unsigned kPerBlock = 16;
  static constexpr DType kLaidOutAs = DType::Int16;

  static uint64_t table_address(const Instruction& in) {
    return (in.control.deq_scale & 0x3FFF) * kBlockBytes;
  }

  template <unsigned kHalf>
  static void footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
    clear(footprint);
    const Repeats repeats = masked_repeats(in, kUnary.repeat, kLanes);
    if (repeats.count == 0) return;
    footprint.steps = repeats.count;
    // As s16, the last lane would end at byte 2n of its block. Here it ends at n or at 16 + n.
    Access& dst = add_lanes(footprint, in, strided(in, kUnary.dst, kLaidOutAs), repeats);
    const uint64_t in_block = (dst.extent - 1) % kBlockBytes + 1;
    dst.extent = dst.extent - in_block / 2 + uint64_t{kHalf} * kPerBlock;
    add_lanes(footprint, in, strided(in, kUnary.src0, kLaidOutAs), repeats);
    if (kPerLane) {
      add_access(footprint, in, kUnary.src0.address, kBlockBytes, kBlockBytes, {4, kBlockBytes})
          .base = table_address(in);
    }
  }

  template <unsigned kHalf>
  static uint64_t execute(const Instruction& in, CoreState& state) {
    const Repeats repeats = masked_repeats(in, kUnary.repeat, kLanes);
    if (repeats.count == 0) return 0;
    std::array<uint64_t, kPerBlock> words;
    words.fill(in.control.deq_scale);
    if (kPerLane) std::memcpy(words.data(), ub_at(state, table_address(in)), sizeof words);
    const Strided dst = strided(in, kUnary.dst, kLaidOutAs);
    RepeatData src;
    for (uint64_t r = 0; r < repeats.count; ++r) {
      read_repeat(state, strided(in, kUnary.src0, kLaidOutAs), r, repeats.mask(r), src);
      const uint64_t start = dst.base + r * dst.repeat_stride + uint64_t{kHalf} * kPerBlock;
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        if (!has_lane(repeats.mask(r), lane)) continue;
        write_as(ub_at(state, start + lane / kPerBlock * dst.block_stride + lane % kPerBlock),
                 quantise(src.get<S16>(lane), {words[lane % kPerBlock]}));
      }
    }
    return 0;
  }

  static Row row(std::string mnemonic, std::string_view family, std::string_view summary) {
    Row row = conversion_row(std::move(mnemonic), family,
                             {{"l", DType::Int16, DType::Int8, execute<0>, footprint<0>},
                              {"h", DType::Int16, DType::Int8, execute<1>, footprint<1>}},
                             summary);
    row.operands[kUnary.dst.repeat_stride] = operand::up_to("dst_rep", 4095).otherwise(8);
    return row;
  }
};

}  // namespace

Section conversion_section() {
  return {
      "Conversions",
      "The last letter is the rounding: `r` or none, to nearest with ties to even; `a`, to nearest "
      "with ties away from zero; `f`, down; `c`, up; `z`, toward zero; `o`, to odd. Integer "
      "results saturate unless CTRL bit 59 is set, and NaN gives 0. The narrower operand fills "
      "only part of a repeat, so its repeat stride defaults to less than 8. With s4, lanes must be "
      "enabled in pairs.",
      {
          vconv<F32, F16, kNoLetter, 'r', 'a', 'f', 'c', 'z', 'o'>("Rounds"),
          rounding_vconv<F32, BF16>(),
          rounding_vconv<F32, F32>("Rounds to a whole number; never gives -0"),
          rounding_vconv<F32, S16>(),
          rounding_vconv<F32, S32>(),
          rounding_vconv<F32, S64>(),
          vconv<F16, F32, kNoLetter>("Exact"),
          rounding_vconv<F16, S4, kNoLetter>(),
          rounding_vconv<F16, S8, kNoLetter>(),
          rounding_vconv<F16, U8, kNoLetter>(),
          rounding_vconv<F16, S16>(),
          rounding_vconv<F16, S32>(),
          vconv<BF16, F32, kNoLetter>("Exact"),
          rounding_vconv<BF16, S32>(),
          vconv<S4, F16, kNoLetter>("Exact"),
          vconv<S8, F16, kNoLetter>("Exact"),
          vconv<U8, F16, kNoLetter>("Exact"),
          rounding_vconv<S16, F16, kNoLetter>(),
          vconv<S16, F32, kNoLetter>("Exact"),
          rounding_vconv<S32, F32, kNoLetter>(),
          vconv<S32, S16, kNoLetter>("Narrows"),
          vconv<S32, S64, kNoLetter>("Exact"),
          rounding_vconv<S64, F32>(),
          vconv<S64, S32, kNoLetter>("Narrows"),
          conversion_row("vconv_deq", "vconv_deq",
                         {Lanewise<kUnary, Dequantise, Into<S32, F16>>::variant()},
                         "s32 to f16, multiplied in f32 by the f16 in the low bits of DEQSCALE"),
          Quantisation<false>::row(
              "vconv_deqs162b8", "vconv_deq",
              "s16 to 8 bits, into the low or high half of each block of `dst`. Multiplies by the "
              "f32 whose top 19 bits are DEQSCALE bits 31:13, rounds and clamps to -256..255, adds "
              "the signed offset in bits 45:37, and saturates to s8 if bit 46 is set, else to u8"),
          Quantisation<true>::row(
              "vconv_vdeqs162b8", "vconv_vdeq",
              "The same, with a 64-bit word for each of a block's 16 elements. DEQSCALE bits 13:0 "
              "give the block of UB where the words start"),
      }};
}

}  // namespace aicsim::isa
