// Between L0C and UB, on cores whose vector unit sits beside the cube.
#include "isa/cube/fractals.h"
#include "isa/cube/results.h"
#include "isa/numerics/lane_types.h"
#include "isa/table/row.h"
#include "isa/table/transfers.h"

namespace aicsim::isa {
namespace {

// `kUbRows` is how many rows of UB go with a fractal of L0C.
template <bool kToUb, uint64_t kUbRows>
struct ResultBursts {
  explicit ResultBursts(const Instruction& in)
      : fractals(operand_of(in, 3)),
        count(fractals == 0 ? 0 : operand_of(in, 2)),
        ub_row_bytes(kSumsPerRow * bytes_of(kToUb ? in.opcode->result : in.opcode->dtype)),
        ub_bytes(fractals * kUbRows * ub_row_bytes),
        ub_pitch(ub_bytes + operand_of(in, kToUb ? 5 : 4) * kBlockBytes),
        l0c_pitch((fractals + operand_of(in, kToUb ? 4 : 5)) * kResultFractalBytes) {}

  uint64_t fractals;
  uint64_t count;
  uint64_t ub_row_bytes;
  uint64_t ub_bytes;
  uint64_t ub_pitch;
  uint64_t l0c_pitch;

  static void footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
    clear(footprint);
    const ResultBursts bursts(in);
    if (bursts.count == 0) return;
    for (const size_t operand : {0, 1}) {
      if ((operand == 0) == kToUb) {
        add_access(footprint, in, operand, kBlockBytes, bursts.ub_bytes,
                   {bursts.count, bursts.ub_pitch});
      } else {
        add_access(footprint, in, operand, kResultFractalBytes,
                   bursts.fractals * kResultFractalBytes, {bursts.count, bursts.l0c_pitch});
      }
    }
    note_move(footprint);
  }
};

using BurstsToUb = ResultBursts<true, kFractalRows>;

uint64_t results_to_ub(const Instruction& in, CoreState& state) {
  const BurstsToUb bursts(in);
  const ResultConversion conversion{
      .from = in.opcode->dtype,
      .to = in.opcode->result,
      .ctrl = in.control.ctrl,
      .negatives = static_cast<ResultConversion::Negatives>(in.operands[6]),
      .word = {F32::store(F16::load(in.control.deq_scale))}};
  for (uint64_t burst = 0; burst < bursts.count; ++burst) {
    convert_sums(conversion, {bytes_at(in, state, 1) + burst * bursts.l0c_pitch, kSumRowBytes,
                              bytes_at(in, state, 0) + burst * bursts.ub_pitch, bursts.ub_row_bytes,
                              bursts.fractals * kFractalRows});
  }
  return 0;
}

template <uint64_t kUbRows>
uint64_t ub_to_results(const Instruction& in, CoreState& state) {
  const ResultBursts<false, kUbRows> bursts(in);
  std::array<std::byte, kSumRowBytes> sums;
  for (uint64_t burst = 0; burst < bursts.count; ++burst) {
    const std::byte* from = bytes_at(in, state, 1) + burst * bursts.ub_pitch;
    std::byte* to = bytes_at(in, state, 0) + burst * bursts.l0c_pitch;
    for (uint64_t at = 0; at < bursts.ub_bytes; at += bursts.ub_row_bytes) {
      if (in.opcode->dtype == DType::Float16) {
        widen_halves(from + at, sums.data(), kSumsPerRow);
      } else {
        std::memcpy(sums.data(), from + at, sizeof sums);
      }
      for (uint64_t copy = 0; copy < kFractalRows / kUbRows; ++copy, to += sizeof sums)
        write_as(to, sums);
    }
  }
  return 0;
}

std::vector<RowOperand> result_operands(Space from, Space to, int64_t most_bursts, int64_t most) {
  using namespace operand;
  return {writes("dst", to),
          reads("src", from),
          up_to("n_burst", most_bursts).otherwise(1),
          up_to("len_burst", most),
          up_to("src_gap", most).otherwise(0),
          up_to("dst_gap", most).otherwise(0)};
}

}  // namespace

Section result_move_section() {
  using enum DType;
  using enum Space;
  std::vector<RowOperand> to_ub = result_operands(L0C, UB, 4095, 65535);
  to_ub.push_back(operand::flag("relu"));
  const std::vector<Variant> from_ub{
      {".f32", Float32}, {".s32", Int32}, {".f162f32", Float16, Float32}};
  return {"Between L0C and UB",
          "Coupled cores have these instead of FixPipe and the bias table. `len_burst` and the gap "
          "in L0C count fractals of 16 x 16, and the gap in UB counts blocks. L0C addresses are "
          "multiples of 1024. MASK has no effect.",
          {
              {.mnemonic = "copy_matrix_cc_to_ubuf",
               .action = Action::Move,
               .operands = to_ub,
               .variants = {{".f32", Float32},
                            {".s32", Int32},
                            {".f322f16", Float32, Float16},
                            {".s322f16", Int32, Float16}},
               .footprint = BurstsToUb::footprint,
               .execute = results_to_ub,
               .summary = "Fractals to UB. `s322f16` multiplies by the f16 in DEQSCALE"},
              {.mnemonic = "copy_matrix_ubuf_to_cc",
               .action = Action::Move,
               .operands = result_operands(UB, L0C, 4095, 65535),
               .variants = from_ub,
               .footprint = ResultBursts<false, kFractalRows>::footprint,
               .execute = ub_to_results<kFractalRows>,
               .summary = "Fractals to L0C"},
              {.mnemonic = "broadcast_ub_to_cc",
               .action = Action::Move,
               .operands = result_operands(UB, L0C, 255, 255),
               .variants = from_ub,
               .footprint = ResultBursts<false, 1>::footprint,
               .execute = ub_to_results<1>,
               .summary = "Each 16 elements of UB fill every row of a fractal"},
          }};
}

}  // namespace aicsim::isa
