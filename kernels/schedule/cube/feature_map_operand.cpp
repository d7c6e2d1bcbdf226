// L1 holds the patch of a feature map that one chunk reads, and 3-D loads unfold it into L0A.
#include "isa/support/arithmetic.h"
#include "kernels/schedule/cube/opcodes.h"
#include "kernels/schedule/cube/operands.h"

namespace aicsim::kernels::schedule::cube {
namespace {

using ir::Expr;
using ir::Extent;

// The pixels that a patch has along one axis, and the padding around them.
struct PatchAxis {
  Span pixels;
  Expr before;
  Expr after;
};

struct PatchPlace {
  PatchAxis rows;
  PatchAxis columns;
  Span channels;
};

class FeatureMapOperand : public Operand {
 public:
  FeatureMapOperand(const TiledProduct& of, ir::Builder& into, const std::string& tensor)
      : Operand(of, into, Side::A, tensor),
        window_(of.work.product.window.value()),
        patch_(of.patch()),
        k0_(dsl::fractal_depth(dtype())) {
    builder().call("set_padding", {{"value", 0}});
  }

  void fetch(const Chunk& chunk, int64_t slot) override {
    const PatchPlace place = place_of(chunk);
    const Span& rows = place.rows.pixels;
    const Span& columns = place.columns.pixels;
    const int64_t width = window_.columns.size;
    L1Load load{.matrix = chunk.tile.batch_offset(tiled().layout(Side::A).batch_strides),
                .columns = place.channels,
                .buffer = l1_buffer(slot),
                .pitch = rows.extent.count * columns.extent.count};
    builder().when(chunk.has_depth, [&] {
      builder().independent([&] {
        if (patch_.has_whole_rows) {
          load.rows = {rows.start * width, {load.pitch, patch_.rows * width}};
          return load_directly(load);
        }
        builder().loop("row", rows.extent, [&](const Expr& row) {
          load.rows = {(rows.start + row) * width + columns.start, columns.extent};
          load.first_row = row * columns.extent.count;
          load_directly(load);
        });
      });
    });
  }

  void begin_feeding(const Chunk& chunk) override {
    fed_ = place_of(chunk);
    const auto& [rows, columns, channels] = fed_;
    const auto field = [](const Expr& value, int shift) { return value * (int64_t{1} << shift); };
    builder().call("set_fmatrix",
                   {{"value", columns.pixels.extent.count | field(rows.pixels.extent.count, 16) |
                                  field(columns.before, 32) | field(columns.after, 40) |
                                  field(rows.before, 48) | field(rows.after, 56)}});
  }

  void feed(const Chunk& chunk, int64_t slot, int64_t offset, const Extent& depth,
            const Expr& into) override {
    // A tile has just one output along an axis whose stride is longer than this.
    const int64_t widest = tiled().features.widest_stride;
    const ir::NamedOperands filter{{"src", Expr::address_of(l1_buffer(slot))},
                                   {"stride_w", std::min(window_.columns.stride, widest)},
                                   {"stride_h", std::min(window_.rows.stride, widest)},
                                   {"filter_w", patch_.kernel_columns},
                                   {"filter_h", patch_.kernel_rows},
                                   {"dilation_w", window_.columns.dilation},
                                   {"dilation_h", window_.rows.dilation}};
    const auto load = [&](const std::string& opcode, ir::NamedOperands operands) {
      operands.insert(operands.end(), filter.begin(), filter.end());
      builder().call(opcode, operands);
    };
    const Extent fractals = quotient_up(chunk.tile.rows.extent, dsl::kFractalRows);
    const bool is_second_form = tiled().features.unfolds_whole_steps;
    const std::string opcode = img2col_opcode(is_second_form, dtype());
    if (is_second_form) {
      return load(opcode, {{"dst", into},
                           {"step_k", depth.count},
                           {"step_m", fractals.count * dsl::kFractalRows},
                           {"pos_k", offset},
                           {"channels", quotient_up(fed_.channels.extent.count, k0_) * k0_}});
    }
    // The first form makes one row of fractals at a time.
    const int64_t tap = offset / k0_;
    const Expr repeats = quotient(depth.count, k0_);
    builder().loop("i", fractals, [&](const Expr& index) {
      Expr row = index * dsl::kFractalRows;
      const Expr column = take_digit(builder(), row, window_.columns.outputs());
      load(opcode, {{"dst", into + index * (repeats * kFractalBytes)},
                    {"fetch_w", tap % patch_.kernel_columns},
                    {"fetch_h", tap / patch_.kernel_columns % patch_.kernel_rows},
                    {"c1", tap / patch_.kernel_columns / patch_.kernel_rows},
                    {"left", column * window_.columns.stride - fed_.columns.before},
                    {"top", row * window_.rows.stride - fed_.rows.before},
                    {"repeat", repeats}});
    });
  }

 private:
  // A chunk is whole filters for some channels, or for one group of them some of a filter's rows,
  // or a part of one row.
  PatchPlace place_of(const Chunk& chunk) {
    const dsl::WindowAxis& columns = window_.columns;
    Expr piece = quotient(chunk.depth.start, tiled().tiling.l1_k);
    const Expr kernel_column =
        take_digit(builder(), piece, columns.kernel / patch_.kernel_columns) *
        patch_.kernel_columns;
    const Expr kernel_row =
        take_digit(builder(), piece, window_.rows.kernel / patch_.kernel_rows) * patch_.kernel_rows;
    PatchPlace place{
        .rows = covered(window_.rows, chunk.tile.pixel_rows, kernel_row, patch_.kernel_rows,
                        patch_.rows),
        .columns = {{0, Extent::fixed(columns.size)}, columns.before, columns.after},
        .channels = piece_of(builder(), Extent::fixed(window_.channels), patch_.channels, piece)};
    if (!patch_.has_whole_rows) {
      place.columns = covered(columns, chunk.tile.pixel_columns, kernel_column,
                              patch_.kernel_columns, patch_.columns);
    }
    return place;
  }

  // What `taps` of the filter, from `first_tap` on, read for those outputs. A patch must have a
  // pixel, so one that lies wholly in the padding gets the nearest, after all of its padding.
  PatchAxis covered(const dsl::WindowAxis& axis, const Span& outputs, const Expr& first_tap,
                    int64_t taps, int64_t most) {
    const Expr first = builder().let(
        "first", outputs.start * axis.stride + first_tap * axis.dilation - axis.before);
    const Expr span = builder().let(
        "span", (outputs.extent.count - 1) * axis.stride + ((taps - 1) * axis.dilation + 1));
    if (axis.before == 0 && axis.after == 0) return {{first, {span, most}}, 0, 0};
    const Expr start = builder().let("start", smaller(larger(first, 0), axis.size - 1));
    const Expr count = builder().let("extent", larger(smaller(first + span, axis.size) - start, 1));
    Expr before = larger(start - first, 0);
    if (axis.after > (taps - 1) * axis.dilation) before = before + is_less(start, first) * span;
    before = builder().let("before", before);
    return {
        {start, {count, most}}, before, builder().let("after", larger(span - before - count, 0))};
  }

  const dsl::Window& window_;
  Patch patch_;
  int64_t k0_;
  PatchPlace fed_;
};

}  // namespace

std::unique_ptr<Operand> make_feature_map_operand(const TiledProduct& tiled, ir::Builder& builder,
                                                  const std::string& tensor) {
  return std::make_unique<FeatureMapOperand>(tiled, builder, tensor);
}

}  // namespace aicsim::kernels::schedule::cube
