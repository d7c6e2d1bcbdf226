// What is computed, element by element, from a product's sums on their way out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/dsl/product.h"
#include "kernels/schedule/cube/tiled_product.h"
#include "kernels/schedule/dataflow.h"

namespace aicsim::kernels::schedule::cube {

// The part of it that the instruction which empties L0C does.
struct Drain {
  enum Negatives : uint8_t { Kept, Zeroed, Scaled };  // as FixPipe's `relu` numbers them

  DType from = DType::Float32;
  DType to = from;
  Negatives negatives = Kept;
  uint64_t slope = 0;             // the bits of a float32
  std::optional<uint64_t> scale;  // likewise, from int32 to float16

  std::string opcode(bool has_fixpipe) const;
};

struct Tail {
  Drain drain;
  // The rest, for the vector unit. The last two axes of its domain are the rows and the columns, or
  // the columns of one group; then the axis before them is the groups.
  Dataflow flow;
  ValueId drained = 0;  // the value that stands for what the drain gives

  // The tensor that takes what the drain gives, if that is all there is to do.
  std::optional<std::string> direct_store() const;
};

// `sums` is the placeholder that stands for the product in `outputs`. Nullopt unless they can be
// computed a tile of the product at a time.
std::optional<Tail> find_tail(const std::vector<Output>& outputs, const dsl::Tensor& sums,
                              const dsl::Product& product, const CubeFeatures& features);

}  // namespace aicsim::kernels::schedule::cube
