// What brings the cube's operands to it, img2col apart.
#include <fmt/format.h>

#include "isa/cube/fractals.h"
#include "isa/table/row.h"
#include "isa/table/transfers.h"

namespace aicsim::isa {
namespace {

constexpr uint64_t alignment_in(Space space) {
  if (space == Space::L0A || space == Space::L0B) return kFractalBytes;
  return space == Space::GM ? 1 : kBlockBytes;
}

// Row-major matrices on their way to fractals, in bytes.
struct NdToNz {
  static constexpr uint64_t kBatch = 4;  // rows
  static constexpr uint64_t kRowsAhead = 4;

  explicit NdToNz(const Instruction& in)
      : element(element_bytes(in)),
        matrices(operand_of(in, 2)),
        rows(operand_of(in, 3)),
        row_bytes(operand_of(in, 4) * element),
        src_matrix(operand_of(in, 5) * element),
        src_row(operand_of(in, 6) * element),
        dst_group(operand_of(in, 7) * kBlockBytes),
        dst_row(operand_of(in, 8) * kBlockBytes),
        dst_matrix(operand_of(in, 9) * element) {}

  uint64_t element;
  uint64_t matrices;
  uint64_t rows;
  uint64_t row_bytes;
  uint64_t src_matrix;
  uint64_t src_row;
  uint64_t dst_group;
  uint64_t dst_row;
  uint64_t dst_matrix;

  static void footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
    clear(footprint);
    const NdToNz copy(in);
    if (copy.matrices == 0 || copy.rows == 0 || copy.row_bytes == 0) return;
    const Spaced rows{copy.rows, copy.dst_row};
    const Spaced groups{ceil_div(copy.row_bytes, kBlockBytes), copy.dst_group};
    if (copy.matrices > 1) require_multiple(in, 9, kBlockBytes / copy.element);
    if (copy.matrices == 1 && rows.stride != kBlockBytes && groups.stride != kBlockBytes) {
      add_access(footprint, in, 0, kBlockBytes, kBlockBytes, rows, groups);
    } else {
      // One axis becomes the run, which takes in the gaps if neither is contiguous.
      const auto span = [](Spaced axis) { return (axis.count - 1) * axis.stride + kBlockBytes; };
      const bool by_rows = span(rows) * groups.count <= span(groups) * rows.count;
      add_access(footprint, in, 0, kBlockBytes, span(by_rows ? rows : groups),
                 by_rows ? groups : rows, {copy.matrices, copy.dst_matrix});
    }
    add_access(footprint, in, 1, copy.element, copy.row_bytes, {copy.rows, copy.src_row},
               {copy.matrices, copy.src_matrix});
  }

  // Bytes `begin` to `end` of a row. The zeros after it travel with its last byte.
  void scatter(const std::byte* from, std::byte* to, uint64_t begin, uint64_t end) const {
    to += begin / kBlockBytes * dst_group;
    if (const uint64_t within = begin % kBlockBytes; within != 0) {
      const uint64_t bytes = std::min(end - begin, kBlockBytes - within);
      std::memcpy(to + within, from + begin, bytes);
      begin += bytes;
      if (begin == row_bytes) std::memset(to + within + bytes, 0, kBlockBytes - within - bytes);
      to += dst_group;
    }
    for (; begin + kBlockBytes <= end; begin += kBlockBytes, to += dst_group) {
      std::memcpy(to, from + begin, kBlockBytes);
    }
    if (begin == end) return;
    if (end == row_bytes) std::memset(to, 0, kBlockBytes);
    std::memcpy(to, from + begin, end - begin);
  }

