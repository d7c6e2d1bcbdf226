#include "tests/kernels/sweep.h"

#include <gmock/gmock.h>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::testing {
namespace {

void check_one_case(const std::string& op, DType dtype, const configs::Chip& chip, bool is_tiled,
                    Dice& dice, const DrawCase& draw) {
  Checker checker = vector_checker(op);
  checker.set_chip(chip).set_dtype(dtype).set_seed(dice.bits() >> 1);
  const Checker::Tensors inputs = draw(checker, dice, dtype);
  if (dtype == DType::BFloat16 && chip.is_coupled()) {
    // What only moves bits needs no instruction for the type.
    const std::string refusal = checker.refusal(inputs);
    if (!refusal.empty()) {
      EXPECT_THAT(refusal, ::testing::ContainsRegex("bf16|bfloat16")) << op;
      return;
    }
  }
  if (is_tiled) checker.set_algorithm("auto").set_tiling(dice.tiling(chip));
  EXPECT_TRUE(checker.run(inputs)) << "on " << chip.name;
}

}  // namespace

void sweep(const std::string& op, const std::string& typed_input, uint64_t rounds,
           const DrawCase& draw) {
  static const std::vector<configs::Chip> kCoupled{configs::load_chip("ascend910a"),
                                                   configs::load_chip("ascend310p")};
  uint64_t seed = 0;
  for (const char letter : op) seed = seed * 131 + static_cast<uint8_t>(letter);
  Dice dice(seed);
  for (const DType dtype : find_operator(op)->find_input(typed_input)->dtypes) {
    const bool is_main = dtype == DType::Float16 || dtype == DType::Float32;
    const uint64_t first = dice.one_in(2) ? 0 : 1;
    for (uint64_t round = first; round < first + seeds_to_try(is_main ? rounds : 1); ++round) {
      check_one_case(op, dtype, default_chip(), round % 2 == 0, dice, draw);
      check_one_case(op, dtype, kCoupled[round % 2], dice.one_in(2), dice, draw);
    }
  }
}

}  // namespace aicsim::kernels::testing
