// FixPipe, which takes results from L0C to GM or L1.
#include <fmt/format.h>

#include <vector>

#include "isa/cube/results.h"
#include "isa/numerics/atomic.h"
#include "isa/table/row.h"
#include "isa/table/transfers.h"

namespace aicsim::isa {
namespace {

// Its output is runs of bytes: rows of a row-major matrix, or groups of columns of an NZ one.
class FixPipe {
 public:
  explicit FixPipe(const Instruction& in)
      : in_(in),
        n_(operand_of(in, N)),
        m_(operand_of(in, M)),
        element_(bytes_of(in.opcode->result)),
        src_group_(operand_of(in, SrcStride) * kSumRowBytes),
        row_major_(in.operands[RowMajor] != 0) {
    if (row_major_) {
      const uint64_t matrices = in.cube.nd_matrices;
      run_bytes_ = n_ * element_;
      runs_ = {m_, operand_of(in, DstStride) * element_};
      matrices_ = {matrices & 0xFFFF, (matrices >> 32 & 0xFFFF) * element_};
      src_matrix_ = (matrices >> 16 & 0xFFFF) * kResultFractalBytes;
    } else {
      width_ = in.operands[Split] != 0 ? 8 : element_ == 1 && n_ > kSumsPerRow ? 32 : 16;
      run_bytes_ = m_ * width_ * element_;
      runs_ = {ceil_div(n_, width_), operand_of(in, DstStride) * kBlockBytes};
    }
  }

  static void footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
    clear(footprint);
    if (const FixPipe pipe(in); pipe.total_bytes() != 0) pipe.add_accesses(footprint);
  }

  static void move(const Instruction& in, CoreState& state, std::byte* global, uint64_t first,
                   uint64_t bytes) {
    const bool atomic = atomic_operation(in.control.ctrl) != AtomicOperation::None;
    if (atomic) keep_atomic_elements_whole(in, first, bytes);
    FixPipe(in).write(state, global, first, bytes, atomic);
  }

  static uint64_t execute(const Instruction& in, CoreState& state) {
    const FixPipe pipe(in);
    if (pipe.total_bytes() != 0)
      pipe.write(state, bytes_at(in, state, Dst), 0, pipe.total_bytes(), false);
    return 0;
  }

 private:
  enum : size_t { Dst, Src, N, M, DstStride, SrcStride, Flag, PerColumn, Relu, Split, RowMajor };
  enum : int64_t { PlainRelu = 1, SharedSlope, ColumnSlopes };
  static constexpr uint64_t kTableUnit = 128;

  uint64_t total_bytes() const { return matrices_.count * runs_.count * run_bytes_; }
  uint64_t groups() const { return ceil_div(n_, kSumsPerRow); }
  uint64_t slopes_address() const { return (in_.cube.column_tables & 0xFF) * kTableUnit; }
  uint64_t words_address() const { return (in_.cube.column_tables >> 8 & 0xFF) * kTableUnit; }
  // An odd last group of 8-bit results has no other to merge with.
  bool is_narrow(uint64_t run) const { return width_ == 32 && n_ - run * width_ < width_; }

  void check() const {
    const auto require = [](bool holds, const char* message) {
      if (!holds) throw Fault(Fault::Kind::Illegal, message);
    };
    const Opcode& opcode = *in_.opcode;
    const bool splits = in_.operands[Split] != 0;
    require(!splits || !row_major_, "channel_split and nz2nd cannot both be set");
    require(!splits || (opcode.result == DType::Float32 && opcode.action == Action::Transfer),
            "channel_split is only for f32 results that go to GM");
    require(
        in_.operands[PerColumn] == 0 || ResultConversion{opcode.dtype, opcode.result}.is_scaled(),
        "per_column is set, but this conversion is not scaled");
    require(in_.operands[Relu] <= PlainRelu || opcode.result != DType::Int32,
            "s32 results cannot have a slope, so relu must be 0 or 1");
    require(!row_major_ || m_ <= 8192, "m must be at most 8192 with nz2nd");
    if (!row_major_) require_multiple(in_, N, splits ? 8 : kSumsPerRow, " without nz2nd");
    require_multiple(in_, SrcStride, kFractalRows);
    if (runs_.count > 1 && runs_.stride < run_bytes_) {
      throw Fault(Fault::Kind::Illegal,
                  fmt::format("dst_stride puts {} {} bytes apart, but each is {} bytes long",
                              row_major_ ? "rows" : "groups of columns", runs_.stride, run_bytes_));
    }
  }

