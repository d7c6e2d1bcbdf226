#include "kernels/schedule/window/pixel_mover.h"

#include "isa/support/arithmetic.h"

namespace aicsim::kernels::window {
namespace {

using ir::Extent;
using ir::Op;
using ir::View;

constexpr int64_t kTransposedSide = 16;

// An odd number of blocks keeps the rows of a transpose out of each other's banks.
int64_t odd_blocks(int64_t elements, DType dtype) {
  const int64_t block = kBlockBytes / bytes_of(dtype);
  return (ceil_div(elements, block) | 1) * block;
}

}  // namespace

View PixelMover::pixels(std::string_view hint, DType dtype, const Box& box) {
  const int64_t row = box[2].most * plan_.channels;
  const int64_t image = box[1].most * row;
  return {builder_.buffer(hint, Space::UB, dtype, box[0].most * image),
          0,
          {image, row, plan_.channels, 1}};
}

PixelMover::Lines PixelMover::lines_of(const FeatureMap& map, const Box& box) {
  if (box[2].count != map.columns)
    return {box[1].most, round_up(box[2].most, kTransposedSide), box[2]};
  const Extent plane{box[1].count * map.columns, box[1].most * map.columns};
  return {1, round_up(plane.most, kTransposedSide), plane};
}

View PixelMover::planar_pixels(std::string_view hint, DType dtype, const FeatureMap& map,
                               const Box& box) {
  const Lines lines = lines_of(map, box);
  View view = pixels(hint, dtype, {box[0], Extent::fixed(lines.count), Extent::fixed(lines.pitch)});
  if (box[2].count == map.columns) view.strides[1] = map.columns * plan_.channels;
  return view;
}

View PixelMover::results(std::string_view hint, DType dtype, const FeatureMap& to, const Box& box) {
  return window_.format == Format::NCHW ? planar_pixels(hint, dtype, to, box)
                                        : pixels(hint, dtype, box);
}

View PixelMover::load(const FeatureMap& from, const Box& box) {
  View loaded = results("x.in", window_.dtype, from, box);
  if (window_.format == Format::NCHW) {
    move_planes(Op::Load, from, box, loaded);
  } else {
    transfer(Op::Load, {box.begin(), box.end()}, from.view, loaded);
  }
  return loaded;
}

void PixelMover::store(const FeatureMap& to, const Box& box, const View& from) {
  View stored = from;
  if (builder_.kernel().buffer(from.buffer).dtype != window_.dtype) {
    stored = results("y.out", window_.dtype, to, box);
    builder_.append(ir::TileOp{Op::Convert,
                               "r",
                               {box[0], Extent::fixed(box[1].most), Extent::fixed(box[2].most),
                                Extent::fixed(plan_.channels)},
                               stored,
                               {from}});
  }
  if (window_.format == Format::NCHW) {
    move_planes(Op::Store, to, box, stored);
  } else {
    transfer(Op::Store, {box.begin(), box.end()}, to.view, stored);
  }
}

void PixelMover::move_planes(Op op, const FeatureMap& map, const Box& box, const View& pixels) {
  const Lines lines = lines_of(map, box);
  const int64_t positions = lines.count * lines.pitch;
  const int64_t plane = odd_blocks(positions, window_.dtype);
  const int64_t image = plan_.channels * plane;
  const std::string planes = builder_.buffer(op == Op::Load ? "x.planes" : "y.planes", Space::UB,
                                             window_.dtype, box[0].most * image);
  const Extent all_positions = Extent::fixed(positions);
  const Extent all_channels = Extent::fixed(plan_.channels);
  if (op == Op::Store) {
    builder_.append(ir::TileOp{Op::Copy,
                               {},
                               {box[0], all_channels, all_positions},
                               {planes, 0, {image, plane, 1}},
                               {{pixels.buffer, 0, {pixels.strides[0], 1, plan_.channels}}}});
  }
  const std::vector<int64_t>& strides = map.view.strides;
  transfer(op,
           {box[0], box[3], box[2].count == map.columns ? Extent::fixed(1) : box[1], lines.length},
           {map.view.buffer, map.view.offset, {strides[0], strides[3], strides[1], 1}},
           {planes, 0, {image, plane, lines.pitch, 1}});
  if (op == Op::Load) {
    builder_.append(ir::TileOp{Op::Copy,
                               {},
                               {box[0], all_positions, all_channels},
                               {pixels.buffer, 0, {pixels.strides[0], plan_.channels, 1}},
                               {{planes, 0, {image, 1, plane}}}});
  }
}

// With the knob `pack`, through a buffer that is dense wherever GM is.
void PixelMover::transfer(Op op, const std::vector<Extent>& extents, const View& global,
                          const View& local) {
  const auto move = [&](Op how, const View& inner, const View& outer) {
    builder_.append(ir::TileOp{
        how, {}, extents, op == Op::Load ? inner : outer, {op == Op::Load ? outer : inner}});
  };
  const int64_t block = kBlockBytes / bytes_of(window_.dtype);
  View packed{.strides = std::vector<int64_t>(extents.size(), 1)};
  int64_t run = extents.back().most;
  bool is_dense = extents.back().is_fixed();
  bool joins_rows = false;
  for (size_t i = extents.size() - 1; i-- > 0;) {
    if (extents[i].count == 1) continue;
    is_dense = is_dense && global.strides[i] == run;
    joins_rows = joins_rows || (is_dense && run % block != 0);
    packed.strides[i] = is_dense ? run : round_up(run, block);
    run = packed.strides[i] * extents[i].most;
    is_dense = is_dense && extents[i].is_fixed();
  }
  if (!plan_.packs || !joins_rows) {
    move(op, local, global);
    return;
  }
  packed.buffer = builder_.buffer("packed", Space::UB, window_.dtype, round_up(run, block));
  if (op == Op::Store) move(Op::Copy, local, packed);
  move(op, packed, global);
  if (op == Op::Load) move(Op::Copy, local, packed);
}

View PixelMover::load_weights(const View& from, DType dtype, int64_t values,
                              const Extent& channels) {
  const int64_t lanes = plan_.channels;
  // Only a whole row can be cleared, and only NC1HWC0 stores the channels past the last.
  const bool clears = window_.format == Format::NC1HWC0 && channels.count != lanes;
  const bool transposes = from.strides[1] != 1 || clears;
  const int64_t rows = transposes ? round_up(values, kBlockBytes / bytes_of(dtype)) : values;
  View weights{builder_.buffer("weights", Space::UB, dtype, rows * lanes), 0, {lanes, 1}};
  if (transposes) {
    const int64_t pitch = odd_blocks(values, dtype);
    const std::string lists = builder_.buffer("weights.in", Space::UB, dtype, lanes * pitch);
    builder_.append(ir::TileOp{Op::Load,
                               {},
                               {channels, Extent::fixed(values)},
                               {lists, 0, {pitch, 1}},
                               {{from.buffer, from.offset, {from.strides[1], 1}}}});
    if (clears) {
      builder_.append(ir::TileOp{.op = Op::Fill,
                                 .extents = {{(lanes - channels.count) * pitch, lanes * pitch}},
                                 .destination = {lists, channels.count * pitch, {1}},
                                 .literal = 0});
    }
    builder_.append(ir::TileOp{Op::Copy,
                               {},
                               {Extent::fixed(rows), Extent::fixed(lanes)},
                               weights,
                               {{lists, 0, {1, pitch}}}});
  } else {
    builder_.append(ir::TileOp{Op::Load, {}, {Extent::fixed(values), channels}, weights, {from}});
  }
  if (dtype == DType::Float32) return weights;
  View wide{
      builder_.buffer("weights.wide", Space::UB, DType::Float32, values * lanes), 0, {lanes, 1}};
  builder_.append(
      ir::TileOp{Op::Convert, {}, {Extent::fixed(values), Extent::fixed(lanes)}, wide, {weights}});
  return wide;
}

}  // namespace aicsim::kernels::window
