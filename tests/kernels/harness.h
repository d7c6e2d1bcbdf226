// Runs what the compiler made on the simulated chip.
#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include "configs/chip.h"
#include "kernels/compiled.h"
#include "kernels/tensor_desc.h"

namespace aicsim::kernels::testing {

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

// The same numbers from every standard library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % static_cast<uint64_t>(high - low + 1));
  }
  bool one_in(int64_t n) { return between(1, n) == 1; }
  template <typename T>
  T pick(const std::vector<T>& from) {
    return from[static_cast<size_t>(between(0, std::ssize(from) - 1))];
  }

  Array array(DType dtype, const Shape& shape, double low, double high);
  // Extents that favour 1, primes and the edges of blocks and repeats.
  Shape shape(int64_t rank, int64_t most_elements);
  // Leaves each knob to the compiler now and then.
  Tiling tiling();

 private:
  std::mt19937_64 engine_;
};

}  // namespace aicsim::kernels::testing
