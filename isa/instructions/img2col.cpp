// The 3-D loads, in the two versions that different chips have.
#include <fmt/format.h>

#include <bit>

#include "isa/cube/windows.h"
#include "isa/table/row.h"
#include "isa/table/transfers.h"

namespace aicsim::isa {
namespace {

// What either version asks for.
struct WindowLoad {
  FeatureMap map{};
  Window window{};
  WindowLayout layout{};
  int64_t count = 0;  // of windows
  int64_t row_step = 0;
  int64_t block_step = 0;

  Window window_at(int64_t i) const {
    return {window.first_row + i * row_step, window.rows, window.first_block + i * block_step,
            window.blocks};
  }
  int64_t window_bytes() const { return layout.down * layout.across * kFractalBytes; }
};

template <class... Arguments>
[[noreturn, gnu::cold]] void refuse_window(fmt::format_string<Arguments...> text,
                                           Arguments&&... arguments) {
  throw Fault(Fault::Kind::Illegal, fmt::format(text, std::forward<Arguments>(arguments)...));
}

// `first` is the operand stride_w, which the other five of the filter follow.
FeatureMap feature_map(const Instruction& in, uint64_t fmatrix, size_t first) {
  const auto field = [&](int shift, int64_t mask) {
    return static_cast<int64_t>(fmatrix >> shift) & mask;
  };
  const int64_t* const filter = &in.operands[first];
  const FeatureMap map{
      .y = {field(16, 0xFFFF), field(48, 0xFF), field(56, 0xFF), filter[3], filter[1], filter[5]},
      .x = {field(0, 0xFFFF), field(32, 0xFF), field(40, 0xFF), filter[2], filter[0], filter[4]},
      .element = bytes_of(in.opcode->dtype)};
  if (map.y.size == 0 || map.x.size == 0) {
    refuse_window("the feature map is {} x {}; set_fmatrix must describe it first", map.y.size,
                  map.x.size);
  }
  if (map.y.reach() > map.y.padded() || map.x.reach() > map.x.padded()) {
    refuse_window("the filter spans {} x {}, but the padded feature map is only {} x {}",
                  map.y.reach(), map.x.reach(), map.y.padded(), map.x.padded());
  }
  return map;
}

WindowLayout layout_of(const Window& window, int64_t element, Space to, bool transposed) {
  if (!transposed) {
    return {false, window.row_fractals(), window.blocks * kFractalBytes, window.blocks,
            kFractalBytes};
  }
  const int64_t per_block = kBlockBytes / element;
  const int64_t across = ceil_div(window.blocks * per_block, kFractalRows);
  if (to == Space::L0B) {
    return {true, ceil_div(window.rows, per_block), across * kFractalBytes, across, kFractalBytes};
  }
  const int64_t down = window.row_fractals() * kFractalRows / per_block;
  return {true, down, kFractalBytes, across, down * kFractalBytes};
}

WindowLoad second_version(const Instruction& in) {
  enum : size_t {
    StepK = 2,
    StepM,
    PosK,
    PosM,
    StrideW,
    FilterW = 8,
    FilterH,
    Transpose = 12,
    MapB,
    Channels
  };
  const auto& operands = in.operands;
  const uint64_t repeats = in.cube.window_repeats;
  WindowLoad load{.count = static_cast<int64_t>(repeats >> 16 & 0xFF)};
  for (const size_t size : {StepK, StepM, FilterW, FilterH, Channels}) {
    if (operands[size] == 0 || load.count == 0) return {};
  }
  FeatureMap& map = load.map =
      feature_map(in, operands[MapB] != 0 ? in.cube.fmatrix_b : in.cube.fmatrix, StrideW);
  const int64_t per_block = kBlockBytes / map.element;
  const int64_t tail = operands[Channels] % per_block;
  if (tail != 0 && (tail < 4 || !std::has_single_bit(static_cast<uint64_t>(tail)))) {
    refuse_window("channels is {}, which leaves {} over a multiple of {}; only 4, 8 or 16 may be",
                  operands[Channels], tail, per_block);
  }
  map.groups = operands[Channels] / per_block;
  map.tail = tail * map.element;

  const int64_t columns = map.row_bytes() / map.element;
  if (operands[PosM] >= map.rows() || operands[PosK] >= columns) {
    refuse_window("the window starts at row {} and column {}, but the matrix is {} x {}",
                  operands[PosM], operands[PosK], map.rows(), columns);
  }
  constexpr std::string_view kUnlessAtTheEdge = " unless the window reaches the matrix's edge";
  require_multiple(in, PosK, per_block);
  if (operands[PosK] + operands[StepK] < columns)
    require_multiple(in, StepK, per_block, kUnlessAtTheEdge);
  if (operands[PosM] + operands[StepM] < map.rows() && map.element != 4)
    require_multiple(in, StepM, kFractalRows, kUnlessAtTheEdge);
  if (operands[Transpose] != 0 && map.element == 1) refuse_window("b8 cannot be transposed");

  const Space to = in.opcode->operands[0].space;
  load.window = {operands[PosM], operands[StepM], operands[PosK] / per_block,
                 ceil_div(operands[StepK], per_block)};
  load.layout =
      layout_of(load.window, map.element, to, to == Space::L0B || operands[Transpose] != 0);
  const auto stride = static_cast<int64_t>(repeats & 0xFFFF);
  if ((repeats >> 24 & 1) != 0) {
    load.block_step = stride;
  } else {
    load.row_step = stride * kFractalRows;
  }
  return load;
}

// Which output has the filter start at the position in an operand.
int64_t output_at(const Instruction& in, size_t operand, const ConvolutionAxis& axis) {
  const int64_t padded = in.operands[operand] + axis.before;
  if (padded < 0 || padded % axis.stride != 0 || padded / axis.stride >= axis.outputs()) {
    refuse_window("{} is {}, but the filter starts at {} to {} in steps of {}",
                  in.opcode->operands[operand].name, in.operands[operand], axis.start_of(0),
                  axis.start_of(axis.outputs() - 1), axis.stride);
  }
  return padded / axis.stride;
}

WindowLoad first_version(const Instruction& in) {
  enum : size_t { FetchW = 2, FetchH, Left, Top, C1, StrideW, Jump = 13, Mode, Repeat };
  const auto& operands = in.operands;
  if (operands[Repeat] == 0) return {};
  WindowLoad load{.map = feature_map(in, in.cube.fmatrix, StrideW), .count = 1};
  FeatureMap& map = load.map;
  if (operands[FetchH] >= map.y.filter || operands[FetchW] >= map.x.filter) {
    refuse_window("fetch_h is {} and fetch_w {}, but the filter is {} x {}", operands[FetchH],
                  operands[FetchW], map.y.filter, map.x.filter);
  }
  const int64_t down = operands[Mode] != 0 ? operands[Repeat] : 1;
  const int64_t across = operands[Mode] != 0 ? 1 : operands[Repeat];
  const int64_t top = output_at(in, Top, map.y);
  load.window = {top * map.x.outputs() + output_at(in, Left, map.x), down * kFractalRows,
                 operands[C1] * map.taps() + operands[FetchH] * map.x.filter + operands[FetchW],
                 across};
  map.groups = ceil_div(load.window.first_block + across, map.taps());
  load.layout = {in.opcode->operands[0].space == Space::L0B, down, operands[Jump] * kFractalBytes,
                 across, kFractalBytes};
  return load;
}

using WindowDecoder = WindowLoad (*)(const Instruction&);

template <WindowDecoder kDecode>
void window_footprint(const Instruction& in, const CoreState&, Footprint& footprint) {
  clear(footprint);
  const WindowLoad load = kDecode(in);
  if (load.count == 0) return;
  const FeatureMap& map = load.map;
  const Space to = in.opcode->operands[0].space;
  const uint64_t alignment = to == Space::UB ? kBlockBytes : kFractalBytes;
  if (kDecode == first_version && load.layout.down > 1) {
    add_access(
        footprint, in, 0, alignment, kFractalBytes,
        {static_cast<uint64_t>(load.layout.down), static_cast<uint64_t>(load.layout.down_stride)});
  } else {
    add_access(footprint, in, 0, alignment, load.count * load.window_bytes());
  }
  Work& work = note_move(footprint);
  work.from = Space::L1;
  work.window_stride = static_cast<uint32_t>(map.x.stride);
  for (int64_t i = 0; i < load.count; ++i)
    work.window_rows += output_rows_spanned(map, load.window_at(i)) * load.window.blocks;

  Window all = load.window;
  all.rows += (load.count - 1) * load.row_step;
  all.blocks += (load.count - 1) * load.block_step;
  const WindowSource source = source_of(map, all);
  const auto plane = static_cast<uint64_t>(map.y.size * map.x.size * kBlockBytes);
  if (source.groups > 0) {
    add_access(footprint, in, 1, kBlockBytes, source.pixels * kBlockBytes,
               {static_cast<uint64_t>(source.groups), plane})
        .base += source.first_group * plane + source.first_pixel * kBlockBytes;
  }
  if (source.has_tail) {
    const int64_t skipped = source.first_pixel * map.tail % kBlockBytes;
    add_access(footprint, in, 1, kBlockBytes, skipped + source.pixels * map.tail).base +=
        map.groups * plane + source.first_pixel * map.tail - skipped;
  }
}

template <WindowDecoder kDecode>
uint64_t load_windows(const Instruction& in, CoreState& state) {
  const WindowLoad load = kDecode(in);
  const BlockBytes padding = block_of(in.cube.padding, element_bytes(in));
  for (int64_t i = 0; i < load.count; ++i) {
    load_window(load.map, load.window_at(i), load.layout, padding, bytes_at(in, state, 1),
                bytes_at(in, state, 0) + i * load.window_bytes());
  }
  return 0;
}

template <WindowDecoder kDecode>
Row window_row(const char* mnemonic, Space to, std::initializer_list<int> widths,
               std::string_view summary) {
  using namespace operand;
  constexpr bool kFirst = kDecode == first_version;
  std::vector<RowOperand> operands{writes("dst", to), reads("src", Space::L1)};
  const auto add = [&](std::initializer_list<RowOperand> more) {
    operands.insert(operands.end(), more);
  };
  if (kFirst) {
    add({up_to("fetch_w", 254).otherwise(0), up_to("fetch_h", 254).otherwise(0),
         between("left", -255, 32767), between("top", -255, 32767),
         up_to("c1", 4095).otherwise(0)});
  } else {
    add({up_to("step_k", 65535), up_to("step_m", 65535), up_to("pos_k", 65535).otherwise(0),
         up_to("pos_m", 32767).otherwise(0)});
  }
  for (const char* name : {"stride_w", "stride_h"}) add({between(name, 1, 63).otherwise(1)});
  for (const char* name : {"filter_w", "filter_h"})
    add({between(name, kFirst ? 1 : 0, kFirst ? 255 : 511).otherwise(1)});
  for (const char* name : {"dilation_w", "dilation_h"}) add({between(name, 1, 255).otherwise(1)});
  if (kFirst) {
    add({between("jump", 1, 127).otherwise(1), flag("mode"), up_to("repeat", 255).otherwise(1)});
  } else {
    add({flag("transpose"), flag("fmatrix_b"), up_to("channels", 65535)});
  }
  return {.mnemonic = mnemonic,
          .action = Action::Move,
          .pipe = Pipe::MTE1,
          .operands = std::move(operands),
          .variants = sized('.', widths),
          .uses_cube_registers = true,
          .footprint = window_footprint<kDecode>,
          .execute = load_windows<kDecode>,
          .summary = summary};
}

}  // namespace

Section img2col_section() {
  using enum Space;
  return {
      "3-D loads (img2col)",
      "`src` is a feature map laid out as C1 x H x W x C0, which `set_fmatrix` describes. These "
      "load part of its im2col matrix, whose row is ho x Wo + wo and whose column is ((c1 x "
      "`filter_h` + kh) x `filter_w` + kw) x C0 + c0. They write whole fractals, with the value of "
      "`set_padding` for all that lies outside the map or the matrix.",
      {
          window_row<second_version>(
              "img2colv2_cbuf_to_ca", L0A, {8, 16, 32},
              "`step_m` rows from `pos_m` and `step_k` columns from `pos_k`, as the left operand "
              "of `mad`. Steps are whole fractals unless they reach the edge, though b32 may have "
              "any `step_m`. `channels` may end in a narrower group of 4, 8 or 16. b8 cannot be "
              "transposed"),
          window_row<second_version>("img2colv2_cbuf_to_cb", L0B, {16, 32},
                                     "The same window as the right operand, whose K is the "
                                     "window's rows. `transpose` has no effect"),
          window_row<first_version>(
              "img2col_cbuf_to_ca", L0A, {8, 16},
              "The older form. A repeat makes one fractal: 16 outputs from the one whose filter "
              "starts at (`top`, `left`), for group `c1` and filter position (`fetch_h`, "
              "`fetch_w`). Mode 0 repeats along the columns, into successive fractals. Mode 1 "
              "repeats along the rows, into fractals `jump` apart"),
          window_row<first_version>("img2col_cbuf_to_cb", L0B, {16},
                                    "The same, with each fractal transposed"),
          window_row<first_version>("img2col_cbuf_to_ub", UB, {8, 16}, "As to L0A"),
      }};
}

}  // namespace aicsim::isa
