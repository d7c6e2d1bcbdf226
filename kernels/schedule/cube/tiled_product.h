// How a product is cut up, and the sizes that follow from that.
//
//   for each of this core's tiles of C, which is summed in L0C:
//     for each chunk of K, which L1 holds:
//       for each step of the chunk, which L0A and L0B hold:
//         mad
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "configs/chip.h"
#include "kernels/dsl/product.h"

namespace aicsim::kernels::schedule::cube {

// What the choice of tiles depends on.
struct Workload {
  dsl::Product product;
  DType dtype = DType::Float16;   // of A and B
  DType stored = DType::Float32;  // of C, as it leaves L0C
  std::optional<DType> bias;
};

// docs/cube.md explains each.
struct CubeTiling {
  int64_t cores = 1;
  int64_t buffers = 1;
  int64_t tile_m = 0;
  int64_t tile_n = 0;
  int64_t l1_k = 0;
  int64_t l0_k = 0;
  int64_t l2_tile = 1;
  int64_t block_order = 0;
  int64_t split_k = 1;
  int64_t keep = 0;
  int64_t unit_flag = 0;
  int64_t repack = 0;
};

enum class Side : uint8_t { A, B };

// What a core offers a product, looked up once.
struct CubeFeatures {
  CubeFeatures(const configs::Chip& of_chip, DType dtype);

  const configs::Chip& chip;
  const configs::CoreKind& core;
  bool converts_nd = false;    // from ND to NZ, on the way into L1
  bool can_transpose = false;  // on the way into L0
  bool has_fixpipe = false;
  bool has_bias_table = false;
  bool unfolds_whole_steps = false;  // with the second form of img2col
  int64_t widest_stride = 0;         // and filter, that a 3-D load takes
  int64_t widest_filter = 0;
  int64_t longest_row = 0;  // of an ND matrix that one instruction converts
};

// The most of a feature map that one chunk reads.
struct Patch {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t channels = 0;
  int64_t kernel_rows = 0;
  int64_t kernel_columns = 0;
  bool has_whole_rows = false;  // of the map
};

struct Shortfall {
  Space space = Space::L1;
  int64_t needed = 0;
};

struct TiledProduct {
  const Workload& work;
  const CubeFeatures& features;
  CubeTiling tiling;

  // What tiles and chunks must be multiples of.
  int64_t granule(Side side) const;
  int64_t depth_granule() const;

  const dsl::MatrixLayout& layout(Side side) const;
  // Whether the operand's rows lie along K, so that its fractals must be transposed.
  bool is_transposed(Side side) const;
  // Whether it passes through UB, on a core that cannot convert it on the way into L1.
  bool is_staged(Side side) const;
  // Whether all of its depth stays in L1, as it is the same in all of a core's tiles.
  bool is_kept(Side side) const { return tiling.keep == (side == Side::A ? 1 : 2); }
  bool can_keep(Side side) const;
  bool can_use_unit_flags() const;

  int64_t tiles(Side side) const;  // along M or N
  int64_t tiles() const;           // in all
  int64_t most_own_tiles() const;
  int64_t padded(Side side) const;  // a tile's extent in the buffers
  int64_t chunks() const;           // in one tile
  int64_t steps() const;            // in one chunk
  int64_t l1_slots() const;
  int64_t l0_slots() const;
  int64_t accumulators() const;

  // A convolution's tile is whole rows of the result, or a part of one row.
  int64_t tiles_in_a_row() const;
  Patch patch() const;

  int64_t l1_depth(Side side) const;
  int64_t l1_elements(Side side) const;
  int64_t l0_elements(Side side) const;
  int64_t bias_elements() const;  // 0 unless the bias table adds the bias

  // The first buffer that is too small, if any.
  std::optional<Shortfall> shortfall() const;
};

}  // namespace aicsim::kernels::schedule::cube
