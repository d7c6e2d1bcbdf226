#include "kernels/schedule/movement/region_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/support/arithmetic.h"
#include "kernels/passes/mapping/mappers.h"
#include "kernels/schedule/movement/transposes.h"

namespace aicsim::kernels::movement {
namespace {

using ir::Expr;
using ir::Extent;

// One dimension of what a transfer moves.
struct Stretch {
  Extent extent;
  int64_t global_stride = 0;
  int64_t local_stride = 0;
  int64_t index_stride = 0;
  bool in_burst = false;
};

struct Box {
  std::vector<Stretch> stretches;
  Expr global;
  Expr local;
  Expr index;

  Box advanced(const Stretch& along, const Expr& steps) const {
    return {stretches, global + steps * along.global_stride, local + steps * along.local_stride,
            index + steps * along.index_stride};
  }
};

class RegionWriter {
 public:
  RegionWriter(ir::Builder& builder, const RegionPlan& plan, const Setting& setting)
      : builder_(builder),
        plan_(plan),
        region_(plan.region),
        setting_(setting),
        unit_(setting.unit) {}

  void write(const Expr& first_tile) {
    make_buffers();
    const int64_t tiles = plan_.tiles();
    const int64_t most = ceil_div(tiles, setting_.cores);
    const Extent trips{tiles % setting_.cores == 0 ? most
                       : most == 1                 ? is_less(first_tile, tiles)
                                                   : divide_up(tiles - first_tile, setting_.cores),
                       most};
    const auto each_tile = [&](const Expr& trip) {
      locate(builder_.let("tile", first_tile + trip * setting_.cores));
      if (!region_.is_fill()) load_and_rearrange();
      transfer(End::Destination, stored_);
    };
    if (!region_.is_fill()) {
      builder_.loop("trip", trips, each_tile, setting_.buffers);
      return;
    }
    builder_.when(tiles < setting_.cores ? trips.count : 1, [&] {
      fill(stored_, plan_.destination.cell_blocks);
      builder_.loop("trip", most == 1 ? Extent::fixed(1) : trips, each_tile);
    });
  }

 private:
  std::string buffer(std::string_view hint, int64_t blocks) {
    return builder_.buffer(hint, Space::UB, dtype_of(unit_), blocks * unit_.in_block());
  }

  void make_buffers() {
    const Side& source = plan_.source;
    const Side& destination = plan_.destination;
    if (plan_.copy.is_needed) {
      cells_in_ = buffer("cells.in", source.cell_blocks);
      cells_out_ = buffer("cells.out", destination.cell_blocks);
    } else {
      cells_in_ = cells_out_ =
          buffer("cells", std::max(source.cell_blocks, destination.cell_blocks));
    }
    loaded_ = source.is_transposed() ? buffer("rows.in", source.transferred_blocks) : cells_in_;
    stored_ = destination.is_transposed() ? buffer("rows.out", destination.transferred_blocks)
                                          : cells_out_;
  }

  void locate(Expr tile) {
    int64_t left = plan_.tiles();
    for (size_t i = 0; i < region_.axes.size(); ++i) {
      const int64_t whole = region_.axes[i].extent;
      const int64_t size = plan_.shape.extents[i];
      const int64_t count = ceil_div(whole, size);
      left /= count;
      const Expr outer = left == 1 ? Expr(0) : tile / count;
      const Expr start =
          builder_.let("start", count == 1 ? Expr(0) : (tile - outer * count) * size);
      starts_.push_back(start);
      extents_.push_back(
          {whole % size == 0 ? size : builder_.let("extent", smaller(whole - start, size)), size});
      if (count > 1) tile = outer;
    }
  }

