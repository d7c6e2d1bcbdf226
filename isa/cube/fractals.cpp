#include "isa/cube/fractals.h"

#include <utility>

#include "isa/numerics/lane_types.h"
#include "isa/table/semantics.h"

namespace aicsim::isa {
namespace {

// Every host has 16-byte vectors that can be interleaved, so these need no choice at run time.
using ByteVector [[gnu::vector_size(16)]] = uint8_t;
using HalfVector [[gnu::vector_size(16)]] = uint16_t;
using WordVector [[gnu::vector_size(16)]] = uint32_t;

// Alternate lanes of `a` and `b`, from lane `kFirst` of each.
template <size_t kFirst, class Vector, size_t... kLane>
Vector interleaved(Vector a, Vector b, std::index_sequence<kLane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (kFirst + kLane / 2 + kLane % 2 * sizeof...(kLane))...);
}

template <class Vector, size_t kLanes>
void transpose_quarter(const std::byte* from, std::byte* to) {
  constexpr std::make_index_sequence<kLanes> kAllLanes;
  Vector rows[kLanes];  // NOLINT(modernize-avoid-c-arrays): std::array would drop the attribute
#pragma GCC unroll 16
  for (size_t i = 0; i < kLanes; ++i) std::memcpy(&rows[i], from + i * kBlockBytes, sizeof(Vector));
#pragma GCC unroll 4
  for (size_t done = 1; done < kLanes; done *= 2) {
    Vector next[kLanes];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 8
    for (size_t i = 0; i < kLanes / 2; ++i) {
      next[2 * i] = interleaved<0>(rows[i], rows[i + kLanes / 2], kAllLanes);
      next[2 * i + 1] = interleaved<kLanes / 2>(rows[i], rows[i + kLanes / 2], kAllLanes);
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < kLanes; ++i) rows[i] = next[i];
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < kLanes; ++i) std::memcpy(to + i * kBlockBytes, &rows[i], sizeof(Vector));
}

template <class Vector, size_t kLanes>
void transpose_quarters(const std::byte* from, std::byte* upper, std::byte* lower) {
  constexpr size_t kDown = kLanes * kBlockBytes;
  constexpr size_t kRight = sizeof(Vector);
  transpose_quarter<Vector, kLanes>(from, upper);
  transpose_quarter<Vector, kLanes>(from + kRight, lower);
  transpose_quarter<Vector, kLanes>(from + kDown, upper + kRight);
  transpose_quarter<Vector, kLanes>(from + kDown + kRight, lower + kRight);
}

}  // namespace

void widen_halves(const std::byte* from, std::byte* to, uint64_t count) {
  for (uint64_t i = 0; i < count; ++i)
    write_as(to + 4 * i, F32::store(F16::load(read_as<uint16_t>(from + 2 * i))));
}

void transpose_square(uint64_t element_bytes, const std::byte* from, std::byte* to,
                      std::byte* to_second_half) {
  if (element_bytes == 2) {
    transpose_quarters<HalfVector, 8>(from, to, to_second_half);
  } else if (element_bytes == 4) {
    transpose_quarters<WordVector, 4>(from, to, to_second_half);
  } else {
    transpose_quarters<ByteVector, 16>(from, to, to_second_half);
  }
}

}  // namespace aicsim::isa
