// for each of this core's tiles:
//   for each part of the window that one load serves (nearly always the whole):
//     load the pixels under it, and put them in a map that has the padding round them
//     combine the taps, each an operation on the whole tile
//   scale or add the bias, and store
#include <limits>

#include "isa/element.h"
#include "isa/support/arithmetic.h"
#include "kernels/schedule/tile_extent.h"
#include "kernels/schedule/window/pixel_mover.h"

namespace aicsim::kernels::window {
namespace {

using dsl::WindowAxis;
using ir::Expr;
using ir::Extent;
using ir::Op;
using ir::View;

// Some of an axis.
struct Stretch {
  Expr first;
  Extent extent;
};

// What a load spans along one axis: some padding, some of the map, and more padding.
struct Spanned {
  Stretch fetched;
  Extent before;
  Extent used;  // of the positions fetched
  Extent after;
};

Extent tightened(const Extent& extent) {
  return {extent.count, extent.count.constant().value_or(extent.most)};
}

View moved(View view, const Expr& elements) {
  view.offset = view.offset + elements;
  return view;
}

class WindowWriter {
 public:
  WindowWriter(const SlidingWindow& window, const WindowPlan& plan, ir::Kernel& kernel)
      : window_(window),
        plan_(plan),
        builder_(kernel),
        mover_(builder_, window, plan),
        working_(window.working_dtype()),
        combine_(window.combine == Combine::Max ? Op::Max : Op::Add),
        multiplier_(window.weights.multiplier),
        taps_(window.rows.kernel * window.columns.kernel),
        loads_(taps_ / (plan.rows.taps * plan.columns.taps)) {}

  void write() {
    builder_.set_source(window_.where);
    x_ = declare_map(window_.x, window_.channels, window_.rows.size, window_.columns.size);
    y_ = declare_map(window_.y, window_.channels * multiplier_, window_.rows.outputs(),
                     window_.columns.outputs());
    const Weights& weights = window_.weights;
    const int64_t outputs = window_.channels * multiplier_;
    if (!weights.filter.empty())
      filter_ = builder_.buffer(weights.filter, Space::GM, window_.dtype, outputs * taps_);
    if (!weights.bias.empty())
      bias_ = builder_.buffer(weights.bias, Space::GM, weights.bias_dtype, outputs);

    const int64_t tiles = count_tiles(window_, plan_);
    const Expr block = plan_.cores > 1 ? builder_.call_for_value("block", "get_block_idx") : 0;
    const Expr first = builder_.let("first", block * tiles / plan_.cores);
    const Expr count = tiles % plan_.cores == 0
                           ? tiles / plan_.cores
                           : builder_.let("count", (block + 1) * tiles / plan_.cores - first);
    builder_.loop(
        "tile", {count, ceil_div(tiles, plan_.cores)},
        [&](const Expr& trip) { write_tile(first + trip); }, plan_.buffers);
  }

 private:
  FeatureMap declare_map(const std::string& name, int64_t channels, int64_t rows, int64_t columns) {
    const bool is_blocked = window_.format == Format::NC1HWC0;
    const int64_t image = (is_blocked ? round_up(channels, window_.c0) : channels) * rows * columns;
    const std::string buffer =
        builder_.buffer(name, Space::GM, window_.dtype, window_.batch * image);
    if (window_.format == Format::NCHW)
      return {{buffer, 0, {image, columns, 1, rows * columns}}, columns};
    const int64_t pixel = is_blocked ? window_.c0 : channels;
    return {{buffer, 0, {image, columns * pixel, pixel, 1}}, columns};
  }

  FeatureMap at(FeatureMap map, int64_t rows, const Expr& row, const Expr& column,
                const Expr& channel) const {
    const std::vector<int64_t>& strides = map.view.strides;
    // A tile of NC1HWC0 starts a group of channels.
    const int64_t channel_stride = window_.format == Format::NHWC ? 1 : rows * map.columns;
    map.view.offset = images_.first * strides[0] + row * strides[1] + column * strides[2] +
                      channel * channel_stride;
    return map;
  }

