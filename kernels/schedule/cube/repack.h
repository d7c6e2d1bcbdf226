// A launch on the vector cores that rewrites operands as fractals, before the cube reads them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/schedule/cube/tiled_product.h"
#include "kernels/schedule/movement/movement.h"

namespace aicsim::kernels::schedule::cube {

// A set of operands, as the knob `repack` numbers them.
using Sides = int64_t;
constexpr Sides side_bit(Side side) { return side == Side::A ? 1 : 2; }

struct RepackChoices {
  Sides needed = 0;    // as the cube cannot read them as they are
  Sides useful = 0;    // as it reads them slowly
  Sides possible = 0;  // which includes both
};

RepackChoices repack_choices(const Workload& work, const CubeFeatures& features);

struct Repacked {
  std::vector<movement::Move> moves;  // without the names of their tensors
  int64_t elements = 0;
};

// Changes `work` to read that operand from where the result puts it.
Repacked repack(Workload& work, Side side, const CubeFeatures& features);

// Adds an axis of channels to `box`, in zero-padded blocks of `c0` that are `block_stride` apart.
std::vector<movement::Move> into_blocks(const movement::Move& box, int64_t channels, int64_t stride,
                                        int64_t c0, int64_t block_stride);

}  // namespace aicsim::kernels::schedule::cube