  // Taking several rows at once fills whole lines of the host's cache. Rows are too short and far
  // apart for the host to fetch ahead by itself.
  void scatter_batch(const std::byte* from, std::byte* to) const {
    const uint64_t whole = row_bytes - row_bytes % kBlockBytes;
    const uint64_t from_stride = src_row;
    const uint64_t to_stride = dst_row;
    const uintptr_t ahead = reinterpret_cast<uintptr_t>(from) + kRowsAhead * from_stride;
    std::byte* group = to;
    for (uint64_t at = 0; at < whole; at += kBlockBytes, group += dst_group) {
#pragma GCC unroll 4
      for (uint64_t row = 0; row < kBatch; ++row) {
        __builtin_prefetch(reinterpret_cast<const void*>(ahead + row * from_stride + at), 0, 2);
        std::memcpy(group + row * to_stride, from + row * from_stride + at, kBlockBytes);
      }
    }
    for (uint64_t row = 0; whole < row_bytes && row < kBatch; ++row)
      scatter(from + row * src_row, to + row * dst_row, whole, row_bytes);
  }

  void scatter_matrix(const std::byte* from, std::byte* to, uint64_t first, uint64_t bytes) const {
    if (first % row_bytes == 0) {
      const uint64_t batch_bytes = kBatch * row_bytes;
      for (uint64_t row = first / row_bytes; bytes >= batch_bytes; row += kBatch) {
        scatter_batch(from + row * src_row, to + row * dst_row);
        first += batch_bytes;
        bytes -= batch_bytes;
      }
    }
    for_each_share(row_bytes, first, bytes, [&](uint64_t row, uint64_t offset, uint64_t share) {
      scatter(from + row * src_row, to + row * dst_row, offset, offset + share);
    });
  }

  static void move(const Instruction& in, CoreState& state, std::byte* global, uint64_t first,
                   uint64_t bytes) {
    const NdToNz copy(in);
    for_each_share(copy.rows * copy.row_bytes, first, bytes,
                   [&](uint64_t matrix, uint64_t offset, uint64_t share) {
                     copy.scatter_matrix(global + matrix * copy.src_matrix,
                                         bytes_at(in, state, 0) + matrix * copy.dst_matrix, offset,
                                         share);
                   });
  }
};

// A 2-D load of fractals, or of the squares of a transposing load. Its runs are counted in the
// order of their addresses, which is that of the repeats only if it ascends.
struct FractalLoad {
  FractalLoad(const Instruction& in, uint64_t unit_bytes)
      : unit(unit_bytes),
        count(operand_of(in, 3)),
        src_stride(operand_of(in, 4) * unit),
        dst_stride((operand_of(in, 5) + 1) * kFractalBytes),
        descending(in.operands[6] != 0),
        lowest(static_cast<int64_t>(operand_of(in, 2) * unit -
                                    (descending ? (count - 1) * src_stride : 0))) {}

  uint64_t unit;
  uint64_t count;
  uint64_t src_stride;
  uint64_t dst_stride;
  bool descending;
  int64_t lowest;  // bytes from `src`

  uint64_t dst_offset(uint64_t run) const {
    return (descending ? count - 1 - run : run) * dst_stride;
  }

  // `parts` are the fractals that one unit becomes.
  void add_accesses(const Instruction& in, Footprint& footprint, Spaced parts = {}) const {
    clear(footprint);
    if (count == 0) return;
    if (lowest < 0) {
      throw Fault(Fault::Kind::OutOfBounds, fmt::format("the last repeat descends to index {}",
                                                        lowest / static_cast<int64_t>(unit)));
    }
    const std::vector<OperandSpec>& specs = in.opcode->operands;
    add_access(footprint, in, 0, alignment_in(specs[0].space), kFractalBytes, {count, dst_stride},
               parts);
    add_access(footprint, in, 1, alignment_in(specs[1].space), unit, {count, src_stride}).base +=
        lowest;
    note_move(footprint);
  }

  // Calls copy(from, to) for each repeat.
  template <class Copy>
  void for_each(const Instruction& in, const CoreState& state, Copy copy) const {
    if (count == 0) return;
    const std::byte* from = state.buffers[index_of(Space::L1)].data() + (in.operands[1] + lowest);
    std::byte* to = bytes_at(in, state, 0);
    for (uint64_t run = 0; run < count; ++run) copy(from + run * src_stride, to + dst_offset(run));
  }
};

void load2d_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  FractalLoad(in, kFractalBytes).add_accesses(in, footprint);
}

