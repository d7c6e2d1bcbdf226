#include "kernels/schedule/movement/region_writer.h"

#include <algorithm>

#include "isa/support/arithmetic.h"
#include "kernels/passes/mapping/strided_loop.h"
#include "kernels/schedule/movement/transfers.h"
#include "kernels/schedule/movement/transposes.h"

namespace aicsim::kernels::movement {
namespace {

using ir::Expr;
using ir::Extent;

// The tile of one tensor.
struct Stage {
  const RegionPlan* plan = nullptr;
  std::string cells;
  std::string transferred;  // the same buffer, unless the side is transposed
  TilePlace place;
};

class RegionWriter {
 public:
  RegionWriter(ir::Builder& builder, const RegionPlan& plan, const Setting& setting)
      : builder_(builder), plan_(plan), setting_(setting), unit_(setting.unit) {
    if (plan.shares_cells()) {
      shared_cells_ =
          buffer("cells", std::max(plan.source.cell_blocks, plan.destination.cell_blocks));
    }
    sources_ = stages_at(End::Source);
    destinations_ = stages_at(End::Destination);
  }

  void write(const Expr& first_tile) {
    const int64_t tiles = plan_.tiles();
    const int64_t most = ceil_div(tiles, setting_.cores);
    const Extent trips{tiles % setting_.cores == 0 ? most
                       : most == 1                 ? is_less(first_tile, tiles)
                                                   : divide_up(tiles - first_tile, setting_.cores),
                       most};
    const auto each_tile = [&](const Expr& trip) {
      move_tile(builder_.let("tile", first_tile + trip * setting_.cores));
    };
    if (!plan_.region.is_fill()) {
      builder_.loop("trip", trips, each_tile, setting_.buffers);
      return;
    }
    builder_.when(tiles < setting_.cores ? trips.count : 1, [&] {
      fill(shared_cells_, plan_.destination.cell_blocks);
      builder_.loop("trip", most == 1 ? Extent::fixed(1) : trips, each_tile);
    });
  }

 private:
  std::string buffer(std::string_view hint, int64_t blocks) {
    return builder_.buffer(hint, Space::UB, dtype_of(unit_), blocks * unit_.in_block());
  }

  std::vector<Stage> stages_at(End end) {
    const std::string suffix = end == End::Source ? ".in" : ".out";
    std::vector<Stage> stages;
    for (const RegionPlan* plan : plan_.plans_at(end)) {
      const Side& side = plan->side(end);
      const std::string cells =
          plan_.shares_cells() ? shared_cells_ : buffer("cells" + suffix, side.cell_blocks);
      stages.push_back(
          {plan, cells,
           side.is_transposed() ? buffer("rows" + suffix, side.transferred_blocks) : cells});
    }
    return stages;
  }

  void move_tile(const Expr& tile) {
    for (Stage& stage : destinations_) stage.place = locate_tile(builder_, *stage.plan, tile);
    for (Stage& stage : sources_) {
      stage.place = plan_.parts.empty() ? destinations_.front().place
                                        : locate_tile(builder_, *stage.plan, tile);
    }
    transfer(End::Source, sources_);
    if (plan_.copy.pads) fill(destinations_.front().cells, plan_.destination.cell_blocks);
    // At most one end has several parts.
    for (const Stage& from : sources_) {
      transpose(End::Source, from);
      for (const Stage& to : destinations_) {
        const RegionPlan& part = plan_.parted_end == End::Source ? *from.plan : *to.plan;
        if (part.copy.is_needed) builder_.independent([&] { copy_cells(from, to, part); });
        if (&from == &sources_.back()) transpose(End::Destination, to);
      }
    }
    transfer(End::Destination, destinations_);
  }

  // As one statement, so that one flag serves them all.
  void transfer(End end, const std::vector<Stage>& stages) {
    if (stages.empty()) return;
    builder_.independent([&] {
      for (const Stage& stage : stages) {
        write_transfer(builder_, *stage.plan, unit_, stage.place, end, stage.transferred);
      }
    });
  }

