// Tensors made from a seed. Only integer and correctly rounded arithmetic is used, so every host
// makes the same bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <variant>

#include "isa/dtype.h"

namespace aicsim::host {

// Equal bounds give a constant. Reals are for the float types, and integers for the others.
struct UniformReals {
  double low = -1;
  double high = 1;
};
struct UniformIntegers {
  int64_t low = -1;
  int64_t high = 1;  // inclusive
};
// An integer type takes the nearest value that it has.
struct Normal {
  double mean = 0;
  double deviation = 1;
};
using Fill = std::variant<UniformReals, UniformIntegers, Normal>;

// The least and greatest values of an integer or boolean type that an int64_t can hold.
std::pair<int64_t, int64_t> integer_range(DType dtype);

// The values that the type has from `low` to `high`.
Fill uniform_fill(DType dtype, double low, double high);

// Each name has a stream of its own, so one tensor's values do not depend on another's.
void fill_tensor(const Fill& fill, uint64_t seed, std::string_view name, DType dtype,
                 std::span<std::byte> bytes);

}  // namespace aicsim::host
