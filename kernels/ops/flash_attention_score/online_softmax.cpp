// The algorithm's knobs, and the tiles that it picks.
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "kernels/ops/flash_attention_score/stages.h"
#include "kernels/passes/passes.h"

namespace aicsim::kernels::ops::attention {
namespace {

constexpr int64_t kLargestTile = 512;

int64_t most_blocks(const configs::Chip& chip) {
  return chip.is_coupled() ? chip.cube_cores().count : chip.mixed_groups();
}

std::vector<Knob> attention_knobs(const configs::Chip& chip) {
  return {
      {"cores", "Cube cores to launch, each with its vector cores", 1,
       std::max<int64_t>(most_blocks(chip), 1)},
      {"buffers", "Steps in flight between the cube and the vector unit; 1 overlaps nothing", 1,
       chip.is_coupled() ? 2 : 4},
      {"tile_queries", "The most queries in a tile", kFractalRows, kLargestTile},
      {"tile_keys", "The most keys in a tile", kFractalRows, kLargestTile},
      {"tile_head", "The most of a head's elements in a tile", kFractalRows, kLargestTile},
      {"refined_queries",
       "How many of the first queries get a second pass for their weights' rounding", 0,
       std::numeric_limits<int32_t>::max()},
  };
}

std::optional<std::string> objection_to(const OpCall& call, const configs::Chip& chip) {
  if (!chip.has_cube()) return fmt::format("{} has no cube", chip.name);
  const DType dtype = call.input("query").dtype;
  if (chip.cube_cores().cube.macs_per_cycle(dtype) == 0) {
    return fmt::format("the cube of {} cannot multiply {}", chip.name, name_of(dtype));
  }
  if (most_blocks(chip) == 0)
    return fmt::format("{} has too few vector cores to give a cube core its group", chip.name);
  return std::nullopt;
}

// As few tiles as `most` allows, and then as small as that many can be.
Cut cut_evenly(int64_t whole, int64_t most, int64_t multiple = kFractalRows) {
  const int64_t largest = std::max(most / multiple, int64_t{1}) * multiple;
  return {whole, round_up(ceil_div(whole, ceil_div(whole, largest)), multiple)};
}

// Rounding the weights errs in proportion to a row's size, and under a triangular mask the rows
// that see few keys are many times the size of the rest.
int64_t queries_with_few_keys(const Problem& problem) {
  constexpr int64_t kShortRow = 128;  // up to here, all rows are alike enough
  constexpr int64_t kFewIsOneIn = 16;
  if (!problem.causal_shift && (!problem.mask || problem.mask->length == 1)) return 0;
  const int64_t queries = problem.query.length;
  const int64_t shift =
      problem.causal_shift.value_or(std::max<int64_t>(problem.key.length - queries, 0));
  const int64_t longest = std::min(problem.key.length, queries + shift);
  return longest <= kShortRow ? 0 : std::max<int64_t>(longest / kFewIsOneIn - shift, 0);
}

struct Candidate {
  Plan plan;
  double cycles = 0;
};

// Only ranks the tilings: the vector unit's passes over a step's tiles, and its waits between them.
double estimate_cycles(const Plan& plan, const configs::Chip& chip) {
  constexpr int64_t kPassesOverScores = 9;
  constexpr int64_t kPassesOverProduct = 3;
  constexpr int64_t kDependentInstructions = 30;
  const configs::CoreKind& cube = chip.cube_cores();
  const int64_t columns = kPassesOverScores * plan.keys.tile + kPassesOverProduct * plan.width.tile;
  const int64_t vector =
      plan.rows_each() * columns * bytes_of(DType::Float32) / kRepeatBytes +
      kDependentInstructions * static_cast<int64_t>(chip.vector_cores().vector_latency);
  const int64_t depth = plan.depth.tiles() * plan.depth.tile;
  const int64_t loaded = plan.keys.tile * (depth + plan.width.tile) +
                         (plan.depth.tiles() > 1 ? plan.queries.tile * depth : 0);
  const double loads =
      static_cast<double>(loaded * bytes_of(plan.dtype)) / cube.bandwidth(Space::L1, Space::L0B);
  auto steps = static_cast<double>(plan.keys.tiles());
  if (plan.causal_shift)
    steps = (steps + std::max(1.0, static_cast<double>(plan.queries.tile) /
                                       static_cast<double>(plan.keys.tile))) /
            2;
  const auto rounds = static_cast<double>(ceil_div(plan.items(), plan.blocks));
  return (rounds * (steps + 1) + static_cast<double>(plan.lag)) *
         (static_cast<double>(vector) + loads / 2);
}

// Whether the operands that sit side by side in the cube's buffers fit there.
bool fits_cube(const Plan& plan, const configs::CoreKind& core) {
  const int64_t size = bytes_of(plan.dtype);
  return plan.queries.tile * (plan.depth.tile + plan.keys.tile) * size <=
             core.bytes_of(Space::L0A) &&
         plan.keys.tile * (plan.depth.tile + plan.width.tile) * size <= core.bytes_of(Space::L0B) &&
         plan.queries.tile * (plan.keys.tile + plan.width.tile) * bytes_of(DType::Float32) <=
             core.bytes_of(Space::L0C);
}

// The best first. The last is the smallest, whether or not it can fit.
std::vector<Plan> rank_plans(const Problem& problem, const configs::Chip& chip,
                             const Tiling& fixed) {
  const auto choices = [&](const char* knob, const std::vector<int64_t>& otherwise) {
    return fixed.contains(knob) ? std::vector{fixed.at(knob)} : otherwise;
  };
  const std::vector<int64_t> sizes{512, 256, 192, 128, 96, 64, 32, 16};
  Plan plan{problem};
  plan.sharers = chip.is_coupled() ? 1 : chip.vector_cores().cross_core.group_size;
  plan.lag = choices("buffers", {chip.is_coupled() ? 2 : 3}).front() - 1;
  // A vector core reduces eight rows at a time.
  const int64_t row_multiple = std::lcm(kFractalRows, plan.sharers * kBlocksPerRepeat);
  const int64_t refined =
      problem.dtype == DType::Float32
          ? 0
          : choices("refined_queries", {queries_with_few_keys(problem)}).front();
  std::vector<Candidate> candidates;
  for (const int64_t queries : choices("tile_queries", sizes)) {
    for (const int64_t keys : choices("tile_keys", sizes)) {
      for (const int64_t head : choices("tile_head", sizes)) {
        plan.queries = cut_evenly(problem.query.length, queries, row_multiple);
        plan.keys = cut_evenly(problem.key.length, keys);
        plan.depth = cut_evenly(problem.query.size, head);
        plan.width = cut_evenly(problem.value.size, head);
        plan.refined_tiles = std::min(ceil_div(refined, plan.queries.tile), plan.queries.tiles());
        plan.blocks = std::min(choices("cores", {most_blocks(chip)}).front(), plan.items());
        const auto is_same = [&](const Candidate& other) {
          return other.plan.queries == plan.queries && other.plan.keys == plan.keys &&
                 other.plan.depth == plan.depth && other.plan.width == plan.width;
        };
        if (fits_cube(plan, chip.cube_cores()) &&
            std::none_of(candidates.begin(), candidates.end(), is_same)) {
          candidates.push_back({plan, estimate_cycles(plan, chip)});
        }
      }
    }
  }
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Candidate& a, const Candidate& b) { return a.cycles < b.cycles; });
  std::vector<Plan> ranked;
  ranked.reserve(candidates.size() + 1);
  for (const Candidate& candidate : candidates) ranked.push_back(candidate.plan);
  ranked.push_back(plan);
  return ranked;
}

