// How a tile of a region lies in UB on its way from the source to the destination.
//
// UB can be rearranged only in whole blocks. So one axis is chosen to fill the lanes of a *cell*,
// and the other axes are permuted, sliced and padded by copying cells. A side whose lane axis is
// not contiguous in GM gets to or from cells by transposing:
//
//   load > [transpose] > [copy cells] > [transpose] > store
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/schedule/movement/region.h"

namespace aicsim::kernels::movement {

// The piece of data that a kernel never divides: 1, 2 or 4 bytes.
struct Unit {
  int64_t bytes = 2;

  int64_t in_block() const { return kBlockBytes / bytes; }
  int64_t lanes() const { return bytes == 1 ? 32 : 16; }
  int64_t cell_blocks() const { return lanes() / in_block(); }
};

inline std::string transpose_opcode(Unit unit) {
  return "scatter_vnchwconv_b" + std::to_string(8 * unit.bytes);
}

enum class End : uint8_t { Source, Destination };

struct TileShape {
  std::vector<int64_t> extents;  // without padding. A padded axis is whole
  size_t lane_axis = 0;
  // The lane axis is `depth` cells deep. Lanes are either neighbours along it, or `depth` apart.
  int64_t depth = 1;
  bool lanes_are_far = false;
  // The axis of a lookup whose entries are all loaded, and picked when the cells are copied.
  std::optional<size_t> picked_axis;
};

// An axis of a tile, as one end's transfer sees it. Strides count units.
struct TransferAxis {
  int64_t extent = 1;
  int64_t global_stride = 0;
  int64_t local_stride = 0;  // for the lane axis with `lane_stride`, from cell to cell
  bool in_burst = false;
};

// The tile at one end.
struct Side {
  std::vector<TransferAxis> axes;
  int64_t transferred_blocks = 0;

  // Not 0 if the side is transposed. Then each of `rows` has a stretch of `row_blocks` for each
  // lane.
  int64_t lane_stride = 0;
  int64_t rows = 1;
  int64_t row_blocks = 0;
  bool lanes_are_bursts = false;

  std::vector<int64_t> cell_strides;  // in blocks, by axis
  int64_t cell_blocks = 0;            // of the buffer of cells

  bool is_transposed() const { return lane_stride != 0; }
};

// Every way to lay out that end: one for each number of axes that a burst can span.
std::vector<Side> sides_of(const Region& region, const TileShape& shape, End end, Unit unit);

// One dimension of the copy of cells, in blocks.
struct CellAxis {
  int64_t extent = 1;
  int64_t from_stride = 0;
  int64_t to_stride = 0;
};

struct CellCopy {
  bool is_needed = false;  // if not, both ends share their cells
  bool pads = false;
  int64_t from_offset = 0;
  int64_t to_offset = 0;
  int64_t burst_blocks = 1;
  CellAxis bursts;
  std::vector<CellAxis> loops;  // apart from that over a picked axis
};

CellCopy cell_copy(const Region& region, const TileShape& shape, const Side& source,
                   const Side& destination, Unit unit);

}  // namespace aicsim::kernels::movement
