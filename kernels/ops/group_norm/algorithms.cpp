#include "kernels/ops/group_norm/algorithms.h"

#include <array>

#include "kernels/ops/normalisation.h"
#include "kernels/schedule/auto_schedule.h"
#include "kernels/schedule/plan_search.h"

namespace aicsim::kernels::ops {
namespace {

constexpr std::array<const char*, 3> kGroupWorkspaces{"pivots", "residues", "rstds"};

// [N, groups, a group's channels, a channel's elements]
Shape grouped_shape(const OpCall& call) {
  const TensorDesc& x = call.input("x");
  const int64_t groups = call.attr<int64_t>("num_groups");
  return {x.shape[0], groups, x.shape[1] / groups, x.elements() / (x.shape[0] * x.shape[1])};
}

Shape shape_of_groups(const OpCall& call) {
  return reduced_shape(grouped_shape(call), {2, 3}, true);
}

dsl::Tensor grouped_x(const OpCall& call) {
  return dsl::placeholder(grouped_shape(call), call.input("x").dtype, "x");
}

dsl::Tensor rstd_of(const OpCall& call, const Moments& moments) {
  return vrsqrt(vadds(moments.variance, call.attr<double>("eps")));
}

Outputs group_statistics(const OpCall& call, const Moments& moments) {
  const DType dtype = call.input("gamma").dtype;
  return {{"mean", cast_to(moments.mean, dtype)}, {"variance", cast_to(moments.variance, dtype)}};
}

schedule::Output normalised_groups(const OpCall& call, const dsl::Tensor& centred,
                                   const std::optional<dsl::Tensor>& residue,
                                   const dsl::Tensor& rstd) {
  const auto of_channels = [&, shape = grouped_shape(call)](const std::string& name) {
    return cast_to(dsl::placeholder({shape[1], shape[2], 1}, call.input(name).dtype, name),
                   DType::Float32);
  };
  const dsl::Tensor gain = vmul(of_channels("gamma"), rstd);
  const dsl::Tensor beta = of_channels("beta");
  const dsl::Tensor shift = residue ? vsub(beta, vmul(*residue, gain)) : beta;
  return {"y", cast_to(vadd(vmul(centred, gain), shift), call.input("x").dtype)};
}

Outputs groups_in_one_launch(const OpCall& call) {
  const Moments moments = moments_of(grouped_x(call), {2, 3});
  Outputs outputs = group_statistics(call, moments);
  outputs.push_back(
      normalised_groups(call, moments.centred, moments.residue, rstd_of(call, moments)));
  return outputs;
}

std::vector<Outputs> groups_in_two_launches(const OpCall& call) {
  const Moments moments = moments_of(grouped_x(call), {2, 3});
  Outputs statistics = group_statistics(call, moments);
  const auto carried = [&](const char* workspace, const dsl::Tensor& value) {
    statistics.push_back({workspace, value});
    return dsl::placeholder(value.shape(), value.dtype(), workspace);
  };
  const auto& [pivots, residues, rstds] = kGroupWorkspaces;
  const dsl::Tensor centred =
      vsub(cast_to(grouped_x(call), DType::Float32), carried(pivots, moments.pivot));
  const auto residue =
      moments.residue ? std::optional(carried(residues, *moments.residue)) : std::nullopt;
  const dsl::Tensor rstd = carried(rstds, rstd_of(call, moments));
  return {statistics, {normalised_groups(call, centred, residue, rstd)}};
}

double estimated_cycles(const std::vector<Outputs>& launches, const configs::Chip& chip) {
  double cycles = 0;
  for (const Outputs& outputs : launches) {
    for (const schedule::Dataflow& flow : schedule::auto_schedule(outputs).kernels) {
      cycles += best_that_fits(rank_plans(flow, chip, {}), chip, {}).estimate.cycles;
    }
  }
  return cycles;
}

}  // namespace

std::vector<Algorithm> group_norm_algorithms() {
  Algorithm one = dsl_algorithm("GroupNorm", groups_in_one_launch);
  one.name = "one_launch";
  one.description = "The cores that reduce a group go on to normalise it";
  one.is_preferred = [](const OpCall& call, const configs::Chip& chip) {
    // The vector unit bounds these, and the estimates miss the bank conflicts of a crowded buffer.
    constexpr int64_t kElementsThatHideALaunch = 1 << 24;
    const TensorDesc& x = call.input("x");
    if (bytes_of(x.dtype) == 2 && x.elements() >= kElementsThatHideALaunch) return false;
    return estimated_cycles({groups_in_one_launch(call)}, chip) <=
           estimated_cycles(groups_in_two_launches(call), chip);
  };

  Algorithm two = dsl_algorithm_in_steps("GroupNorm", groups_in_two_launches);
  two.name = "two_launches";
  two.description =
      "The statistics, which the knobs steer, and then y with all cores sharing alike";
  two.compile = [steps = two.compile](const OpCall& call, const configs::Chip& chip,
                                      const Tiling& tiling, const IrObserver& observer) {
    Compiled compiled = steps(call, chip, tiling, observer);
    for (const char* name : kGroupWorkspaces) {
      compiled.workspaces.push_back(
          {name, TensorDesc{DType::Float32, shape_of_groups(call)}.bytes()});
    }
    return compiled;
  };
  return {one, two};
}

}  // namespace aicsim::kernels::ops