void load2d_from_gm(const Instruction& in, CoreState& state, std::byte* global, uint64_t first,
                    uint64_t bytes) {
  const FractalLoad load(in, kFractalBytes);
  for_each_share(kFractalBytes, first, bytes, [&](uint64_t run, uint64_t offset, uint64_t share) {
    std::memcpy(bytes_at(in, state, 0) + load.dst_offset(run) + offset,
                global + run * load.src_stride + offset, share);
  });
}

uint64_t load2d_from_l1(const Instruction& in, CoreState& state) {
  const bool transposes = in.operands[7] != 0;
  FractalLoad(in, kFractalBytes).for_each(in, state, [&](const std::byte* from, std::byte* to) {
    if (transposes) return transpose_square(2, from, to);
    // A loop of blocks, since compilers make a slow string instruction of one 512-byte copy.
    for (int64_t at = 0; at < kFractalBytes; at += kBlockBytes)
      std::memcpy(to + at, from + at, kBlockBytes);
  });
  return 0;
}

Spaced parts_of_square(const Instruction& in) {
  return {element_bytes(in) == 2 ? 1U : 2U, (operand_of(in, 7) + 1) * kFractalBytes};
}

void transposing_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  const Spaced parts = parts_of_square(in);
  const FractalLoad load(in, parts.count * kFractalBytes);
  if (parts.count > 1 && parts.stride % load.dst_stride == 0 &&
      parts.stride / load.dst_stride < load.count) {
    throw Fault(Fault::Kind::Illegal,
                fmt::format("with dst_gap {} and dst_frac_gap {}, repeat {} overwrites the second "
                            "fractal of repeat 0",
                            in.operands[5], in.operands[7], parts.stride / load.dst_stride));
  }
  load.add_accesses(in, footprint, parts);
}

uint64_t load_transposed(const Instruction& in, CoreState& state) {
  constexpr int64_t kHalf = kFractalBytes / 2;
  const uint64_t element = element_bytes(in);
  const Spaced parts = parts_of_square(in);
  const FractalLoad load(in, parts.count * kFractalBytes);
  load.for_each(in, state, [&](const std::byte* from, std::byte* to) {
    if (element == 4) {  // half `down` of fractal `across` becomes half `across` of fractal `down`
      for (const int64_t across : {0, 1}) {
        for (const int64_t down : {0, 1}) {
          transpose_square(4, from + across * kFractalBytes + down * kHalf,
                           to + down * parts.stride + across * kHalf);
        }
      }
    } else {
      transpose_square(element, from, to, to + (element == 1 ? parts.stride : kHalf));
    }
  });
  return 0;
}

std::vector<RowOperand> load2d_operands(Space from, Space to, std::optional<RowOperand> last = {}) {
  using namespace operand;
  std::vector<RowOperand> operands{writes("dst", to),
                                   reads("src", from),
                                   up_to("index", 65535).otherwise(0),
                                   up_to("repeat", 255).otherwise(1),
                                   up_to("src_stride", 65535).otherwise(1),
                                   up_to("dst_gap", 65535).otherwise(0),
                                   flag("descending")};
  if (last) operands.push_back(*last);
  return operands;
}

Row gm_load_row(std::string mnemonic, Space to) {
  return {.mnemonic = std::move(mnemonic),
          .action = Action::Transfer,
          .pipe = Pipe::MTE2,
          .operands = load2d_operands(Space::GM, to),
          .variants = {{"", DType::UInt8}},
          .footprint = load2d_footprint,
          .move = load2d_from_gm,
          .summary = "A 2-D load from GM"};
}

