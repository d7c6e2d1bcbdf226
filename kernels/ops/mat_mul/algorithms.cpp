#include <algorithm>

#include "kernels/dsl/cube.h"
#include "kernels/ops/cube_types.h"
#include "kernels/ops/dsl_algorithm.h"
#include "kernels/ops/mat_mul/mat_mul.h"
#include "kernels/schedule/auto_schedule.h"
#include "kernels/schedule/cube/cube_schedule.h"

namespace aicsim::kernels::ops::mat_mul {
namespace {

Format format_of(const Matrices& x) { return x.c0 != 0 ? Format::FractalNZ : Format::ND; }

Outputs compute(const OpCall& call, const configs::Chip& chip) {
  require_cube_dtype(call, "x1", chip);
  const Geometry sizes = geometry_of(call);
  dsl::MatmulOptions options{sizes.x1.is_transposed, sizes.x2.is_transposed, format_of(sizes.x1),
                             format_of(sizes.x2), format_of(sizes.y)};
  if (call.inputs.contains("bias")) options.bias = input_of(call, "bias");
  return {{"y", matmul(input_of(call, "x1"), input_of(call, "x2"), options)}};
}

Compiled compile_product(const std::string& name, const OpCall& call, const configs::Chip& chip,
                         const Tiling& tiling, const IrObserver& observer) {
  return schedule::build(schedule::auto_schedule(compute(call, chip)), name, chip, tiling,
                         observer);
}

int64_t best_split(const OpCall& call, const configs::Chip& chip, const Tiling& tiling) {
  return schedule::cube::preview_tiling(compute(call, chip), chip, tiling).at("split_k");
}

std::optional<std::string> too_shallow(const OpCall& call, const configs::Chip&) {
  constexpr int64_t kDeepestFractal = 32;
  if (geometry_of(call).k > kDeepestFractal) return std::nullopt;
  return "K must be more than 32";
}

std::vector<Knob> knobs_but_split(const configs::Chip& chip) {
  std::vector<Knob> knobs = schedule::cube::tiling_knobs(chip);
  std::erase_if(knobs, [](const Knob& knob) { return knob.name == "split_k"; });
  return knobs;
}

}  // namespace

std::vector<Algorithm> algorithms(const std::string& kernel_name) {
  return {
      {.name = "plain",
       .description = "Each tile of y is summed over all of K by one core",
       .knobs = knobs_but_split,
       .compile =
           [=](const OpCall& call, const configs::Chip& chip, Tiling tiling,
               const IrObserver& observer) {
             tiling["split_k"] = 1;
             Compiled compiled = compile_product(kernel_name, call, chip, tiling, observer);
             compiled.tiling.erase("split_k");
             return compiled;
           },
       .is_preferred = [](const OpCall& call,
                          const configs::Chip& chip) { return best_split(call, chip, {}) == 1; },
       .expression = compute},
      {.name = "split_k",
       .description = "Cores sum parts of K into a workspace, and a second launch adds them up",
       .objection = too_shallow,
       .knobs = schedule::cube::tiling_knobs,
       .compile =
           [=](const OpCall& call, const configs::Chip& chip, Tiling tiling,
               const IrObserver& observer) {
             if (best_split(call, chip, tiling) == 1) tiling.try_emplace("split_k", 2);
             return compile_product(kernel_name, call, chip, tiling, observer);
           }},
  };
}

}  // namespace aicsim::kernels::ops::mat_mul
