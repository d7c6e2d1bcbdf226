#include "kernels/schedule/movement/transfers.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/support/arithmetic.h"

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

class TransferWriter {
 public:
  TransferWriter(ir::Builder& builder, const RegionPlan& plan, Unit unit, const TilePlace& place,
                 End end, const std::string& local)
      : builder_(builder),
        plan_(plan),
        region_(plan.region),
        unit_(unit),
        place_(place),
        loads_(end == End::Source),
        side_(plan.side(end)),
        local_(local) {}

  // Where each lane is a burst, the lane axis is two dimensions, and may end within the coarser.
  void write() {
    Box box = whole_box();
    const size_t lane = plan_.shape.lane_axis;
    Stretch& fine = box.stretches[lane];
    if (side_.lanes_are_bursts && plan_.shape.depth == 1) fine.local_stride = side_.lane_stride;
    if (!side_.lanes_are_bursts || plan_.shape.depth == 1) {
      transfer_box(box);
      return;
    }
    const int64_t size = plan_.shape.lanes_are_far ? plan_.shape.depth : unit_.lanes();
    const Extent both = fine.extent;
    Stretch coarse{{builder_.let("whole", both.count / size), both.most / size},
                   size * fine.global_stride,
                   side_.lane_stride,
                   size * fine.index_stride};
    if (!plan_.shape.lanes_are_far) std::swap(coarse.local_stride, fine.local_stride);

    Box rest = box.advanced(coarse, coarse.extent.count);
    fine.extent = Extent::fixed(size);
    box.stretches.push_back(coarse);
    const int64_t whole = region_.axes[lane].extent;
    const int64_t last = whole % both.most;
    builder_.when(last == 0 || last >= size ? Expr(coarse.extent.most) : coarse.extent.count,
                  [&] { transfer_box(box); });
    if (both.most % size == 0 && last % size == 0) return;
    const Expr left = builder_.let("left", both.count - coarse.extent.count * size);
    rest.stretches[lane].extent = {left, std::max(both.most % size, last % size)};
    builder_.when(left, [&] { transfer_box(rest); });
  }

 private:
  Box whole_box() const {
    Box box{.global = loads_ ? region_.from_offset : region_.to_offset};
    for (size_t i = 0; i < side_.axes.size(); ++i) {
      const TransferAxis& axis = side_.axes[i];
      const bool is_table = loads_ && i == plan_.shape.picked_axis;
      const bool is_whole = is_table || axis.extent != place_.extents[i].most;
      const Stretch stretch{is_whole ? Extent::fixed(axis.extent) : place_.extents[i],
                            axis.global_stride, axis.local_stride,
                            loads_ && !plan_.shape.picked_axis ? region_.axes[i].index_stride : 0,
                            axis.in_burst};
      if (!is_table)
        box = box.advanced(
            {.global_stride = stretch.global_stride, .index_stride = stretch.index_stride},
            place_.starts[i]);
      box.stretches.push_back(stretch);
    }
    return box;
  }

  // Loops over what is looked up, and leaves the rest to instruction mapping.
  void transfer_box(Box box) {
    const bool looks_up = loads_ && region_.lookup && !plan_.shape.picked_axis;
    const auto indexed = std::find_if(box.stretches.rbegin(), box.stretches.rend(),
                                      [](const Stretch& along) { return along.index_stride != 0; });
    if (indexed != box.stretches.rend()) {
      const Stretch along = *indexed;
      box.stretches.erase(std::next(indexed).base());
      builder_.loop("i", along.extent,
                    [&](const Expr& i) { transfer_box(box.advanced(along, i)); });
      return;
    }
    if (looks_up)
      box.global = box.global + look_up(builder_, region_, box.index) * region_.lookup->stride;

    ir::View outside{loads_ ? region_.from : region_.to, box.global};
    ir::View inside{local_, box.local};
    ir::TileOp op{.op = loads_ ? ir::Op::Load : ir::Op::Store};
    Extent burst = Extent::fixed(1);
    for (size_t axis = box.stretches.size(); axis-- > 0;) {
      const auto& along = box.stretches[axis];
      if (along.extent.most == 1) continue;
      if (along.in_burst) {
        burst.count =
            along.extent.count * along.global_stride + (burst.count + -along.global_stride);
        burst.most += (along.extent.most - 1) * along.global_stride;
        continue;
      }
      op.extents.push_back(along.extent);
      outside.strides.push_back(along.global_stride);
      inside.strides.push_back(along.local_stride);
    }
    op.extents.push_back(burst);
    outside.strides.push_back(1);
    inside.strides.push_back(1);
    op.destination = loads_ ? inside : outside;
    op.sources = {loads_ ? outside : inside};
    builder_.append(std::move(op));
  }

  ir::Builder& builder_;
  const RegionPlan& plan_;
  const Region& region_;
  Unit unit_;
  const TilePlace& place_;
  bool loads_;
  const Side& side_;
  const std::string& local_;
};

}  // namespace

TilePlace locate_tile(ir::Builder& builder, const RegionPlan& plan, Expr tile) {
  TilePlace place;
  int64_t left = plan.tiles();
  for (size_t i = 0; i < plan.region.axes.size(); ++i) {
    const int64_t whole = plan.region.axes[i].extent;
    const int64_t size = plan.shape.extents[i];
    const int64_t count = ceil_div(whole, size);
    left /= count;
    const Expr outer = left == 1 ? Expr(0) : tile / count;
    const Expr start = builder.let("start", count == 1 ? Expr(0) : (tile - outer * count) * size);
    place.starts.push_back(start);
    place.extents.push_back(
        {whole % size == 0 ? size : builder.let("extent", smaller(whole - start, size)), size});
    if (count > 1) tile = outer;
  }
  return place;
}

Expr look_up(ir::Builder& builder, const Region& region, const Expr& element) {
  const Lookup& lookup = region.lookup.value();
  const Expr index = builder.call_for_value(
      "index", fmt::format("ld_gm.{}", suffix_of(lookup.dtype)),
      {{"address", Expr::address_of(lookup.indices) + element * bytes_of(lookup.dtype)}});
  Expr entry = builder.let("entry", index + is_less(index, 0) * lookup.entries);
  // A bad index could name another row or tensor, unnoticed. This makes it a finding.
  builder.when(is_less(entry, 0) | is_at_most(lookup.entries, entry), [&] {
    const Expr end = Expr::address_of(region.from) + builder.kernel().buffer(region.from).bytes();
    builder.call_for_value("index_out_of_range", "ld_dev.u8", {{"address", end}});
  });
  return entry;
}

void write_transfer(ir::Builder& builder, const RegionPlan& plan, Unit unit, const TilePlace& place,
                    End end, const std::string& local) {
  TransferWriter(builder, plan, unit, place, end, local).write();
}

}  // namespace aicsim::kernels::movement
