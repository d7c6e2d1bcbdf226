#include "kernels/schedule/movement/region.h"

#include <algorithm>
#include <numeric>

namespace aicsim::kernels::movement {
namespace {

bool continues(const Axis& outer, const Axis& inner) {
  if (inner.padded() != inner.extent || outer.to_stride != inner.to_stride * inner.extent) {
    return false;
  }
  return outer.extent == 1 || (outer.from_stride == inner.from_stride * inner.extent &&
                               outer.index_stride == inner.index_stride * inner.extent);
}

Region merged(Move move) {
  std::erase_if(move.axes, [](const Axis& axis) { return axis.padded() == 1; });
  std::stable_sort(move.axes.begin(), move.axes.end(),
                   [](const Axis& a, const Axis& b) { return a.to_stride < b.to_stride; });
  std::vector<Axis> axes{{1, move.from.empty() ? 0 : 1, 1}};
  for (const Axis& outer : move.axes) {
    Axis& inner = axes.back();
    if (!continues(outer, inner)) {
      axes.push_back(outer);
      continue;
    }
    inner.pad_before = outer.pad_before * inner.extent;
    inner.pad_after = outer.pad_after * inner.extent;
    inner.extent *= outer.extent;
  }
  move.axes = std::move(axes);
  return {std::move(move)};
}

// Writes the pad value to all of the move's destination.
Region as_fill(Move move) {
  for (Axis& axis : move.axes) axis = {axis.padded(), 0, axis.to_stride};
  return merged({.to = move.to, .axes = move.axes, .to_offset = move.to_offset});
}

// Calls `visit` on each figure that counts elements along the contiguous axis.
template <typename Visit>
void for_each_distance(Move& move, Visit visit) {
  Axis& first = move.axes.front();
  for (int64_t* distance :
       {&first.extent, &first.pad_before, &first.pad_after, &move.from_offset, &move.to_offset}) {
    visit(*distance);
  }
  if (move.lookup) visit(move.lookup->stride);
  for (size_t i = 1; i < move.axes.size(); ++i) {
    visit(move.axes[i].from_stride);
    visit(move.axes[i].to_stride);
  }
}

Region in_bytes(const Move& move, DType dtype) {
  const bool is_empty = std::any_of(move.axes.begin(), move.axes.end(),
                                    [](const Axis& axis) { return axis.extent == 0; });
  Region region = is_empty ? as_fill(move) : merged(move);
  for_each_distance(region, [&](int64_t& distance) { distance *= bytes_of(dtype); });
  return region;
}

}  // namespace

int64_t Region::written() const {
  int64_t units = 1;
  for (const Axis& axis : axes) units *= axis.padded();
  return units;
}

int64_t common_unit(const std::vector<Move>& moves, DType dtype, int64_t widest) {
  int64_t unit = widest;
  for (const Move& move : moves) {
    Region region = in_bytes(move, dtype);
    for_each_distance(region, [&](int64_t& distance) { unit = std::gcd(unit, distance); });
  }
  return unit;
}

Region to_region(const Move& move, DType dtype, int64_t unit) {
  Region region = in_bytes(move, dtype);
  for_each_distance(region, [&](int64_t& distance) { distance /= unit; });
  return merged(region);
}

std::vector<Region> peel_padding(const Region& region, size_t kept) {
  std::vector<size_t> padded;
  for (size_t i = 0; i < region.axes.size(); ++i) {
    if (region.axes[i].padded() != region.axes[i].extent) padded.push_back(i);
  }
  std::vector<Region> regions(1);
  Move inside = region;
  // From the outside in, which gives the fills the longest rows.
  for (; padded.size() > kept; padded.pop_back()) {
    Axis& axis = inside.axes[padded.back()];
    for (const auto& [start, count] : {std::pair(int64_t{0}, axis.pad_before),
                                       std::pair(axis.pad_before + axis.extent, axis.pad_after)}) {
      if (count == 0) continue;
      Move edge = inside;
      edge.axes[padded.back()] = {count, 0, axis.to_stride};
      edge.to_offset += start * axis.to_stride;
      regions.push_back(as_fill(edge));
    }
    inside.to_offset += axis.pad_before * axis.to_stride;
    axis.pad_before = axis.pad_after = 0;
  }
  regions.front() = merged(inside);
  return regions;
}

}  // namespace aicsim::kernels::movement
