// Runs what the compiler made on the simulated chip.
#pragma once

#include <limits>
#include <map>
#include <string>
#include <vector>

#include "configs/chip.h"
#include "host/checker/checker.h"
#include "host/checker/shapes.h"
#include "kernels/compiled.h"
#include "kernels/tensor_desc.h"

namespace aicsim::kernels::testing {

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInf = std::numeric_limits<double>::infinity();

struct Array {
  DType dtype = DType::Float32;
  Shape shape;
  std::vector<double> values;
};
using Arrays = std::map<std::string, Array>;

const configs::Chip& default_chip();

// Fills in the values of `outputs`, and returns the cycles. Any finding fails the test, and so does
// any pair of accesses that the program leaves unordered.
Cycle execute(const Compiled& compiled, const Arrays& inputs, Arrays& outputs,
              const configs::Chip& chip = default_chip());

double round_to(DType dtype, double value);

class Dice : public AwkwardShapes {
 public:
  using AwkwardShapes::AwkwardShapes;

  Array array(DType dtype, const Shape& shape, double low, double high);
  // Leaves each knob to the compiler now and then.
  Tiling tiling(const configs::Chip& chip = default_chip());
  Tiling window_tiling(const configs::Chip& chip);
  // One that the chip has.
  DType float_type(const configs::Chip& chip);
};

// `usual`, or fewer under the sanitizers, unless AICSIM_SEEDS asks for a longer search by hand.
uint64_t seeds_to_try(uint64_t usual);

// For operators that use only the vector unit: it also fails on accesses that nothing orders.
Checker vector_checker(const std::string& op);

}  // namespace aicsim::kernels::testing
