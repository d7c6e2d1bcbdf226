#include "kernels/ops/dsl_algorithm.h"

#include "kernels/schedule/auto_schedule.h"

namespace aicsim::kernels::ops {

Algorithm dsl_algorithm(const std::string& kernel_name,
                        const std::function<Outputs(const OpCall&)>& compute) {
  return {.name = "auto_schedule",
          .description = "Tiles that the scheduler derives from the operator's DSL",
          .knobs = schedule::tiling_knobs,
          .compile = [=](const OpCall& call, const configs::Chip& chip, const Tiling& tiling,
                         const IrObserver& observer) {
            return schedule::build(schedule::auto_schedule(compute(call)), kernel_name, chip,
                                   tiling, observer);
          }};
}

dsl::Tensor input_of(const OpCall& call, const std::string& name, const dsl::Where& where) {
  return dsl::placeholder(call.input(name).shape, call.input(name).dtype, name, where);
}

}  // namespace aicsim::kernels::ops