  void transpose(End end, const Stage& stage) {
    const Side& side = stage.plan->side(end);
    if (side.is_transposed())
      write_transposes(builder_, side, end, unit_, stage.transferred, stage.cells);
  }

  void fill(const std::string& target, int64_t blocks) {
    const auto duplicate = [&](uint32_t word, int64_t lanes) {
      builder_.call("set_mask_norm");
      builder_.call("set_vector_mask", {{"high", 0}, {"low", lanes}});
      const passes::Dimension repeats{Extent::fixed(ceil_div(blocks, kBlocksPerRepeat)),
                                      {kRepeatBytes}};
      const auto piece = [&](const passes::Addresses& at, const Expr& count) {
        builder_.call("vector_dup.u32", {{"dst", at[0]}, {"scalar", word}, {"repeat", count}});
      };
      builder_.independent([&] {
        passes::for_each_piece(builder_, repeats, passes::operand_limit("vector_dup.u32", "repeat"),
                               {Expr::address_of(target)}, piece);
      });
    };
    constexpr int64_t kAllLanes = -1;
    constexpr int64_t kEvenLanes = 0x5555555555555555;
    const auto low = static_cast<uint32_t>(setting_.pad_pattern);
    const auto high = static_cast<uint32_t>(setting_.pad_pattern >> 32);
    duplicate(high, kAllLanes);
    if (low != high) duplicate(low, kEvenLanes);
  }

  void copy_cells(const Stage& from, const Stage& to, const RegionPlan& plan) {
    const CellCopy& copy = plan.copy;
    std::vector<passes::Dimension> loops;
    for (const CellAxis& axis : copy.loops) {
      loops.push_back({Extent::fixed(axis.extent),
                       {axis.to_stride * kBlockBytes, axis.from_stride * kBlockBytes}});
    }
    std::sort(loops.begin(), loops.end(),
              [](const auto& a, const auto& b) { return a.extent.most < b.extent.most; });
    const auto copy_from = [&](const Expr& to_block, const Expr& from_block) {
      const passes::Addresses bases{Expr::address_of(to.cells) + to_block * kBlockBytes,
                                    Expr::address_of(from.cells) + from_block * kBlockBytes};
      passes::for_each_point(builder_, loops, bases, [&](const passes::Addresses& at) {
        builder_.call("copy_ubuf_to_ubuf",
                      {{"dst", at[0]},
                       {"src", at[1]},
                       {"n_burst", copy.bursts.extent},
                       {"len_burst", copy.burst_blocks},
                       {"src_gap", copy.bursts.from_stride - copy.burst_blocks},
                       {"dst_gap", copy.bursts.to_stride - copy.burst_blocks}});
      });
    };
    if (!plan.shape.picked_axis) {
      copy_from(copy.to_offset, copy.from_offset);
      return;
    }
    const size_t axis = *plan.shape.picked_axis;
    builder_.loop("pick", to.place.extents[axis], [&](const Expr& i) {
      const Expr entry = look_up(builder_, plan.region,
                                 (to.place.starts[axis] + i) * plan.region.axes[axis].index_stride);
      copy_from(i * plan.destination.cell_strides[axis] + copy.to_offset,
                entry * plan.source.cell_strides[axis]);
    });
  }

  ir::Builder& builder_;
  const RegionPlan& plan_;
  const Setting& setting_;
  Unit unit_;
  std::string shared_cells_;
  std::vector<Stage> sources_;
  std::vector<Stage> destinations_;
};

}  // namespace

DType dtype_of(Unit unit) {
  return unit.bytes == 1 ? DType::UInt8 : unit.bytes == 2 ? DType::UInt16 : DType::UInt32;
}

void write_region(ir::Builder& builder, const RegionPlan& plan, const Setting& setting,
                  const Expr& first_tile) {
  RegionWriter(builder, plan, setting).write(first_tile);
}

}  // namespace aicsim::kernels::movement