  // Takes the innermost digit off a tile's number.
  Stretch next_stretch(Expr& number, int64_t whole, int64_t size) {
    const int64_t count = ceil_div(whole, size);
    if (count == 1) return {0, Extent::fixed(whole)};
    const Expr first = builder_.let("start", number % count * size);
    number = builder_.let("rest", number / count);
    return {first, {schedule::tile_extent(builder_, whole, size, first), size}};
  }

  Box stored_box(const Extent& rows, const Extent& columns) const {
    return {images_.extent, rows, columns,
            window_.format == Format::NC1HWC0 ? Extent::fixed(window_.c0) : channels_.extent};
  }

  // Inside its outermost axis a tile is computed whole, which gives longer instructions.
  std::vector<Extent> whole_tile(int64_t columns) const {
    return {images_.extent, plan_.images == 1 ? rows_.extent : Extent::fixed(plan_.rows.outputs),
            Extent::fixed(columns), Extent::fixed(plan_.channels)};
  }

  void append(Op op, const std::vector<Extent>& extents, const View& to, std::vector<View> from,
              std::optional<uint64_t> literal = {}) {
    builder_.append(ir::TileOp{op, {}, extents, to, std::move(from), literal});
  }

  uint64_t identity() const {
    return combine_ == Op::Max
               ? isa::encode_element(working_, -std::numeric_limits<double>::infinity())
               : 0;
  }

  void write_tile(Expr number) {
    copy_ = next_stretch(number, multiplier_, 1).first;
    columns_ = next_stretch(number, window_.columns.outputs(), plan_.columns.outputs);
    rows_ = next_stretch(number, window_.rows.outputs(), plan_.rows.outputs);
    channels_ = next_stretch(number, window_.channels, plan_.channels);
    images_ = next_stretch(number, window_.batch, plan_.images);

    FeatureMap y = at(y_, window_.rows.outputs(), rows_.first, columns_.first, first_output());
    y.view.strides[3] *= multiplier_;
    const Box box = stored_box(rows_.extent, columns_.extent);
    const std::vector<Extent> tile = whole_tile(plan_.columns.outputs);
    const View total = working_ == window_.dtype ? mover_.results("total", working_, y, box)
                                                 : mover_.pixels("total", working_, box);
    if (loads_ > 1) append(Op::Fill, tile, total, {}, identity());
    builder_.loop(
        "part", Extent::fixed(loads_), [&](const Expr& part) { write_part(part, total); },
        plan_.buffers);

    if (window_.combine == Combine::Mean) {
      append(Op::Mul, tile, total, {total},
             isa::encode_element(working_, 1 / static_cast<double>(taps_)));
      rescale_border(total, 1, window_.rows, window_.counted_rows, rows_);
      rescale_border(total, 2, window_.columns, window_.counted_columns, columns_);
    }
    if (!bias_.empty()) {
      const View bias = mover_.load_weights({bias_, first_output(), {1, multiplier_}},
                                            window_.weights.bias_dtype, 1, channels_.extent);
      append(Op::Add, tile, total, {total, {bias.buffer, 0, {0, 0, 0, 1}}});
    }
    mover_.store(y, box, total);
  }

  Expr first_output() const { return channels_.first * multiplier_ + copy_; }

  Spanned spanned(const WindowAxis& axis, const AxisTile& tile, const Stretch& outputs,
                  const Expr& first_tap) {
    const int64_t span = tile.span(axis);
    const Expr first = builder_.let(
        "first", outputs.first * axis.stride + first_tap * axis.dilation - axis.before);
    const Expr start = axis.before == 0 ? first : builder_.let("start", larger(first, 0));
    const Extent before{axis.before == 0 ? 0 : builder_.let("before", smaller(start - first, span)),
                        std::min(axis.before, span)};
    // A last tile that is short spans positions that no output uses.
    const bool ends_inside =
        (round_up(axis.outputs(), tile.outputs) - 1) * axis.stride + axis.reach() <=
        axis.before + axis.size;
    const Expr rest = span - before.count;
    const Extent used{builder_.let("used", ends_inside && axis.before == 0
                                               ? rest
                                               : larger(smaller(axis.size - start, rest), 0)),
                      std::min(span, axis.size)};
    const bool pads_after =
        (axis.outputs() - 1) * axis.stride + axis.reach() > axis.before + axis.size;
    return {{start, tile.is_whole(axis) ? Extent::fixed(axis.size) : tightened(used)},
            tightened(before),
            tightened(used),
            tightened({pads_after ? rest - used.count : 0, span})};
  }

