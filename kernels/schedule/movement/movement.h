// Kernels that only move elements about in GM: copies, permutations, slices, padding, lookups and
// changes of layout. docs/movement.md explains how they work.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "configs/chip.h"
#include "kernels/compiled.h"
#include "kernels/dsl/tensor.h"
#include "kernels/tensor_desc.h"

namespace aicsim::kernels::movement {

// Strides and offsets count elements, and are never negative.
struct Axis {
  int64_t extent = 1;  // 0 leaves only the padding
  int64_t from_stride = 0;
  int64_t to_stride = 0;
  // Further steps of the destination, which get the pad value.
  int64_t pad_before = 0;
  int64_t pad_after = 0;
  int64_t index_stride = 0;  // in the indices of a Lookup

  int64_t padded() const { return pad_before + extent + pad_after; }
};

// Moves the source on by `stride` times an index, which counts from `entries` if it is negative.
struct Lookup {
  std::string indices;
  DType dtype = DType::Int32;
  int64_t entries = 0;
  int64_t stride = 0;
};

// A box of elements. On each side the axes must nest: none steps within the span of a finer one.
struct Move {
  std::string from;  // the names of tensors or workspaces
  std::string to;
  std::vector<Axis> axes;  // in any order
  int64_t from_offset = 0;
  int64_t to_offset = 0;  // where the padding starts
  std::optional<Lookup> lookup;
};

// Moves that may run in any order: none writes what another reads or writes.
struct Movement {
  std::string name;
  DType dtype = DType::Float16;
  std::vector<Move> moves;
  uint64_t pad_bits = 0;  // one element
};

std::vector<Knob> tiling_knobs(const configs::Chip& chip);

// One launch, unless there are dozens of moves. It writes no byte that the moves do not name, and
// needs no workspace. Throws KeyError.
Compiled build(const Movement& movement, const configs::Chip& chip, const Tiling& tiling = {},
               const IrObserver& observer = {}, const dsl::Where& where = dsl::here());

// Moves between dense, row-major tensors. `shape` is that of `from`.

std::vector<int64_t> dense_strides(const Shape& shape);
// Axis i of `to` is axis order[i] of `from`.
Move permute(const std::string& from, const std::string& to, const Shape& shape,
             const std::vector<int64_t>& order);
Move slice(const std::string& from, const std::string& to, const Shape& shape, const Shape& offsets,
           const Shape& sizes);
// The reverse of a slice: `from` becomes a box of a tensor of the shape `whole`.
Move insert(const std::string& from, const std::string& to, const Shape& shape,
            const Shape& offsets, const Shape& whole);
Move pad(const std::string& from, const std::string& to, const Shape& shape, const Shape& before,
         const Shape& after);

struct Layout {
  Format format = Format::ND;
  int64_t c0 = 0;  // of a blocked format
  // FRACTAL_Z only: this many filters of N / groups, each padded, one after another.
  int64_t groups = 1;
};

// `logical` is [N, C, H, W] for NCHW, NHWC, HWCN, NC1HWC0 and FRACTAL_Z, [N, C, D, H, W] for
// NDC1HWC0, [..., M, K] for FRACTAL_NZ, and anything for ND.
Shape stored_shape(const Shape& logical, const Layout& layout);
// Pads the destination and skips the source's padding. One C0 must divide the other.
std::vector<Move> change_layout(const std::string& from, const std::string& to,
                                const Shape& logical, const Layout& source,
                                const Layout& destination);

}  // namespace aicsim::kernels::movement
