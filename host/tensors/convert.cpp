#include "host/tensors/convert.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "host/tensors/loops.h"
#include "isa/element.h"

namespace aicsim::host {
namespace {

static_assert(std::endian::native == std::endian::little, "device memory is little-endian");

template <typename Packed, typename Wide, typename Convert>
void unpack(const std::byte* from, std::span<Wide> to, Convert convert) {
  for (size_t i = 0; i < to.size(); ++i) {
    Packed element;
    std::memcpy(&element, from + i * sizeof element, sizeof element);
    to[i] = convert(element);
  }
}

template <typename Packed, typename Wide>
void unpack(const std::byte* from, std::span<Wide> to) {
  unpack<Packed>(from, to, [](Packed element) { return static_cast<Wide>(element); });
}

template <typename Packed, typename Wide, typename Convert>
void pack(std::span<const Wide> from, std::byte* to, Convert convert) {
  for (size_t i = 0; i < from.size(); ++i) {
    const Packed element = convert(from[i]);
    std::memcpy(to + i * sizeof element, &element, sizeof element);
  }
}

template <typename Packed, typename Wide>
void pack(std::span<const Wide> from, std::byte* to) {
  pack<Packed>(from, to, [](Wide value) { return static_cast<Packed>(value); });
}

const std::vector<float>& float16_values() {
  static const std::vector<float> values = [] {
    std::vector<float> all(size_t{1} << 16);
    for (size_t bits = 0; bits < all.size(); ++bits) {
      all[bits] = isa::f16_to_float(static_cast<uint16_t>(bits));
    }
    return all;
  }();
  return values;
}

// Rounds a number in the type's normal range by integer arithmetic, and leaves the rest to isa.
template <DType Type, int FractionBits>
uint16_t round_to_16_bits(double value) {
  constexpr int kDropped = 52 - FractionBits;
  constexpr uint64_t kBias = (uint64_t{1} << (14 - FractionBits)) - 1;
  const auto bits = std::bit_cast<uint64_t>(value);
  const uint64_t rebiased = (bits & INT64_MAX) - ((1023 - kBias) << 52);
  if ((rebiased >> 52) - 1 >= 2 * kBias) {
    return static_cast<uint16_t>(isa::encode_element(Type, value));
  }
  const uint64_t half = (uint64_t{1} << (kDropped - 1)) - 1 + (rebiased >> kDropped & 1);
  return static_cast<uint16_t>(bits >> 63 << 15 | (rebiased + half) >> kDropped);
}

}  // namespace

void widen(DType dtype, const std::byte* from, std::span<double> to) {
  switch (dtype) {
    case DType::Float16:
      return unpack<uint16_t>(
          from, to, [values = float16_values().data()](uint16_t bits) { return values[bits]; });
    case DType::BFloat16:
      return unpack<uint16_t>(
          from, to, [](uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); });
    case DType::Float32:
      return tensor_loops().widen_floats(from, to);
    default:
      return unpack<double>(from, to);
  }
}

void widen(DType dtype, const std::byte* from, std::span<int64_t> to) {
  switch (dtype) {
    case DType::Bool:
      return unpack<uint8_t>(from, to, [](uint8_t byte) { return byte != 0 ? 1 : 0; });
    case DType::Int8:
      return unpack<int8_t>(from, to);
    case DType::UInt8:
      return unpack<uint8_t>(from, to);
    case DType::Int16:
      return unpack<int16_t>(from, to);
    case DType::UInt16:
      return unpack<uint16_t>(from, to);
    case DType::Int32:
      return unpack<int32_t>(from, to);
    case DType::UInt32:
      return unpack<uint32_t>(from, to);
    default:
      return unpack<int64_t>(from, to);
  }
}

kernels::WideTensor widen(const TensorView& tensor) {
  kernels::WideTensor wide;
  const auto elements = static_cast<size_t>(tensor.desc.elements());
  if (is_float(tensor.desc.dtype)) {
    wide.reals.resize(elements);
    widen(tensor.desc.dtype, tensor.bytes.data(), wide.reals);
  } else {
    wide.integers.resize(elements);
    widen(tensor.desc.dtype, tensor.bytes.data(), wide.integers);
  }
  return wide;
}

void narrow(DType dtype, std::span<const double> from, std::byte* to) {
  switch (dtype) {
    case DType::Float16:
      return pack<uint16_t>(from, to,
                            [](double x) { return round_to_16_bits<DType::Float16, 10>(x); });
    case DType::BFloat16:
      return pack<uint16_t>(from, to,
                            [](double x) { return round_to_16_bits<DType::BFloat16, 7>(x); });
    case DType::Float32:
      return tensor_loops().narrow_to_floats(from, to);
    default:
      return pack<double>(from, to);
  }
}

void narrow(DType dtype, std::span<const int64_t> from, std::byte* to) {
  switch (bytes_of(dtype)) {
    case 1:
      return pack<uint8_t>(from, to);
    case 2:
      return pack<uint16_t>(from, to);
    case 4:
      return pack<uint32_t>(from, to);
    default:
      return pack<uint64_t>(from, to);
  }
}

}  // namespace aicsim::host
