#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "isa/element.h"
#include "isa/support/arithmetic.h"
#include "kernels/passes/passes.h"
#include "kernels/schedule/movement/memo.h"
#include "kernels/schedule/movement/movement.h"
#include "kernels/schedule/movement/region_writer.h"

namespace aicsim::kernels::movement {
namespace {

// Each tensor's address keeps a register, and the passes' time grows faster than a kernel.
constexpr size_t kMostMovesInALaunch = 32;

int64_t knob_or(const Tiling& tiling, const std::string& name, int64_t fallback) {
  const auto found = tiling.find(name);
  return found == tiling.end() ? fallback : found->second;
}

Setting setting_for(const Movement& movement, const configs::Chip& chip, const Tiling& tiling) {
  const configs::CoreKind& core = chip.vector_cores();
  const int64_t size = bytes_of(movement.dtype);
  const Unit unit{
      common_unit(movement.moves, movement.dtype, core.runs(transpose_opcode({4})) ? 4 : 2)};
  uint64_t pattern = movement.pad_bits & isa::element_mask(movement.dtype);
  for (int64_t bits = 8 * size; bits < 64; bits *= 2) pattern |= pattern << bits;
  const int64_t room = core.buffers[index_of(Space::UB)].bytes;
  return {.chip = &chip,
          .unit = unit,
          .can_transpose = core.runs(transpose_opcode(unit)),
          .element_units = ceil_div(size, unit.bytes),
          .pad_pattern = pattern,
          .buffers = knob_or(tiling, "buffers", 2),
          .most_units = ceil_div(knob_or(tiling, "tile", room) * size, unit.bytes),
          .most_bytes = room};
}

class KernelWriter {
 public:
  KernelWriter(const Setting& setting, std::string name, dsl::Where where)
      : setting_(setting), where_(std::move(where)), kernel_{.name = std::move(name)} {}

  CompiledLaunch compile(std::vector<RegionPlan> plans, const IrObserver& observer) {
    for (RegionPlan& plan : plans) {
      for (RegionPlan& part : plan.parts) declare_tensors(part.region);
      if (plan.parts.empty()) {
        declare_tensors(plan.region);
      } else {
        plan.region.from = plan.parts.front().region.from;
        plan.region.to = plan.parts.front().region.to;
      }
    }
    ir::Builder builder(kernel_);
    builder.set_source(where_);
    const int64_t cores = setting_.cores;
    const ir::Expr core = cores == 1 ? 0 : builder.call_for_value("core", "get_block_idx");
    // Tiles are dealt round the cores, and each region carries on where the last one stopped.
    int64_t dealt = 0;
    for (const RegionPlan& plan : plans) {
      const ir::Expr first = dealt == 0 ? core : core + is_less(core, dealt) * cores + -dealt;
      write_region(builder, plan, setting_, builder.let("first", first));
      dealt = (dealt + plan.tiles()) % cores;
    }
    // An observer is not to see a kernel that is then given up.
    if (observer) passes::check_fits(kernel_, *setting_.chip);
    return {.program = passes::lower(kernel_, *setting_.chip, observer),
            .blocks = static_cast<uint32_t>(cores),
            .arguments = arguments_};
  }

 private:
  // Replaces `tensor` by its buffer's name. The buffer reaches as far as any region does.
  void declare(std::string& tensor, DType dtype, int64_t last) {
    const auto index = static_cast<size_t>(std::find(arguments_.begin(), arguments_.end(), tensor) -
                                           arguments_.begin());
    if (index == arguments_.size()) {
      arguments_.push_back(tensor);
      ir::Builder(kernel_).buffer(tensor, Space::GM, dtype, 0);
    }
    ir::Buffer& buffer = kernel_.buffers[index];
    buffer.elements = std::max(buffer.elements, last + 1);
    tensor = buffer.name;
  }

  void declare_tensors(Region& region) {
    int64_t read = region.from_offset;
    int64_t written = region.to_offset;
    int64_t indexed = 0;
    for (const Axis& axis : region.axes) {
      read += (axis.extent - 1) * axis.from_stride;
      written += (axis.padded() - 1) * axis.to_stride;
      indexed += (axis.extent - 1) * axis.index_stride;
    }
    if (region.lookup) read += (region.lookup->entries - 1) * region.lookup->stride;
    if (!region.is_fill()) declare(region.from, dtype_of(setting_.unit), read);
    if (region.lookup) declare(region.lookup->indices, region.lookup->dtype, indexed);
    declare(region.to, dtype_of(setting_.unit), written);
  }

  const Setting& setting_;
  dsl::Where where_;
  ir::Kernel kernel_;
  std::vector<std::string> arguments_;
};

Compiled plan_and_compile(const Movement& movement, const configs::Chip& chip, const Tiling& tiling,
                          const IrObserver& observer, const dsl::Where& where) {
  Setting setting = setting_for(movement, chip, tiling);
  std::vector<std::vector<Region>> launches;
  for (const Move& move : movement.moves) {
    if (launches.empty() || launches.back().size() == kMostMovesInALaunch) launches.emplace_back();
    launches.back().push_back(to_region(move, movement.dtype, setting.unit.bytes));
  }
  setting.cores = knob_or(tiling, "cores", 1);
  for (size_t i = 0; i < launches.size() && !tiling.contains("cores"); ++i) {
    setting.cores = std::max(setting.cores, worthwhile_cores(launches[i], setting));
  }

  Compiled compiled;
  int64_t tile_units = 1;
  while (compiled.launches.size() < launches.size()) {
    const size_t index = compiled.launches.size();
    const std::vector<RegionPlan> plans = plan_regions(launches[index], setting);
    if (plans.empty()) {
      throw KeyError("tiling", fmt::format("no tile fits {}'s unified buffer (UB) with {} buffers",
                                           chip.name, setting.buffers));
    }
    // Even a plan that is given up counts, so that the same knobs lead the same way again.
    for (const RegionPlan& plan : plans) tile_units = std::max(tile_units, plan.tile_units());
    const std::string name =
        launches.size() == 1 ? movement.name : fmt::format("{}_{}", movement.name, index);
    try {
      compiled.launches.push_back(KernelWriter(setting, name, where).compile(plans, observer));
    } catch (const passes::BufferOverflow& overflow) {
      // The passes may want buffers of their own.
      setting.most_bytes = std::min(setting.most_bytes * overflow.available() / overflow.needed(),
                                    setting.most_bytes * 7 / 8);
    }
  }
  const int64_t tile = ceil_div(tile_units * setting.unit.bytes, bytes_of(movement.dtype));
  compiled.tiling = {{"cores", setting.cores},
                     {"buffers", setting.buffers},
                     {"tile", knob_or(tiling, "tile", tile)}};
  return compiled;
}

}  // namespace

std::vector<Knob> tiling_knobs(const configs::Chip& chip) {
  return {
      {"cores", "Cores to launch", 1, chip.vector_cores().count},
      {"buffers", "Copies of each tile that is loaded or stored; 1 is single buffering", 1, 4},
      {"tile", "The most elements in a tile", 1, std::numeric_limits<int32_t>::max()},
  };
}

Compiled build(const Movement& movement, const configs::Chip& chip, const Tiling& tiling,
               const IrObserver& observer, const dsl::Where& where) {
  const auto compile = [&] { return plan_and_compile(movement, chip, tiling, observer, where); };
  return tiling.empty() && !observer ? Memo::recall(movement, where, compile) : compile();
}

}  // namespace aicsim::kernels::movement