  void add_accesses(Footprint& footprint) const {
    check();
    const bool to_gm = in_.opcode->action == Action::Transfer;
    Access& dst = add_access(footprint, in_, Dst, to_gm ? element_ : kBlockBytes, run_bytes_, runs_,
                             matrices_);
    const uint64_t last_run_bytes = is_narrow(runs_.count - 1) ? run_bytes_ / 2 : run_bytes_;
    dst.extent -= run_bytes_ - last_run_bytes;
    if (to_gm && atomic_operation(in_.control.ctrl) != AtomicOperation::None) {
      dst.kind = AccessKind::Atomic;
      dst.alignment = static_cast<uint16_t>(atomic_element_bytes(in_.control.ctrl));
      if (dst.alignment != element_) {
        throw Fault(Fault::Kind::Illegal,
                    fmt::format("the atomic type has {} bytes, but the results have {}",
                                dst.alignment, element_));
      }
    }
    // Unit flags are per fractal, so with them the padding rows are drained too.
    const UnitFlag flag = unit_flag_of(in_, Flag);
    const uint64_t rows = flag == UnitFlag::Ignore ? m_ : round_up(m_, kFractalRows);
    add_access(footprint, in_, Src, kSumRowBytes, rows * kSumRowBytes, {groups(), src_group_},
               {matrices_.count, src_matrix_});
    note_move(footprint).unit_flag = flag;
    footprint.work.bytes -= run_bytes_ - last_run_bytes;

    const auto add_table = [&](size_t operand, uint64_t address, uint64_t entry_bytes) {
      Access& table =
          add_access(footprint, in_, operand, kTableUnit, groups() * kSumsPerRow * entry_bytes);
      table.space = Space::FB;
      table.kind = AccessKind::Read;
      table.base = address;
    };
    if (in_.operands[PerColumn] != 0) add_table(PerColumn, words_address(), sizeof(uint64_t));
    if (in_.operands[Relu] == ColumnSlopes) add_table(Relu, slopes_address(), sizeof(float));
  }

  ResultConversion conversion(const CoreState& state) const {
    const std::byte* tables = state.buffers[index_of(Space::FB)].data();
    const int64_t relu = in_.operands[Relu];
    return {
        .from = in_.opcode->dtype,
        .to = in_.opcode->result,
        .ctrl = in_.control.ctrl,
        .negatives = static_cast<ResultConversion::Negatives>(std::min<int64_t>(relu, SharedSlope)),
        .slope = {in_.cube.leaky_slope, relu == ColumnSlopes ? tables + slopes_address() : nullptr},
        .word = {in_.cube.quantisation,
                 in_.operands[PerColumn] != 0 ? tables + words_address() : nullptr}};
  }

  // Makes a whole run of one matrix. A row is rounded up to 16 results, and a split group to twice
  // its size.
  void render(const ResultConversion& how, const std::byte* matrix, uint64_t run,
              std::byte* to) const {
    const uint64_t row_bytes = kSumsPerRow * element_;
    if (row_major_) {
      convert_sums(how, {matrix + run * kSumRowBytes, src_group_, to, row_bytes, groups()}, 0,
                   kSumsPerRow);
      return;
    }
    const uint64_t merged = width_ == 32 && !is_narrow(run) ? 2 : 1;
    for (uint64_t part = 0; part < merged; ++part) {
      const uint64_t group = run * width_ / kSumsPerRow + part;
      convert_sums(how,
                   {matrix + group * src_group_, kSumRowBytes, to + part * row_bytes,
                    merged * row_bytes, m_},
                   group * kSumsPerRow);
    }
    for (uint64_t row = 0; width_ == 8 && row < m_; ++row)
      std::memmove(to + row * kBlockBytes, to + row * row_bytes + run % 2 * kBlockBytes,
                   kBlockBytes);
  }

