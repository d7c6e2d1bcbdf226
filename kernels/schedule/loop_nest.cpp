#include "kernels/schedule/loop_nest.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "isa/cross_core_message.h"
#include "kernels/schedule/reduction_tree.h"
#include "kernels/schedule/tile_writer.h"

namespace aicsim::kernels::schedule {
namespace {

using ir::Expr;
using ir::Extent;
using ir::Op;

struct TileRange {
  Expr first;
  Expr count;
};

// The part of the work that follows the meeting before `stage`, and ends at the next. Of earlier
// stages it computes again what it needs, from their partial results.
Placement part_from(const TiledFlow& tiled, size_t stage) {
  Placement placement = tiled.place();
  placement.stages.resize(stage + 1);
  if (stage == 0) return placement;
  std::vector<bool> needed(tiled.flow().values.size());
  for (const ValueId id : placement.stages[stage].outer) needed[id] = true;
  for (const ValueId id : placement.stages[stage].inner) needed[id] = true;
  for (ValueId id = needed.size(); id-- > 0;) {
    const Value& value = tiled.value(id);
    const bool is_published = value.op == Op::Reduce && static_cast<size_t>(value.stage) <= stage;
    if (!needed[id] || is_published) continue;
    for (const ValueId operand : value.operands) needed[operand] = true;
  }
  std::erase_if(placement.preamble, [&](ValueId id) { return !needed[id]; });
  for (size_t earlier = 0; earlier < stage; ++earlier) {
    std::erase_if(placement.stages[earlier].outer, [&](ValueId id) { return !needed[id]; });
    std::erase_if(placement.stages[earlier].inner,
                  [&](ValueId id) { return !needed[id] || tiled.value(id).op != Op::Reduce; });
  }
  return placement;
}

class NestWriter {
 public:
  // With `only_stage`, one of the launches that stand in for cross-core flags.
  NestWriter(const TiledFlow& tiled, const configs::CoreKind& core, std::string name,
             std::optional<size_t> only_stage, LoopNest& nest)
      : tiled_(tiled),
        plan_(tiled.plan()),
        stores_blocks_(!core.runs("copy_ubuf_to_gm_align_b8")),
        name_(std::move(name)),
        only_stage_(only_stage),
        placement_(only_stage ? part_from(tiled, *only_stage) : tiled.place()),
        nest_(nest),
        builder_(nest.kernel),
        tiles_(tiled, builder_),
        loop_source_(tiled.flow().values.back().source) {}

  void write() {
    nest_.arguments = tiles_.tensors();
    nest_.blocks = plan_.cores;
    builder_.set_source(loop_source_);
    if (plan_.cores > 1) block_ = builder_.call_for_value("block", "get_block_idx");
    if (tiled_.tiled_axes() == 0) {
      // The other cores must not even load the only tile, which this one may update in place.
      builder_.when(is_equal(block_, 0), [&] {
        tiles_.write(placement_.preamble, 1, true);
        write_stages(0, {0, 1});
      });
      return;
    }
    tiles_.write(placement_.preamble, is_equal(block_, 0), true);
    builder_.set_source(loop_source_);
    if (only_stage_) {
      write_one_stage();
    } else if (plan_.split > 1) {
      write_split_reduction();
    } else if (tiled_.shares_inner_tiles()) {
      write_share_of_all_tiles();
    } else {
      write_share_of_outer_tiles();
    }
  }

 private:
  int64_t inner_tiles() const { return tiled_.tiles(tiled_.inner_axes()); }

  // Shares differ by at most one tile.
  TileRange share(int64_t total, const Expr& part, int64_t parts) {
    const Expr first = builder_.let("first", part * total / parts);
    if (total % parts == 0) return {first, total / parts};
    return {first, builder_.let("count", (part + 1) * total / parts - first)};
  }