  // The pixels under some taps of the tile's windows, in the working type and with their padding.
  View load_map(const Expr& first_row_tap, const Expr& first_column_tap) {
    const Spanned rows = spanned(window_.rows, plan_.rows, rows_, first_row_tap);
    const Spanned columns = spanned(window_.columns, plan_.columns, columns_, first_column_tap);
    View loaded = mover_.load(
        at(x_, window_.rows.size, rows.fetched.first, columns.fetched.first, channels_.first),
        stored_box(rows.fetched.extent, columns.fetched.extent));
    const Extent height = Extent::fixed(plan_.rows.span(window_.rows));
    const Extent width = Extent::fixed(plan_.columns.span(window_.columns));
    const bool is_complete =
        rows.before.most + rows.after.most + columns.before.most + columns.after.most == 0 &&
        height.most <= rows.fetched.extent.most && width.most <= columns.fetched.extent.most;
    if (is_complete && working_ == window_.dtype) return loaded;

    View map = mover_.pixels("map", working_, {images_.extent, height, width});
    const auto place = [&](const Expr& row, const Extent& down, const Expr& column,
                           const Extent& across, bool is_padding) {
      if (down.most == 0 || across.most == 0) return;
      const std::vector<Extent> extents{images_.extent, down, across,
                                        Extent::fixed(plan_.channels)};
      const View to = moved(map, row * map.strides[1] + column * map.strides[2]);
      builder_.when(down.count * across.count, [&] {
        if (is_padding) {
          append(Op::Fill, extents, to, {}, identity());
        } else {
          append(working_ == window_.dtype ? Op::Copy : Op::Convert, extents, to, {loaded});
        }
      });
    };
    builder_.independent([&] {
      const Expr& top = rows.before.count;
      place(top, rows.used, columns.before.count, columns.used, false);
      place(0, rows.before, 0, width, true);
      place(top + rows.used.count, rows.after, 0, width, true);
      place(top, rows.used, 0, columns.before, true);
      place(top, rows.used, columns.before.count + columns.used.count, columns.after, true);
    });
    return map;
  }

  void write_part(const Expr& part, const View& total) {
    const int64_t across = window_.columns.kernel / plan_.columns.taps;
    const Expr first_row_tap = part / across * plan_.rows.taps;
    const Expr first_column_tap = part % across * plan_.columns.taps;
    View taps = load_map(first_row_tap, first_column_tap);
    const int64_t next_row = window_.rows.dilation * taps.strides[1];
    const int64_t next_column = window_.columns.dilation * taps.strides[2];
    taps.strides[1] *= window_.rows.stride;
    if (window_.combine == Combine::WeightedSum) {
      taps.strides[2] *= window_.columns.stride;
      sum_products(total, taps, next_row, next_column,
                   first_row_tap * window_.columns.kernel + first_column_tap);
      return;
    }
    // Pooling is separable: down the window first, along whole rows, and then across it.
    if (plan_.rows.taps > 1) {
      const std::vector<Extent> shape = whole_tile(plan_.columns.span(window_.columns));
      const View strips = mover_.pixels("strips", working_, {shape[0], shape[1], shape[2]});
      combine_taps(shape, strips, taps, plan_.rows.taps, next_row, false);
      taps = strips;
    }
    taps.strides[2] *= window_.columns.stride;
    combine_taps(whole_tile(plan_.columns.outputs), total, taps, plan_.columns.taps, next_column,
                 loads_ > 1);
  }

  void combine_taps(const std::vector<Extent>& shape, const View& total, const View& first,
                    int64_t taps, int64_t step, bool has_total) {
    const int64_t done = has_total ? 0 : std::min<int64_t>(taps, 2);
    if (done == 1) append(Op::Copy, shape, total, {first});
    if (done == 2) append(combine_, shape, total, {first, moved(first, step)});
    builder_.loop("tap", Extent::fixed(taps - done), [&](const Expr& tap) {
      append(combine_, shape, total, {total, moved(first, (tap + done) * step)});
    });
  }