  void load_and_rearrange() {
    builder_.independent([&] { transfer(End::Source, loaded_); });
    if (plan_.source.is_transposed()) {
      write_transposes(builder_, plan_.source, End::Source, unit_, loaded_, cells_in_);
    }
    if (plan_.copy.pads) fill(cells_out_, plan_.destination.cell_blocks);
    if (plan_.copy.is_needed) builder_.independent([&] { copy_cells(); });
    if (plan_.destination.is_transposed()) {
      write_transposes(builder_, plan_.destination, End::Destination, unit_, stored_, cells_out_);
    }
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

  void copy_cells() {
    const CellCopy& copy = plan_.copy;
    std::vector<passes::Dimension> loops;
    for (const CellAxis& axis : copy.loops) {
      loops.push_back({Extent::fixed(axis.extent),
                       {axis.to_stride * kBlockBytes, axis.from_stride * kBlockBytes}});
    }
    std::sort(loops.begin(), loops.end(),
              [](const auto& a, const auto& b) { return a.extent.most < b.extent.most; });
    const auto copy_from = [&](const Expr& to_block, const Expr& from_block) {
      const passes::Addresses bases{Expr::address_of(cells_out_) + to_block * kBlockBytes,
                                    Expr::address_of(cells_in_) + from_block * kBlockBytes};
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
    if (!plan_.shape.picked_axis) {
      copy_from(copy.to_offset, 0);
      return;
    }
    const size_t axis = *plan_.shape.picked_axis;
    builder_.loop("pick", extents_[axis], [&](const Expr& i) {
      const Expr entry = look_up((starts_[axis] + i) * region_.axes[axis].index_stride);
      copy_from(i * plan_.destination.cell_strides[axis] + copy.to_offset,
                entry * plan_.source.cell_strides[axis]);
    });
  }

  // The entry that an element of the indices names.
  Expr look_up(const Expr& element) {
    const Lookup& lookup = region_.lookup.value();
    const Expr index = builder_.call_for_value(
        "index", fmt::format("ld_gm.{}", suffix_of(lookup.dtype)),
        {{"address", Expr::address_of(lookup.indices) + element * bytes_of(lookup.dtype)}});
    Expr entry = builder_.let("entry", index + is_less(index, 0) * lookup.entries);
    // A bad index could name another row or tensor, unnoticed. This makes it a finding.
    builder_.when(is_less(entry, 0) | is_at_most(lookup.entries, entry), [&] {
      const Expr end =
          Expr::address_of(region_.from) + builder_.kernel().buffer(region_.from).bytes();
      builder_.call_for_value("index_out_of_range", "ld_dev.u8", {{"address", end}});
    });
    return entry;
  }

  Box whole_box(End end) const {
    const bool loads = end == End::Source;
    const Side& side = loads ? plan_.source : plan_.destination;
    Box box{.global = loads ? region_.from_offset : region_.to_offset};
    for (size_t i = 0; i < side.axes.size(); ++i) {
      const TransferAxis& axis = side.axes[i];
      const bool is_table = loads && i == plan_.shape.picked_axis;
      const bool is_whole = is_table || axis.extent != extents_[i].most;
      const Stretch stretch{is_whole ? Extent::fixed(axis.extent) : extents_[i], axis.global_stride,
                            axis.local_stride,
                            loads && !plan_.shape.picked_axis ? region_.axes[i].index_stride : 0,
                            axis.in_burst};
      if (!is_table)
        box = box.advanced(
            {.global_stride = stretch.global_stride, .index_stride = stretch.index_stride},
            starts_[i]);
      box.stretches.push_back(stretch);
    }
    return box;
  }

  // Where each lane is a burst, the lane axis is two dimensions, and may end within the coarser.
  void transfer(End end, const std::string& local) {
    const Side& side = end == End::Source ? plan_.source : plan_.destination;
    Box box = whole_box(end);
    const size_t lane = plan_.shape.lane_axis;
    Stretch& fine = box.stretches[lane];
    if (side.lanes_are_bursts && plan_.shape.depth == 1) fine.local_stride = side.lane_stride;
    if (!side.lanes_are_bursts || plan_.shape.depth == 1) {
      transfer_box(end, local, box);
      return;
    }
    const int64_t size = plan_.shape.lanes_are_far ? plan_.shape.depth : unit_.lanes();
    const Extent both = fine.extent;
    Stretch coarse{{builder_.let("whole", both.count / size), both.most / size},
                   size * fine.global_stride,
                   side.lane_stride,
                   size * fine.index_stride};
    if (!plan_.shape.lanes_are_far) std::swap(coarse.local_stride, fine.local_stride);

    Box rest = box.advanced(coarse, coarse.extent.count);
    fine.extent = Extent::fixed(size);
    box.stretches.push_back(coarse);
    const int64_t whole = region_.axes[lane].extent;
    const int64_t last = whole % both.most;
    builder_.when(last == 0 || last >= size ? Expr(coarse.extent.most) : coarse.extent.count,
                  [&] { transfer_box(end, local, box); });
    if (both.most % size == 0 && last % size == 0) return;
    const Expr left = builder_.let("left", both.count - coarse.extent.count * size);
    rest.stretches[lane].extent = {left, std::max(both.most % size, last % size)};
    builder_.when(left, [&] { transfer_box(end, local, rest); });
  }

  // Loops over what is looked up, and leaves the rest to instruction mapping.
  void transfer_box(End end, const std::string& local, Box box) {
    const bool looks_up = end == End::Source && region_.lookup && !plan_.shape.picked_axis;
    const auto indexed = std::find_if(box.stretches.rbegin(), box.stretches.rend(),
                                      [](const Stretch& along) { return along.index_stride != 0; });
    if (indexed != box.stretches.rend()) {
      const Stretch along = *indexed;
      box.stretches.erase(std::next(indexed).base());
      builder_.loop("i", along.extent,
                    [&](const Expr& i) { transfer_box(end, local, box.advanced(along, i)); });
      return;
    }
    if (looks_up) box.global = box.global + look_up(box.index) * region_.lookup->stride;

    ir::View outside{end == End::Source ? region_.from : region_.to, box.global};
    ir::View inside{local, box.local};
    ir::TileOp op{.op = end == End::Source ? ir::Op::Load : ir::Op::Store};
    Extent burst = Extent::fixed(1);
    for (auto along = box.stretches.rbegin(); along != box.stretches.rend(); ++along) {
      if (along->extent.most == 1) continue;
      if (along->in_burst) {
        burst.count =
            along->extent.count * along->global_stride + (burst.count + -along->global_stride);
        burst.most += (along->extent.most - 1) * along->global_stride;
        continue;
      }
      op.extents.push_back(along->extent);
      outside.strides.push_back(along->global_stride);
      inside.strides.push_back(along->local_stride);
    }
    op.extents.push_back(burst);
    outside.strides.push_back(1);
    inside.strides.push_back(1);
    op.destination = end == End::Source ? inside : outside;
    op.sources = {end == End::Source ? outside : inside};
    builder_.append(std::move(op));
  }

  ir::Builder& builder_;
  const RegionPlan& plan_;
  const Region& region_;
  const Setting& setting_;
  Unit unit_;
  std::string loaded_;  // these four may be the same buffers
  std::string cells_in_;
  std::string cells_out_;
  std::string stored_;
  std::vector<Expr> starts_;  // of the current tile, by axis
  std::vector<Extent> extents_;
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