  void write_share_of_all_tiles() {
    const TileRange own = share(tiled_.tiles(tiled_.flow().all_axes()), block_, plan_.cores);
    if (tiled_.tiles(plan_.outer) == 1) {
      write_stages(0, own);
      return;
    }
    const Expr end = own.first + own.count;
    const Expr first_outer = own.first / inner_tiles();
    write_outer_loop({first_outer, divide_up(end, inner_tiles()) - first_outer}, [&](const Expr&
                                                                                         outer) {
      const Expr base = outer * inner_tiles();
      const Expr first = builder_.let("first", larger(own.first - base, 0));
      return TileRange{first, builder_.let("count", smaller(end - base, inner_tiles()) - first)};
    });
  }

  void write_share_of_outer_tiles() {
    std::vector<ValueId> collected;
    for (ValueId id = 0; id < tiled_.flow().values.size(); ++id) {
      if (stores_blocks_ && tiled_.collects(tiled_.value(id))) collected.push_back(id);
    }
    const TileRange own = share(tiled_.tiles(plan_.outer), block_, plan_.cores);
    for (const ValueId id : collected) tiles_.begin_collecting(id);
    write_outer_loop(own, [&](const Expr&) { return TileRange{0, inner_tiles()}; });
    for (const ValueId id : collected) tiles_.finish_collecting(id, own.first, own.count);
  }

  void write_split_reduction() {
    const int64_t workers = tiled_.tiles(plan_.outer) * plan_.split;
    const Expr has_work = workers == plan_.cores ? 1 : is_less(block_, workers);
    builder_.when(has_work, [&] {
      write_stages(block_ / plan_.split, share(inner_tiles(), block_ % plan_.split, plan_.split));
    });
    // Every block must take part in a meeting.
    builder_.when(is_equal(has_work, 0), [&] {
      for (size_t stage = 0; stage + 1 < placement_.stages.size(); ++stage) meet_all_cores(stage);
    });
  }

  // With no inner tiles left, one core is enough for each outer tile.
  void write_one_stage() {
    const int64_t group = placement_.stages.back().inner.empty() ? 1 : plan_.split;
    nest_.blocks = tiled_.tiles(plan_.outer) * group;
    write_stages(block_ / group, share(inner_tiles(), block_ % group, group));
  }

  void write_outer_loop(const TileRange& own,
                        const std::function<TileRange(const Expr&)>& inner_of) {
    builder_.loop(
        "outer", {own.count, tiled_.most_outer_trips()},
        [&](const Expr& trip) {
          const Expr outer = builder_.let("outer_tile", own.first + trip);
          tiles_.collect_as(trip);
          write_stages(outer, inner_of(outer));
        },
        inner_tiles() == 1 ? plan_.buffers : 1);
  }

  void write_stages(const Expr& outer, const TileRange& inner) {
    tiles_.enter_tile(plan_.outer, outer);
    for (size_t number = 0; number < placement_.stages.size(); ++number) {
      const Stage& stage = placement_.stages[number];
      tiles_.write(stage.outer, is_equal(inner.first, 0), true);
      if (stage.inner.empty()) continue;

      std::vector<ValueId> reductions;
      std::copy_if(stage.inner.begin(), stage.inner.end(), std::back_inserter(reductions),
                   [&](ValueId id) { return tiled_.value(id).op == Op::Reduce; });
      if (only_stage_ > number) {
        for (const ValueId id : reductions) gather(id, declare_partials(id), outer);
        continue;
      }
      for (const ValueId id : reductions) tiles_.begin_accumulating(id);
      write_inner_loop(stage, inner);
      for (const ValueId id : reductions) tiles_.finish_accumulating(id, tiled_.terms(stage));
      if (plan_.split > 1 && !reductions.empty()) combine_across_cores(reductions, number, outer);
    }
  }

  void write_inner_loop(const Stage& stage, const TileRange& own) {
    builder_.set_source(tiled_.value(stage.inner.back()).source);
    const std::optional<int64_t> sampled = tiled_.sampled_trips(stage);
    builder_.loop(
        "inner", sampled ? Extent::fixed(*sampled) : Extent{own.count, tiled_.most_inner_trips()},
        [&](const Expr& trip) {
          tiles_.enter_tile(tiled_.inner_axes(), own.first + trip);
          tiles_.write(stage.inner, 1, false);
          tiles_.leave_tile(tiled_.inner_axes());
        },
        plan_.buffers);
  }

