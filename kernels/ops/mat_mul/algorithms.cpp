#include <algorithm>

#include "kernels/dsl/cube.h"
#include "kernels/ops/cube_types.h"
#include "kernels/ops/dsl_algorithm.h"
#include "kernels/ops/mat_mul/mat_mul.h"
#include "kernels/schedule/auto_schedule.h"
#include "kernels/schedule/cube/cube_schedule.h"
#include "kernels/schedule/cube/requirements.h"
#include "kernels/schedule/movement/movement.h"

namespace aicsim::kernels::ops::mat_mul {
namespace {

Format format_of(const Matrices& x) { return x.c0 != 0 ? Format::FractalNZ : Format::ND; }

// Swaps the axes of matrices whose `k` rows lie along K, into ND.
movement::Move transposition(const std::string& from, const Matrices& x, int64_t k) {
  const int64_t c0 = x.c0 != 0 ? x.c0 : x.columns;
  return {from,
          from + "_transposed",
          {{element_count(x.batch), x.rows * x.columns, x.columns * k},
           {x.columns / c0, x.rows * c0, c0 * k},
           {k, c0, 1},
           {c0, 1, k}}};
}

struct Computation {
  Outputs outputs;
  // For operands that the chip cannot transpose on their way to the cube.
  std::vector<movement::Move> transpositions;
  std::vector<Workspace> workspaces;
};

Computation compute(const OpCall& call, const configs::Chip& chip) {
  require_cube_dtype(call, "x1", chip);
  const DType dtype = call.input("x1").dtype;
  Geometry sizes = geometry_of(call);
  Computation computation;
  const auto operand = [&](const std::string& name, Matrices& x, bool has_rows_along_k) {
    if (!has_rows_along_k || schedule::cube::can_transpose(chip, dtype))
      return input_of(call, name);
    const std::string to =
        computation.transpositions.emplace_back(transposition(name, x, sizes.k)).to;
    Shape shape = x.batch;
    shape.insert(shape.end(), {x.columns, sizes.k});
    computation.workspaces.push_back({to, TensorDesc{dtype, shape}.bytes()});
    x = {x.batch, x.columns, sizes.k, 0, !x.is_transposed};
    return dsl::placeholder(shape, dtype, to);
  };
  const dsl::Tensor x1 = operand("x1", sizes.x1, sizes.x1.is_transposed);
  const dsl::Tensor x2 = operand("x2", sizes.x2, !sizes.x2.is_transposed);
  dsl::MatmulOptions options{sizes.x1.is_transposed, sizes.x2.is_transposed, format_of(sizes.x1),
                             format_of(sizes.x2), format_of(sizes.y)};
  if (call.inputs.contains("bias")) options.bias = input_of(call, "bias");
  computation.outputs = {{"y", matmul(x1, x2, options)}};
  return computation;
}

Compiled compile_product(const std::string& name, const OpCall& call, const configs::Chip& chip,
                         const Tiling& tiling, const IrObserver& observer) {
  const Computation computation = compute(call, chip);
  Compiled compiled;
  if (!computation.transpositions.empty()) {
    compiled = movement::build({name + "_in", call.input("x1").dtype, computation.transpositions},
                               chip, {}, observer);
    compiled.workspaces = computation.workspaces;
  }
  const Compiled product =
      schedule::build(schedule::auto_schedule(computation.outputs), name, chip, tiling, observer);
  schedule::cube::append_launches(compiled, product);
  compiled.tiling = product.tiling;
  return compiled;
}

int64_t best_split(const OpCall& call, const configs::Chip& chip, const Tiling& tiling) {
  return schedule::cube::preview_tiling(compute(call, chip).outputs, chip, tiling).at("split_k");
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
                          const configs::Chip& chip) { return best_split(call, chip, {}) == 1; }},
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