Compiled compile_attention(const OpCall& call, const configs::Chip& chip, const Tiling& fixed,
                           const IrObserver& observer) {
  std::string overflow;
  for (const Plan& plan : rank_plans(problem_of(call), chip, fixed)) {
    tik::Kernel kernel("FlashAttentionScore", chip);
    write_kernel(kernel, plan);
    try {
      kernel.check_fits();
    } catch (const passes::BufferOverflow& error) {
      overflow = error.what();
      continue;
    }
    Compiled compiled = kernel.compile(observer);
    compiled.tiling = {
        {"cores", plan.blocks},
        {"buffers", plan.lag + 1},
        {"tile_queries", plan.queries.tile},
        {"tile_keys", plan.keys.tile},
        {"tile_head", std::max(plan.depth.tile, plan.width.tile)},
        {"refined_queries", std::min(plan.refined_tiles * plan.queries.tile, plan.queries.whole)}};
    return compiled;
  }
  std::string key = "chip";
  for (const char* knob : {"tile_head", "tile_keys", "tile_queries"}) {
    if (fixed.contains(knob)) key = fmt::format("tiling.{}", knob);
  }
  throw KeyError(key, "with the smallest tiles that the knobs allow, " + overflow);
}

}  // namespace

Algorithm online_softmax_algorithm() {
  return {
      .name = "online_softmax",
      .description = "One pass over the keys, the cube and the vector unit working side by side",
      .objection = objection_to,
      .knobs = attention_knobs,
      .compile = compile_attention};
}

}  // namespace aicsim::kernels::ops::attention