  void sum_products(const View& total, const View& first, int64_t next_row, int64_t next_column,
                    const Expr& first_tap) {
    const int64_t taps = plan_.rows.taps * plan_.columns.taps;
    const int64_t outputs = window_.channels * multiplier_;
    const View filter =
        window_.weights.taps_first
            ? View{filter_, first_tap * outputs + first_output(), {outputs, 1}}
            : View{filter_, first_output() * taps_ + first_tap, {1, multiplier_ * taps_}};
    const View weights{
        mover_.load_weights(filter, window_.dtype, taps, channels_.extent).buffer, 0, {0, 0, 0, 1}};
    const std::vector<Extent> shape = whole_tile(plan_.columns.outputs);
    const View product = mover_.pixels("product", working_, {shape[0], shape[1], shape[2]});
    const int64_t done = loads_ > 1 ? 0 : 1;
    if (done == 1) append(Op::Mul, shape, total, {first, weights});
    builder_.loop("tap", Extent::fixed(taps - done), [&](const Expr& trip) {
      const Expr tap = trip + done;
      const Expr place =
          tap / plan_.columns.taps * next_row + tap % plan_.columns.taps * next_column;
      append(Op::Mul, shape, product, {moved(first, place), moved(weights, tap * plan_.channels)});
      append(Op::Add, shape, total, {total, product});
    });
  }

  // The means of the windows that reach past what counts were divided by too much.
  void rescale_border(const View& total, size_t dimension, const WindowAxis& axis,
                      const CountedRange& counted, const Stretch& own) {
    const int64_t outputs = axis.outputs();
    const int64_t leading = std::min(ceil_div(counted.first + axis.before, axis.stride), outputs);
    const int64_t room = counted.end + axis.before - axis.kernel;
    const int64_t trailing = std::clamp(room < 0 ? 0 : room / axis.stride + 1, leading, outputs);
    std::vector<Extent> shape = whole_tile(plan_.columns.outputs);
    shape[dimension] = Extent::fixed(1);
    for (const auto& [low, high] : {std::pair(int64_t{0}, leading), std::pair(trailing, outputs)}) {
      if (low == high) continue;
      const Expr first = builder_.let("border", larger(own.first, low));
      const Expr count = larger(smaller(own.first + own.extent.count, high) - first, 0);
      builder_.loop(
          "border", {count, std::min(high - low, own.extent.most)}, [&](const Expr& trip) {
            const Expr start = (first + trip) * axis.stride - axis.before;
            const Expr inside =
                smaller(start + axis.kernel, counted.end) - larger(start, counted.first);
            const View line = moved(total, (first + trip - own.first) * total.strides[dimension]);
            append(Op::Mul, shape, line, {line, block_of_ratio(axis.kernel, inside)});
          });
    }
  }

  View block_of_ratio(int64_t numerator, const Expr& denominator) {
    constexpr int64_t kFloats = kBlockBytes / 4;
    const std::string block = builder_.buffer("ratio", Space::UB, DType::Float32, kFloats);
    const auto top =
        static_cast<int64_t>(isa::encode_element(DType::Float32, static_cast<double>(numerator)));
    const Expr bottom = builder_.call_for_value("count", "cvt_s642f32", {{"a", denominator}});
    builder_.call("set_mask_count");
    builder_.call("set_vector_mask", {{"high", 0}, {"low", kFloats}});
    builder_.call("vector_dup.f32", {{"dst", Expr::address_of(block)},
                                     {"scalar", Expr::binary("fdiv", top, bottom)}});
    return {block, 0, {0, 0, 0, 0}};
  }

  const SlidingWindow& window_;
  const WindowPlan& plan_;
  ir::Builder builder_;
  PixelMover mover_;
  DType working_;
  Op combine_;
  int64_t multiplier_;
  int64_t taps_;
  int64_t loads_;  // for each tile
  FeatureMap x_;
  FeatureMap y_;
  std::string filter_;
  std::string bias_;
  // The tile that the loop has reached.
  Stretch images_;
  Stretch channels_;
  Stretch rows_;
  Stretch columns_;
  Expr copy_;  // which of each input channel's outputs
};

}  // namespace

ir::Kernel write_kernel(const SlidingWindow& window, const WindowPlan& plan) {
  ir::Kernel kernel{window.name};
  WindowWriter(window, plan, kernel).write();
  return kernel;
}

}  // namespace aicsim::kernels::window
