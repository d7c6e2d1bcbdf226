// What happens to the cube's sums on their way out of L0C.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/dtype.h"
#include "isa/machine.h"

namespace aicsim::isa {

// A row of a fractal in L0C.
inline constexpr uint64_t kSumsPerRow = kFractalRows;
inline constexpr uint64_t kSumRowBytes = kSumsPerRow * 4;

// Such rows, and where their results go.
struct SumRows {
  const std::byte* from;
  uint64_t from_stride;
  std::byte* to;
  uint64_t to_stride;
  uint64_t count;
};

// A parameter that is the same for all columns, or in a table with an entry for each.
struct ColumnParameter {
  uint64_t shared = 0;
  const std::byte* table = nullptr;
};

struct ResultConversion {
  enum class Negatives : uint8_t { Kept, Zeroed, Sloped };

  DType from;
  DType to;
  uint64_t ctrl;
  Negatives negatives;
  ColumnParameter slope;  // f32
  ColumnParameter word;   // of quantisation

  bool is_scaled() const { return to == DType::Int8 || (from == DType::Int32 && to != from); }
};

// Row r holds the 16 columns from `column` + r x `column_step`.
void convert_sums(const ResultConversion& conversion, const SumRows& rows, uint64_t column = 0,
                  uint64_t column_step = 0);

// The common last step, from f32 to f32, f16 or bf16. SIMD versions give the same bits.
using NarrowFunction = void (*)(const SumRows& rows, DType to, bool rectify, uint64_t ctrl);
void narrow_sums_plain(const SumRows& rows, DType to, bool rectify, uint64_t ctrl);

}  // namespace aicsim::isa
