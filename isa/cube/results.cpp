#include "isa/cube/results.h"

#include <array>

#include "isa/numerics/lane_types.h"
#include "isa/numerics/quantisation.h"
#include "isa/simd/kernels.h"
#include "isa/table/semantics.h"

namespace aicsim::isa {
namespace {

using Negatives = ResultConversion::Negatives;

template <class T>
void narrow_rows_to(const SumRows& rows, bool rectify, uint64_t ctrl) {
  for (uint64_t row = 0; row < rows.count; ++row) {
    for (uint64_t i = 0; i < kSumsPerRow; ++i) {
      const auto sum = read_as<float>(rows.from + row * rows.from_stride + 4 * i);
      write_as(rows.to + row * rows.to_stride + i * sizeof(typename T::Bits),
               T::store(rectify ? relu(sum) : sum, ctrl));
    }
  }
}

void narrow_sums(const SumRows& rows, DType to, bool rectify, uint64_t ctrl) {
  static const NarrowFunction kBest = [] {
    const std::vector<simd::Target> targets = simd::supported_targets();
    return targets.empty() ? narrow_sums_plain : targets.front().narrow_sums;
  }();
  kBest(rows, to, rectify, ctrl);
}

template <class T>
T parameter_of(const ColumnParameter& parameter, uint64_t column) {
  if (parameter.table == nullptr) return static_cast<T>(parameter.shared);
  return read_as<T>(parameter.table + column * sizeof(T));
}

void scale_row(const ResultConversion& conversion, const std::byte* from, std::byte* to,
               uint64_t column) {
  const bool is_scaled = conversion.is_scaled();
  std::array<float, kSumsPerRow> values;
  for (uint64_t i = 0; i < kSumsPerRow; ++i) {
    const QuantisationWord word{parameter_of<uint64_t>(conversion.word, column + i)};
    const float sum = conversion.from == DType::Int32
                          ? static_cast<float>(word.shifted(read_as<int32_t>(from + 4 * i)))
                          : read_as<float>(from + 4 * i);
    if (sum < 0 && conversion.negatives != Negatives::Kept) {
      values[i] = conversion.negatives == Negatives::Zeroed
                      ? 0
                      : sum * F32::load(parameter_of<uint32_t>(conversion.slope, column + i));
    } else {
      values[i] = is_scaled ? sum * word.scale() : sum;
    }
    if (conversion.to == DType::Int8) write_as(to + i, word.to_byte(values[i]));
  }
  if (conversion.to == DType::Int8) return;
  narrow_sums({reinterpret_cast<const std::byte*>(values.data()), 0, to, 0, 1}, conversion.to,
              false, conversion.ctrl);
}

}  // namespace

void narrow_sums_plain(const SumRows& rows, DType to, bool rectify, uint64_t ctrl) {
  if (to == DType::Float16) return narrow_rows_to<F16>(rows, rectify, ctrl);
  if (to == DType::BFloat16) return narrow_rows_to<BF16>(rows, rectify, ctrl);
  narrow_rows_to<F32>(rows, rectify, ctrl);
}

void convert_sums(const ResultConversion& conversion, const SumRows& rows, uint64_t column,
                  uint64_t column_step) {
  const bool rectifies = conversion.negatives == Negatives::Zeroed;
  const bool copies = conversion.from == conversion.to && conversion.negatives == Negatives::Kept;
  const bool multiplies = conversion.is_scaled() || conversion.negatives == Negatives::Sloped;
  if (conversion.from == DType::Float32 && !copies && !multiplies) {
    return narrow_sums(rows, conversion.to, rectifies, conversion.ctrl);
  }
  for (uint64_t row = 0; row < rows.count; ++row) {
    const std::byte* from = rows.from + row * rows.from_stride;
    std::byte* to = rows.to + row * rows.to_stride;
    if (copies) {
      std::memcpy(to, from, kSumRowBytes);
    } else if (multiplies) {
      scale_row(conversion, from, to, column + row * column_step);
    } else {
      for (uint64_t at = 0; at < kSumRowBytes; at += 4)
        write_as(to + at, std::max(read_as<int32_t>(from + at), 0));
    }
  }
}

}  // namespace aicsim::isa