  // Each core publishes its partial results, and then combines all of its group's itself. Unlike
  // atomic adds, that needs no zeroed memory and gives bits that do not depend on timing.
  void combine_across_cores(const std::vector<ValueId>& reductions, size_t stage,
                            const Expr& outer) {
    std::vector<std::string> shared;
    for (const ValueId id : reductions) {
      const int64_t size = tiled_.elements(tiled_.value(id));
      shared.push_back(declare_partials(id));
      nest_.workspaces.push_back(
          {nest_.arguments.back(), builder_.kernel().buffer(shared.back()).bytes()});
      builder_.set_source(tiled_.value(id).source);
      transfer(Op::Store, size, {shared.back(), block_ * size, {1}},
               {tiles_.buffer_of(id), 0, {1}});
    }
    if (only_stage_) return;
    meet_all_cores(stage);
    for (size_t i = 0; i < reductions.size(); ++i) gather(reductions[i], shared[i], outer);
  }

  std::string declare_partials(ValueId id) {
    const Value& value = tiled_.value(id);
    nest_.arguments.push_back(fmt::format("{}_partials_{}", name_, id));
    return builder_.buffer("partials", Space::GM, value.dtype,
                           plan_.cores * tiled_.elements(value));
  }

  void gather(ValueId id, const std::string& partials, const Expr& outer) {
    const Value& value = tiled_.value(id);
    const int64_t size = tiled_.elements(value);
    const int64_t all = plan_.split * size;
    const std::string gathered = builder_.buffer("partials.in", Space::UB, value.dtype, all);
    if (only_stage_) tiles_.supply(id, builder_.buffer("total", Space::UB, value.dtype, size));
    builder_.set_source(value.source);
    transfer(Op::Load, all, {gathered, 0, {1}}, {partials, outer * all, {1}});
    write_reduction_tree(builder_, {.combine = ir::find_op(value.mode).value(),
                                    .source = gathered,
                                    .may_overwrite_source = true,
                                    .extents = {plan_.split, size},
                                    .source_strides = {size, 1},
                                    .result = tiles_.buffer_of(id),
                                    .result_strides = {0, 1}});
  }

  void transfer(Op op, int64_t elements, ir::View to, ir::View from) {
    builder_.append(
        ir::TileOp{op, {}, {Extent::fixed(elements)}, std::move(to), {std::move(from)}});
  }

  void meet_all_cores(size_t stage) {
    constexpr size_t kCrossCoreFlags = 16;
    const auto id = static_cast<int64_t>(stage % kCrossCoreFlags);
    const int64_t all_cores_message = isa::CrossCoreMessage{.mode = 0, .flag = id}.encoded();
    builder_.call("ffts_cross_core_sync",
                  {{"pipe", ir::pipe_operand(Pipe::MTE3)}, {"message", all_cores_message}});
    builder_.call("wait_flag_dev", {{"id", id}});
  }

  const TiledFlow& tiled_;
  const TilePlan& plan_;
  bool stores_blocks_;  // and nothing less, except an element at a time
  std::string name_;
  std::optional<size_t> only_stage_;
  Placement placement_;
  LoopNest& nest_;
  ir::Builder builder_;
  TileWriter tiles_;
  isa::SourceLine loop_source_;
  Expr block_;
};

}  // namespace

std::vector<LoopNest> write_loop_nests(const TiledFlow& tiled, const configs::CoreKind& core,
                                       const std::string& name) {
  if (tiled.plan().split == 1 || core.cross_core.flag_ids > 0) {
    LoopNest nest{.kernel = {name}};
    NestWriter(tiled, core, name, std::nullopt, nest).write();
    return {std::move(nest)};
  }
  std::vector<LoopNest> nests(tiled.place().stages.size());
  for (size_t stage = 0; stage < nests.size(); ++stage) {
    nests[stage].kernel.name = fmt::format("{}_stage{}", name, stage);
    NestWriter(tiled, core, name, stage, nests[stage]).write();
  }
  return nests;
}

}  // namespace aicsim::kernels::schedule