Row l1_load_row(std::string mnemonic, Space to) {
  return {.mnemonic = std::move(mnemonic),
          .action = Action::Move,
          .pipe = Pipe::MTE1,
          .operands = load2d_operands(Space::L1, to, operand::flag("transpose")),
          .variants = {{"", DType::UInt8}},
          .footprint = load2d_footprint,
          .execute = load2d_from_l1,
          .summary = "A 2-D load. `transpose` transposes each fractal as 16 x 16 of b16"};
}

Row transposing_row(std::string mnemonic, Space to) {
  return {.mnemonic = std::move(mnemonic),
          .action = Action::Move,
          .pipe = Pipe::MTE1,
          .operands =
              load2d_operands(Space::L1, to, operand::up_to("dst_frac_gap", 65535).otherwise(0)),
          .variants = sized('.', {8, 16, 32}),
          .footprint = transposing_footprint,
          .execute = load_transposed,
          .summary =
              "A 2-D load that transposes squares, which `index` and `src_stride` count: one "
              "fractal of b16, two stacked of b8 or two side by side of b32. A square's second "
              "fractal lands `dst_frac_gap` + 1 after its first"};
}

template <Space kSpace>
struct Fill {
  static constexpr uint64_t kUnit = alignment_in(kSpace);

  static uint64_t length(const Instruction& in) { return operand_of(in, 3) * kUnit; }
  static Spaced runs(const Instruction& in) {
    return {operand_of(in, 2), length(in) + operand_of(in, 4) * kUnit};
  }

  static void footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
    clear(footprint);
    if (runs(in).count == 0 || length(in) == 0) return;
    add_access(footprint, in, 0, kUnit, length(in), runs(in));
    note_move(footprint);
  }

  static uint64_t execute(const Instruction& in, CoreState& state) {
    const BlockBytes block = block_of(operand_of(in, 1), element_bytes(in));
    const uint64_t bytes = length(in);
    for (uint64_t run = 0; bytes > 0 && run < runs(in).count; ++run) {
      std::byte* to = bytes_at(in, state, 0) + run * runs(in).stride;
      for (uint64_t at = 0; at < bytes; at += kBlockBytes) write_as(to + at, block);
    }
    return 0;
  }

  static Row row(std::string mnemonic, Pipe pipe, std::string_view summary) {
    using namespace operand;
    return {
        .mnemonic = std::move(mnemonic),
        .action = Action::Move,
        .pipe = pipe,
        .operands = {writes("dst", kSpace), element("value"), up_to("repeat", 32767).otherwise(1),
                     up_to("length", 32767), up_to("dst_gap", 32767).otherwise(0)},
        .variants = sized('.', {16, 32}),
        .footprint = footprint,
        .execute = execute,
        .summary = summary};
  }
};

// From L1 to the bias table or FixPipe's buffer.
template <Space kTable>
struct TableLoad {
  static constexpr uint64_t kUnit = kTable == Space::BT ? 64 : 128;

  explicit TableLoad(const Instruction& in)
      : widens(kTable == Space::BT && in.operands[6] != 0),
        length(operand_of(in, 3) * kUnit),
        written(widens ? 2 * length : length),
        count(length == 0 ? 0 : operand_of(in, 2)),
        src_pitch(length + operand_of(in, 4) * kBlockBytes),
        dst_pitch(written + operand_of(in, 5) * kUnit) {}

  bool widens;
  uint64_t length;
  uint64_t written;
  uint64_t count;
  uint64_t src_pitch;
  uint64_t dst_pitch;

