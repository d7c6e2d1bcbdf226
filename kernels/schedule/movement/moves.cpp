// Describes the usual rearrangements of tensors as moves.
#include <algorithm>
#include <numeric>

#include "isa/support/arithmetic.h"
#include "kernels/schedule/movement/movement.h"

namespace aicsim::kernels::movement {
namespace {

// Where a layout puts the steps along one logical axis.
struct Placement {
  int64_t stride = 0;
  int64_t stored = 0;  // the extent, with padding
  int64_t block = 0;   // if not 0, this many steps make one of `block_stride`
  int64_t block_stride = 0;

  int64_t offset(int64_t step) const {
    return block == 0 ? step * stride : step / block * block_stride + step % block * stride;
  }
};

// One axis of the stored tensor, and the part of a logical axis that it holds.
struct Digit {
  enum class Part : uint8_t { Whole, Fractals, Blocks, InBlock };
  size_t axis = 0;
  Part part = Part::Whole;
};

std::vector<Digit> digits_of(Format format, size_t rank) {
  using enum Digit::Part;
  switch (format) {
    case Format::NHWC:
      return {{0}, {2}, {3}, {1}};
    case Format::HWCN:
      return {{2}, {3}, {1}, {0}};
    case Format::NC1HWC0:
      return {{0}, {1, Blocks}, {2}, {3}, {1, InBlock}};
    case Format::NDC1HWC0:
      return {{0}, {2}, {1, Blocks}, {3}, {4}, {1, InBlock}};
    case Format::FractalZ:
      return {{1, Blocks}, {2}, {3}, {0, Fractals}, {1, InBlock}};
    default:
      break;
  }
  std::vector<Digit> digits(rank);
  for (size_t axis = 0; axis < rank; ++axis) digits[axis].axis = axis;
  if (format == Format::FractalNZ) {
    digits.resize(rank - 2);
    digits.insert(digits.end(), {{rank - 1, Blocks}, {rank - 2, Fractals}, {rank - 1, InBlock}});
  }
  return digits;
}

Shape digit_extents(const Shape& logical, const Layout& layout) {
  Shape extents;
  for (const auto [axis, part] : digits_of(layout.format, logical.size())) {
    int64_t extent = logical[axis];
    if (part == Digit::Part::Fractals) extent = round_up(extent, kFractalRows);
    if (part == Digit::Part::Blocks) extent = ceil_div(extent, layout.c0);
    extents.push_back(part == Digit::Part::InBlock ? layout.c0 : extent);
  }
  return extents;
}

std::vector<Placement> placements_of(const Shape& logical, const Layout& layout) {
  const std::vector<Digit> digits = digits_of(layout.format, logical.size());
  const Shape extents = digit_extents(logical, layout);
  const std::vector<int64_t> strides = dense_strides(extents);
  std::vector<Placement> placements(logical.size(), {.stored = 1});
  for (size_t i = 0; i < digits.size(); ++i) {
    Placement& placement = placements[digits[i].axis];
    placement.stored *= extents[i];
    (digits[i].part == Digit::Part::Blocks ? placement.block_stride : placement.stride) =
        strides[i];
    if (digits[i].part == Digit::Part::InBlock) placement.block = extents[i];
  }
  return placements;
}

// Cuts a logical axis into stretches that are boxes in both layouts: whole large blocks, whole
// small ones, a last one in part, and any that are only padding.
std::vector<Move> stretches_of(int64_t extent, const Placement& from, const Placement& to) {
  const int64_t large = std::max(from.block, to.block);
  if (large == 0) return {{.axes = {{extent, from.stride, to.stride, 0, to.stored - extent}}}};
  const int64_t small = std::gcd(from.block, to.block);
  const auto steps = [&](int64_t count, int64_t size) {
    return Axis{count, from.offset(size), to.offset(size)};
  };
  std::vector<Move> stretches;
  int64_t done = 0;
  const auto add = [&](int64_t length, std::vector<Axis> axes) {
    if (length <= 0) return;
    stretches.push_back(
        {.axes = std::move(axes), .from_offset = from.offset(done), .to_offset = to.offset(done)});
    done += length;
  };
  add(extent / large * large,
      {steps(extent / large, large), steps(large / small, small), steps(small, 1)});
  add(extent % large / small * small, {steps(extent % large / small, small), steps(small, 1)});
  Axis last = steps(extent % small, 1);
  last.pad_after = to.stored - extent;
  add(last.padded(), {last});
  return stretches;
}

}  // namespace

std::vector<int64_t> dense_strides(const Shape& shape) {
  std::vector<int64_t> strides(shape.size(), 1);
  for (size_t i = shape.size(); i-- > 1;) strides[i - 1] = strides[i] * shape[i];
  return strides;
}

Move permute(const std::string& from, const std::string& to, const Shape& shape,
             const std::vector<int64_t>& order) {
  const std::vector<int64_t> from_strides = dense_strides(shape);
  Move move{from, to};
  int64_t to_stride = element_count(shape);
  for (const int64_t axis : order) {
    const int64_t extent = shape[static_cast<size_t>(axis)];
    to_stride /= extent;
    move.axes.push_back({extent, from_strides[static_cast<size_t>(axis)], to_stride});
  }
  return move;
}

Move slice(const std::string& from, const std::string& to, const Shape& shape, const Shape& offsets,
           const Shape& sizes) {
  const std::vector<int64_t> from_strides = dense_strides(shape);
  const std::vector<int64_t> to_strides = dense_strides(sizes);
  Move move{from, to};
  for (size_t i = 0; i < shape.size(); ++i) {
    move.axes.push_back({sizes[i], from_strides[i], to_strides[i]});
    move.from_offset += offsets[i] * from_strides[i];
  }
  return move;
}

Move insert(const std::string& from, const std::string& to, const Shape& shape,
            const Shape& offsets, const Shape& whole) {
  const Shape& sizes = shape;
  Move move = slice(from, to, whole, offsets, sizes);
  std::swap(move.from_offset, move.to_offset);
  for (Axis& axis : move.axes) std::swap(axis.from_stride, axis.to_stride);
  return move;
}

Move pad(const std::string& from, const std::string& to, const Shape& shape, const Shape& before,
         const Shape& after) {
  Shape padded = shape;
  for (size_t i = 0; i < shape.size(); ++i) padded[i] += before[i] + after[i];
  const std::vector<int64_t> from_strides = dense_strides(shape);
  const std::vector<int64_t> to_strides = dense_strides(padded);
  Move move{from, to};
  for (size_t i = 0; i < shape.size(); ++i) {
    move.axes.push_back({shape[i], from_strides[i], to_strides[i], before[i], after[i]});
  }
  return move;
}

Shape stored_shape(const Shape& logical, const Layout& layout) {
  Shape group = logical;
  if (layout.groups > 1) group[0] /= layout.groups;
  Shape shape = digit_extents(group, layout);
  if (layout.format == Format::FractalZ) {
    shape = {layout.groups * shape[0] * shape[1] * shape[2], shape[3], shape[4]};
  }
  if (layout.format == Format::FractalZ || layout.format == Format::FractalNZ) {
    shape[shape.size() - 2] /= kFractalRows;
    shape.insert(shape.end() - 1, kFractalRows);
  }
  return shape;
}

std::vector<Move> change_layout(const std::string& from, const std::string& to,
                                const Shape& logical, const Layout& source,
                                const Layout& destination) {
  const int64_t groups = std::max(source.groups, destination.groups);
  Shape group = logical;
  if (groups > 1) group[0] /= groups;
  // The placements within one group, and the stride from group to group.
  const auto place = [&](const Layout& layout) {
    if (layout.groups == groups) {
      return std::pair(placements_of(group, layout), element_count(digit_extents(group, layout)));
    }
    std::vector<Placement> placements = placements_of(logical, layout);
    placements[0].stored = group[0];
    return std::pair(placements, placements[0].offset(group[0]));
  };
  const auto [read, from_group] = place(source);
  const auto [written, to_group] = place(destination);

  std::vector<Move> moves{{from, to, {{groups, from_group, to_group}}}};
  for (size_t axis = 0; axis < group.size(); ++axis) {
    std::vector<Move> longer;
    for (const Move& stretch : stretches_of(group[axis], read[axis], written[axis])) {
      for (Move move : moves) {
        move.axes.insert(move.axes.end(), stretch.axes.begin(), stretch.axes.end());
        move.from_offset += stretch.from_offset;
        move.to_offset += stretch.to_offset;
        longer.push_back(std::move(move));
      }
    }
    moves = std::move(longer);
  }
  return moves;
}

}  // namespace aicsim::kernels::movement
