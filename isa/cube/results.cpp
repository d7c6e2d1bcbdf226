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

// The parameters of 16 columns, unpacked so that the compiler can work on a row at once.
class ColumnScales {
 public:
  ColumnScales(const ResultConversion& conversion, uint64_t column) : conversion_(conversion) {
    const bool is_scaled = conversion.is_scaled();
    for (uint64_t i = 0; i < kSumsPerRow; ++i) {
      const QuantisationWord word{parameter_of<uint64_t>(conversion.word, column + i)};
      scale_[i] = std::bit_cast<int32_t>(is_scaled ? word.scale() : 1);
      slope_[i] = conversion.negatives == Negatives::Sloped
                      ? parameter_of<int32_t>(conversion.slope, column + i)
                      : scale_[i];
      shift_[i] = word.shift();
      shifts_ = shifts_ || shift_[i] != 0;
      offset_[i] = word.offset();
      least_[i] = word.least();
    }
  }

  void convert(const std::byte* from, std::byte* to) const {
    auto sums = read_as<Lanes>(from);
    if (conversion_.from == DType::Int32) {
      for (uint64_t i = 0; shifts_ && i < kSumsPerRow; ++i) {
        if (shift_[i] != 0) sums[i] = std::clamp(sums[i] >> shift_[i], INT16_MIN, INT16_MAX);
      }
      for (int32_t& sum : sums) sum = std::bit_cast<int32_t>(static_cast<float>(sum));
    }
    const int32_t zeroes = conversion_.negatives == Negatives::Zeroed ? -1 : 0;
    std::array<float, kSumsPerRow> values;
    for (uint64_t i = 0; i < kSumsPerRow; ++i) {
      const int32_t negative = (sums[i] & INT32_MAX) > 0x7F800000 ? 0 : sums[i] >> 31;  // not NaN
      const int32_t factor = (slope_[i] & negative) | (scale_[i] & ~negative);
      values[i] =
          std::bit_cast<float>(sums[i] & ~(negative & zeroes)) * std::bit_cast<float>(factor);
    }
    if (conversion_.to != DType::Int8) {
      return narrow_sums({reinterpret_cast<const std::byte*>(values.data()), 0, to, 0, 1},
                         conversion_.to, false, conversion_.ctrl);
    }
    std::array<uint8_t, kSumsPerRow> bytes;
    for (uint64_t i = 0; i < kSumsPerRow; ++i)
      bytes[i] = quantised_byte(values[i], offset_[i], least_[i]);
    write_as(to, bytes);
  }

 private:
  using Lanes = std::array<int32_t, kSumsPerRow>;  // floats as their bits

  const ResultConversion& conversion_;
  Lanes scale_;
  Lanes slope_;
  Lanes shift_;
  Lanes offset_;
  Lanes least_;
  bool shifts_ = false;
};

void scale_rows(const ResultConversion& conversion, const SumRows& rows, uint64_t column,
                uint64_t column_step) {
  const bool has_table = conversion.word.table != nullptr || conversion.slope.table != nullptr;
  const uint64_t alike = has_table && column_step != 0 ? 1 : rows.count;
  for (uint64_t first = 0; first < rows.count; first += alike) {
    const ColumnScales scales(conversion, column + first * column_step);
    for (uint64_t row = first; row < first + alike; ++row)
      scales.convert(rows.from + row * rows.from_stride, rows.to + row * rows.to_stride);
  }
}

}  // namespace

void narrow_sums_plain(const SumRows& rows, DType to, bool rectify, uint64_t ctrl) {
  if (to == DType::Float16) return narrow_rows_to<F16>(rows, rectify, ctrl);
  if (to == DType::BFloat16) return narrow_rows_to<BF16>(rows, rectify, ctrl);
  narrow_rows_to<F32>(rows, rectify, ctrl);
}

void convert_sums(const ResultConversion& conversion, const SumRows& rows, uint64_t column,
                  uint64_t column_step) {
  if (conversion.is_scaled() || conversion.negatives == Negatives::Sloped) {
    return scale_rows(conversion, rows, column, column_step);
  }
  const bool rectifies = conversion.negatives == Negatives::Zeroed;
  const bool copies = conversion.from == conversion.to && !rectifies;
  if (conversion.from == DType::Float32 && !copies) {
    return narrow_sums(rows, conversion.to, rectifies, conversion.ctrl);
  }
  for (uint64_t row = 0; row < rows.count; ++row) {
    const std::byte* from = rows.from + row * rows.from_stride;
    std::byte* to = rows.to + row * rows.to_stride;
    if (copies) {
      std::memcpy(to, from, kSumRowBytes);
    } else {
      for (uint64_t at = 0; at < kSumRowBytes; at += 4)
        write_as(to + at, std::max(read_as<int32_t>(from + at), 0));
    }
  }
}

}  // namespace aicsim::isa
