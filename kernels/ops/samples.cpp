#include "kernels/ops/samples.h"

#include <fmt/format.h>

namespace aicsim::kernels::ops {

Algorithm sample_algorithm(
    const std::function<std::vector<SampleKnob>(const configs::Chip&)>& knobs,
    const std::function<Compiled(const OpCall&, const configs::Chip&, const Tiling&,
                                 const IrObserver&)>& write) {
  return {
      .name = "as_published",
      .description = "The sample's own order of instructions; it chooses no knob for you",
      .objection = [](const OpCall&, const configs::Chip& chip) -> std::optional<std::string> {
        if (!chip.is_coupled() && chip.has_cube()) return std::nullopt;
        return "the sample is for a chip with separate cube and vector cores";
      },
      .knobs =
          [=](const configs::Chip& chip) {
            std::vector<Knob> plain;
            for (const SampleKnob& one : knobs(chip)) plain.push_back(one.knob);
            return plain;
          },
      .compile =
          [=](const OpCall& call, const configs::Chip& chip, Tiling tiling,
              const IrObserver& observer) {
            for (const SampleKnob& one : knobs(chip)) tiling.emplace(one.knob.name, one.fallback);
            Compiled compiled = write(call, chip, tiling, observer);
            compiled.tiling = tiling;
            return compiled;
          },
  };
}

const Shape& matrix_shape(const OpCall& call, const std::string& input) {
  const Shape& shape = call.input(input).shape;
  if (shape.size() == 2) return shape;
  throw KeyError(fmt::format("inputs.{}.shape", input),
                 fmt::format("{} must have two axes, not {}", input, to_string(shape)));
}

void require_multiple(int64_t value, int64_t unit, const std::string& key,
                      const std::string& what) {
  if (value % unit == 0) return;
  throw KeyError(key, fmt::format("{} must be a multiple of {}, not {}", what, unit, value));
}

}  // namespace aicsim::kernels::ops
