// The special registers.
#include "isa/numerics/atomic.h"
#include "isa/table/row.h"
#include "isa/table/semantics.h"

namespace aicsim::isa {
namespace {

Row control_row(std::string mnemonic, std::vector<RowOperand> operands, std::string_view summary,
                ExecuteFunction execute) {
  return {.mnemonic = std::move(mnemonic),
          .action = Action::Control,
          .pipe = Pipe::S,
          .operands = std::move(operands),
          .execute = execute,
          .summary = summary};
}

// Sets the registers from the operands, in order.
template <uint64_t ControlRegisters::*... kRegisters>
uint64_t set_registers(const Instruction& in, CoreState& state) {
  [[maybe_unused]] size_t next = 0;
  ((state.control.*kRegisters = operand_of(in, next++)), ...);
  return 0;
}

template <uint64_t CubeRegisters::*kRegister>
Row cube_register_row(std::string mnemonic, std::string_view summary) {
  return control_row(std::move(mnemonic), {operand::bits("value")}, summary,
                     [](const Instruction& in, CoreState& state) -> uint64_t {
                       state.cube.*kRegister = operand_of(in, 0);
                       return 0;
                     });
}

template <uint64_t kField, uint64_t kValue>
uint64_t set_ctrl_field(const Instruction&, CoreState& state) {
  state.control.ctrl = (state.control.ctrl & ~kField) | kValue;
  return 0;
}

template <AtomicOperation kOperation>
constexpr ExecuteFunction kSetAtomicOperation =
    set_ctrl_field<kAtomicOperationMask << kCtrlAtomicOperationShift,
                   static_cast<uint64_t>(kOperation) << kCtrlAtomicOperationShift>;

template <AtomicType kType>
constexpr ExecuteFunction kSetAtomicType =
    set_ctrl_field<kAtomicTypeMask << kCtrlAtomicTypeShift, static_cast<uint64_t>(kType)
                                                                << kCtrlAtomicTypeShift>;

template <uint64_t VectorRegisters::*kRegister>
Row vector_result_row(std::string mnemonic, std::string_view summary) {
  Row row =
      control_row(std::move(mnemonic), {operand::result()}, summary,
                  [](const Instruction&, CoreState& state) { return state.vector.*kRegister; });
  row.uses_vector_results = true;
  return row;
}

}  // namespace

Section control_section() {
  using namespace operand;
  using Control = ControlRegisters;
  return {
      "Special registers",
      "Setting one needs no flag: every instruction takes their values with it when it is issued. "
      "The last four read what pipe V wrote, so they do need a flag from V to S.",
      {
          control_row("set_vector_mask", {bits("high"), bits("low")},
                      "Set the 128 bits of MASK. In counter mode `low` is the number of elements",
                      set_registers<&Control::mask_high, &Control::mask_low>),
          control_row("set_vector_mask_dup", {bits("value")}, "Set both halves of MASK",
                      [](const Instruction& in, CoreState& state) -> uint64_t {
                        state.control.mask_high = state.control.mask_low = operand_of(in, 0);
                        return 0;
                      }),
          control_row("set_mask_norm", {}, "Make MASK a bit for each lane",
                      set_ctrl_field<kCtrlCounterMask, 0>),
          control_row("set_mask_count", {}, "Make MASK a count of elements",
                      set_ctrl_field<kCtrlCounterMask, kCtrlCounterMask>),
          control_row("get_ctrl", {result()}, "Read CTRL",
                      [](const Instruction&, CoreState& state) { return state.control.ctrl; }),
          control_row("set_ctrl", {bits("value")}, "Set CTRL", set_registers<&Control::ctrl>),
          control_row("set_deqscale", {bits("value")}, "Set DEQSCALE, for the scaled conversions",
                      set_registers<&Control::deq_scale>),
          control_row("set_mov_pad_val", {bits("value")},
                      "Set the bits of the element that byte-granular copies pad with",
                      set_registers<&Control::pad_value>),
          {.mnemonic = "set_atomic",
           .action = Action::Control,
           .pipe = Pipe::S,
           .variants = {{.suffix = "_none", .execute = kSetAtomicOperation<AtomicOperation::None>},
                        {.suffix = "_add", .execute = kSetAtomicOperation<AtomicOperation::Add>},
                        {.suffix = "_max", .execute = kSetAtomicOperation<AtomicOperation::Max>},
                        {.suffix = "_min", .execute = kSetAtomicOperation<AtomicOperation::Min>}},
           .summary = "Choose how later copies to GM combine with what is there"},
          {.mnemonic = "set_atomic",
           .action = Action::Control,
           .pipe = Pipe::S,
           .variants = {{.suffix = "_f32", .execute = kSetAtomicType<AtomicType::F32>},
                        {.suffix = "_f16", .execute = kSetAtomicType<AtomicType::F16>},
                        {.suffix = "_bf16", .execute = kSetAtomicType<AtomicType::BF16>},
                        {.suffix = "_s32", .execute = kSetAtomicType<AtomicType::S32>},
                        {.suffix = "_s16", .execute = kSetAtomicType<AtomicType::S16>},
                        {.suffix = "_s8", .execute = kSetAtomicType<AtomicType::S8>}},
           .summary = "Choose the type that they combine in; f32 at first"},
          cube_register_row<&CubeRegisters::fmatrix>(
              "set_fmatrix",
              "Describe img2col's feature map: its width in bits 15:0 and height in 31:16, then a "
              "byte each for the padding on the left, right, top and bottom"),
          cube_register_row<&CubeRegisters::fmatrix_b>("set_fmatrix_b",
                                                       "The same, for loads with `fmatrix_b=1`"),
          cube_register_row<&CubeRegisters::padding>(
              "set_padding", "Set the bits that img2col pads with: 32 for b32, else 16"),
          cube_register_row<&CubeRegisters::window_repeats>(
              "set_l3d_rpt",
              "Make `img2colv2` load several windows, one after another: their count in bits 23:16 "
              "(1 at first) and their stride in 15:0, in fractals along M, or along K if bit 24 is "
              "set"),
          cube_register_row<&CubeRegisters::nd_matrices>(
              "set_nd_para",
              "For FixPipe with `nz2nd`: the number of matrices in bits 15:0 (1 at first), their "
              "stride in L0C in 31:16 (in 1024 bytes), and their stride at `dst` in 47:32 (in "
              "elements)"),
          cube_register_row<&CubeRegisters::quantisation>("set_quant_pre",
                                                          "Set FixPipe's quantisation word"),
          cube_register_row<&CubeRegisters::leaky_slope>(
              "set_lrelu_alpha", "Set the f32 bits of FixPipe's slope for `relu=2`"),
          cube_register_row<&CubeRegisters::column_tables>(
              "set_fpc",
              "Place FixPipe's tables in FB, in units of 128 bytes: slopes in bits 7:0 and "
              "quantisation words in 15:8"),
          control_row("set_ffts_base_addr", {bits("address")},
                      "No effect: the model's cross-core flags need no mailbox", set_registers<>),
          vector_result_row<&VectorRegisters::accumulator>("get_acc_val",
                                                           "The sum left by `vcadd` in mode 1"),
          vector_result_row<&VectorRegisters::extreme>(
              "get_max_min_cnt",
              "From the last `vcmax` or `vcmin`: the extreme of all its repeats in the low 32 "
              "bits, and that element's index in the high 32"),
          vector_result_row<&VectorRegisters::kept_count>(
              "get_rsvd_cnt", "How many elements the last `vreducev2` kept"),
          vector_result_row<&VectorRegisters::merge_status>(
              "get_vms4_sr",
              "How many records the last `vmrgsort4` took from each list, in 16 bits each"),
      }};
}

}  // namespace aicsim::isa