  static void footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
    clear(footprint);
    const TableLoad load(in);
    if (load.count == 0) return;
    add_access(footprint, in, 0, kUnit, load.written, {load.count, load.dst_pitch});
    add_access(footprint, in, 1, kBlockBytes, load.length, {load.count, load.src_pitch});
    note_move(footprint);
  }

  static uint64_t execute(const Instruction& in, CoreState& state) {
    const TableLoad load(in);
    for (uint64_t burst = 0; burst < load.count; ++burst) {
      std::byte* to = bytes_at(in, state, 0) + burst * load.dst_pitch;
      const std::byte* from = bytes_at(in, state, 1) + burst * load.src_pitch;
      if (load.widens) {
        widen_halves(from, to, load.length / 2);
      } else {
        std::memcpy(to, from, load.length);
      }
    }
    return 0;
  }

  static Row row(std::string mnemonic, Pipe pipe, std::string_view summary) {
    using namespace operand;
    Row row{
        .mnemonic = std::move(mnemonic),
        .action = Action::Move,
        .pipe = pipe,
        .operands = {writes("dst", kTable), reads("src", Space::L1),
                     up_to("n_burst", 4095).otherwise(1), up_to("len_burst", 65535),
                     up_to("src_gap", 65535).otherwise(0), up_to("dst_gap", 65535).otherwise(0)},
        .variants = {{"", DType::UInt8}},
        .footprint = footprint,
        .execute = execute,
        .summary = summary};
    if (kTable == Space::BT) row.operands.push_back(flag("convert"));
    return row;
  }
};

Row nd2nz_row() {
  using namespace operand;
  return {.mnemonic = "copy_gm_to_cbuf_multi_nd2nz",
          .action = Action::Transfer,
          .pipe = Pipe::MTE2,
          .operands = {writes("dst", Space::L1), reads("src", Space::GM),
                       up_to("nd_num", 4095).otherwise(1), up_to("n", 16384), up_to("d", 65535),
                       up_to("src_matrix_stride", 65535).otherwise(0), between("src_d", 1, 65535),
                       between("dst_c0_stride", 1, 16384),
                       between("dst_n_stride", 1, 16384).otherwise(1),
                       up_to("dst_matrix_stride", 65535).otherwise(0)},
          .variants = {{"_b8", DType::UInt8}, {"_b16", DType::UInt16}, {"_b32s", DType::UInt32}},
          .footprint = NdToNz::footprint,
          .move = NdToNz::move,
          .summary =
              "`nd_num` row-major matrices of `n` rows and `d` columns, whose rows are "
              "`src_d` elements apart. Block c of row j goes to block j x `dst_n_stride` + "
              "c x `dst_c0_stride`, and a partial block is filled with zeros. Matrix "
              "strides are in elements"};
}

}  // namespace

Section cube_load_section() {
  using enum Space;
  return {
      "Loading the cube's operands",
      "In a 2-D load, repeat r copies the fractal `index` + r x `src_stride` of `src` (minus, if "
      "`descending`) to the fractal r x (`dst_gap` + 1) of `dst`. Addresses are multiples of 32 in "
      "L1, 512 in L0A and L0B, 64 in BT and 128 in FB.",
      {
          nd2nz_row(),
          gm_load_row("load_gm_to_cbuf", L1),
          gm_load_row("load_gm_to_ca", L0A),
          gm_load_row("load_gm_to_cb", L0B),
          l1_load_row("load_cbuf_to_ca", L0A),
          l1_load_row("load_cbuf_to_cb", L0B),
          transposing_row("load_cbuf_to_ca_transpose", L0A),
          transposing_row("load_cbuf_to_cb_transpose", L0B),
          Fill<L1>::row("create_cbuf_matrix", Pipe::MTE2,
                        "Fill `repeat` runs with `value`. The length and gap are in blocks"),
          Fill<L0A>::row("create_ca_matrix", Pipe::MTE1, "The same, in fractals"),
          Fill<L0B>::row("create_cb_matrix", Pipe::MTE1, "The same, in fractals"),
          TableLoad<BT>::row("copy_cbuf_to_bt", Pipe::MTE1,
                             "Load biases. The length read and `dst_gap` are in 64 bytes, and "
                             "`src_gap` in blocks. `convert` widens f16 to f32"),
          TableLoad<FB>::row("copy_cbuf_to_fbuf", Pipe::FIX,
                             "Load FixPipe's tables. The length and `dst_gap` are in 128 bytes, "
                             "and `src_gap` in blocks"),
      }};
}

}  // namespace aicsim::isa