  void write(const CoreState& state, std::byte* dst, uint64_t first, uint64_t bytes,
             bool atomic) const {
    const ResultConversion how = conversion(state);
    const uint64_t rendered = row_major_ ? groups() * kSumsPerRow * element_
                                         : m_ * std::max(width_, kSumsPerRow) * element_;
    std::vector<std::byte> staged;
    for_each_share(run_bytes_, first, bytes, [&](uint64_t index, uint64_t offset, uint64_t share) {
      const uint64_t matrix = matrices_.count == 1 ? 0 : index / runs_.count;
      const uint64_t run = index - matrix * runs_.count;
      const std::byte* from = bytes_at(in_, state, Src) + matrix * src_matrix_;
      std::byte* to = dst + matrix * matrices_.stride + run * runs_.stride;
      if (share == rendered && !atomic) return render(how, from, run, to);

      const uint64_t end = std::min(offset + share, is_narrow(run) ? run_bytes_ / 2 : run_bytes_);
      if (end <= offset) return;
      staged.resize(rendered);
      render(how, from, run, staged.data());
      if (atomic) {
        combine_atomically(in_.control.ctrl, to + offset, &staged[offset], end - offset);
      } else {
        std::memcpy(to + offset, &staged[offset], end - offset);
      }
    });
  }

  const Instruction& in_;
  uint64_t n_;
  uint64_t m_;
  uint64_t element_;
  uint64_t src_group_;  // bytes from one 16 columns to the next
  bool row_major_;
  uint64_t width_ = 0;  // columns in a group of an NZ output
  uint64_t run_bytes_;
  Spaced runs_;
  Spaced matrices_;
  uint64_t src_matrix_ = 0;
};

Row fixpipe_row(std::string mnemonic, Space to, std::string_view summary) {
  using namespace operand;
  using enum DType;
  const bool to_gm = to == Space::GM;
  return {
      .mnemonic = std::move(mnemonic),
      .action = to_gm ? Action::Transfer : Action::Move,
      .pipe = Pipe::FIX,
      .operands = {writes("dst", to), reads("src", Space::L0C), up_to("n", 4095), up_to("m", 65535),
                   between("dst_stride", 1, UINT32_MAX), up_to("src_stride", 65535),
                   up_to("unit_flag", 3).otherwise(0), flag("per_column"),
                   up_to("relu", 3).otherwise(0), flag("channel_split"), flag("nz2nd")},
      .variants = {{".f32", Float32},
                   {".s32", Int32},
                   {".f322f16", Float32, Float16},
                   {".f322bf16", Float32, BFloat16},
                   {".s322f16", Int32, Float16},
                   {".s322b8", Int32, Int8},
                   {".f322b8", Float32, Int8}},
      .uses_cube_registers = true,
      .footprint = FixPipe::footprint,
      .execute = to_gm ? nullptr : FixPipe::execute,
      .move = to_gm ? FixPipe::move : nullptr,
      .summary = summary};
}

}  // namespace

Section fixpipe_section() {
  return {
      "FixPipe",
      "These take `m` rows of `n` columns from L0C, where groups of 16 columns are `src_stride` "
      "rows apart. The last three types are scaled by the word of `set_quant_pre`, or with "
      "`per_column` by a word for each column in FB. `relu` is 0 for none, 1 for ReLU, 2 for "
      "the slope of `set_lrelu_alpha`, or 3 for an f32 slope for each column in FB.",
      {fixpipe_row("copy_matrix_cc_to_gm", Space::GM,
                   "With `nz2nd`, writes rows `dst_stride` elements apart. Otherwise writes "
                   "groups of columns `dst_stride` blocks apart, each row after row: 16 "
                   "columns, or 32 of b8 (16 in an odd last group), or 8 with "
                   "`channel_split`. The atomic mode applies"),
       fixpipe_row("copy_matrix_cc_to_cbuf", Space::L1, "The same, without `channel_split`")}};
}

}  // namespace aicsim::isa
