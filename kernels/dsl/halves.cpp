#include "kernels/dsl/halves.h"

#include <limits>

namespace aicsim::kernels::dsl {

std::array<Tensor, 2> halves_of(int64_t rows, int64_t columns, DType dtype, const std::string& name,
                                const Where& where) {
  const auto half = [&](int side) {
    if (columns > 1) {
      Node node = placeholder({rows, columns}, dtype, name, where).node();
      node.literal = side;
      return Tensor(std::move(node));
    }
    // A transfer cannot take every other element, so a reduction picks them.
    const Tensor pairs = placeholder({rows, 2}, dtype, name, where);
    const Tensor sides = cast_to(iota(pairs.shape(), 1, where), DType::Float32, where);
    const Tensor picked =
        vcmpsel(sides, static_cast<double>(side), "eq", cast_to(pairs, DType::Float32, where),
                -std::numeric_limits<double>::infinity(), where);
    return cast_to(reduce_max(picked, {1}, true, where), dtype, where);
  };
  return {half(0), half(1)};
}

}  // namespace aicsim::kernels::dsl
