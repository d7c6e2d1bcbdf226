// What a plan takes, and whether the core has it.
#include <algorithm>

#include "isa/support/arithmetic.h"
#include "kernels/passes/mapping/strided_loop.h"
#include "kernels/schedule/movement/plan.h"

namespace aicsim::kernels::movement {
namespace {

// The passes round each buffer up, and move it clear of its neighbours' banks.
int64_t room_for(int64_t blocks) { return round_up(blocks * kBlockBytes, 2 * kRepeatBytes); }

int64_t buffer_bytes(const RegionPlan& plan, int64_t buffers) {
  if (plan.region.is_fill()) return room_for(plan.destination.cell_blocks);
  int64_t bytes = 0;
  int64_t largest_cells = 0;
  int64_t all_cells = 0;
  for (const End end : {End::Source, End::Destination}) {
    int64_t cells = 0;  // the parts take turns
    for (const RegionPlan* part : plan.plans_at(end)) {
      const Side& side = part->side(end);
      if (side.is_transposed()) bytes += buffers * room_for(side.transferred_blocks);
      cells = std::max(cells, room_for(side.cell_blocks));
    }
    largest_cells = std::max(largest_cells, cells);
    all_cells += cells * (plan.side(end).is_transposed() ? 1 : buffers);
  }
  if (!plan.shares_cells()) return bytes + all_cells;
  const bool are_transferred = !plan.source.is_transposed() || !plan.destination.is_transposed();
  return bytes + largest_cells * (are_transferred ? buffers : 1);
}

bool operands_fit(const Side& side, const Setting& setting) {
  static const int64_t kMostRepeats = passes::operand_limit(transpose_opcode({}), "repeat");
  return !side.is_transposed() ||
         (setting.can_transpose && std::max(side.rows, side.row_blocks) <= kMostRepeats);
}

bool operands_fit(const CellCopy& copy) {
  static const int64_t kMostBursts = passes::operand_limit("copy_ubuf_to_ubuf", "n_burst");
  static const int64_t kMostBlocks = passes::operand_limit("copy_ubuf_to_ubuf", "src_gap");
  const CellAxis& bursts = copy.bursts;
  return !copy.is_needed || (bursts.extent <= kMostBursts &&
                             std::max(bursts.from_stride, bursts.to_stride) <= kMostBlocks &&
                             bursts.from_stride >= copy.burst_blocks);
}

}  // namespace

std::vector<const RegionPlan*> RegionPlan::plans_at(End end) const {
  if (end == End::Source && region.is_fill()) return {};
  if (parts.empty() || end != parted_end) return {this};
  std::vector<const RegionPlan*> plans;
  plans.reserve(parts.size());
  for (const RegionPlan& part : parts) plans.push_back(&part);
  return plans;
}

bool RegionPlan::is_possible(const Setting& setting) const {
  const auto fits = [&](const RegionPlan& plan) {
    return operands_fit(plan.source, setting) && operands_fit(plan.destination, setting) &&
           operands_fit(plan.copy);
  };
  return fits(*this) && std::all_of(parts.begin(), parts.end(), fits) &&
         buffer_bytes(*this, setting.buffers) <= setting.most_bytes;
}

int64_t RegionPlan::tiles() const {
  int64_t count = 1;
  for (size_t i = 0; i < shape.extents.size(); ++i) {
    count *= ceil_div(region.axes[i].extent, shape.extents[i]);
  }
  return count;
}

int64_t RegionPlan::tile_units() const { return element_count(shape.extents); }

}  // namespace aicsim::kernels::movement
