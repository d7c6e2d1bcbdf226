#include "host/tensors/fill.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "host/tensors/convert.h"

namespace aicsim::host {
namespace {

// SplitMix64 (Steele, Lea and Flood, 2014).
class RandomStream {
 public:
  RandomStream(uint64_t seed, std::string_view name) : state_(seed) {
    for (const char letter : name) state_ = next() ^ static_cast<uint8_t>(letter);
    state_ = next();
  }

  uint64_t next() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }

  // In [0, 1).
  double fraction() { return static_cast<double>(static_cast<int64_t>(next() >> 11)) * 0x1p-53; }

 private:
  uint64_t state_;
};

// For a positive normal number, to about 1e-11: the series of 2 atanh((m - 1) / (m + 1)) for the
// significand m, scaled to lie around 1.
double natural_log(double value) {
  constexpr auto kLeastSignificand = std::bit_cast<int64_t>(std::numbers::sqrt2 / 2);
  const auto bits = std::bit_cast<int64_t>(value);
  const int64_t exponent = (bits - kLeastSignificand) >> 52;
  const auto significand = std::bit_cast<double>(bits - exponent * (int64_t{1} << 52));
  const double t = (significand - 1) / (significand + 1);
  const double u = t * t;
  const double series = 1 + u * (1. / 3 + u * (1. / 5 + u * (1. / 7 + u * (1. / 9 + u / 11))));
  return static_cast<double>(exponent) * std::numbers::ln2 + 2 * t * series;
}

using RealPiece = std::array<double, kPieceElements>;
using IntegerPiece = std::array<int64_t, kPieceElements>;

void draw(const UniformReals& fill, RandomStream& stream, RealPiece& values) {
  if (!(fill.low < fill.high)) return values.fill(fill.low);
  for (double& value : values) {
    const double share = stream.fraction();
    value = fill.low * (1 - share) + fill.high * share;
  }
}

void draw(const UniformIntegers& fill, RandomStream& stream, IntegerPiece& values) {
  const auto low = static_cast<uint64_t>(fill.low);
  const __uint128_t choices = __uint128_t{static_cast<uint64_t>(fill.high) - low} + 1;
  for (int64_t& value : values) {
    value = static_cast<int64_t>(low + static_cast<uint64_t>(stream.next() * choices >> 64));
  }
}

// Marsaglia's polar method, in two loops so that rejections do not stall the arithmetic.
void draw(const Normal& fill, RandomStream& stream, RealPiece& values) {
  for (size_t i = 0; i < values.size();) {
    const double x = values[i] = 2 * stream.fraction() - 1;
    const double y = values[i + 1] = 2 * stream.fraction() - 1;
    const double square = x * x + y * y;
    i += 2 * static_cast<size_t>(square < 1) * static_cast<size_t>(square > 0);
  }
  for (size_t i = 0; i < values.size(); i += 2) {
    const double square = values[i] * values[i] + values[i + 1] * values[i + 1];
    const double scale = fill.deviation * std::sqrt(-2 * natural_log(square) / square);
    values[i] = fill.mean + values[i] * scale;
    values[i + 1] = fill.mean + values[i + 1] * scale;
  }
}

int64_t nearest_integer(DType dtype, double value) {
  constexpr double kWithinInt64 = 0x1p63 - 0x1p10;
  const auto [least, greatest] = integer_range(dtype);
  if (std::isnan(value)) return 0;
  const double whole = std::clamp(std::floor(value + 0.5), -kWithinInt64, kWithinInt64);
  return std::clamp(static_cast<int64_t>(whole), least, greatest);
}

}  // namespace

std::pair<int64_t, int64_t> integer_range(DType dtype) {
  if (dtype == DType::Bool) return {0, 1};
  const int value_bits = bits_of(dtype) - (is_signed_integer(dtype) ? 1 : 0);
  const int64_t greatest = value_bits >= 63 ? INT64_MAX : (int64_t{1} << value_bits) - 1;
  return {is_signed_integer(dtype) ? -greatest - 1 : 0, greatest};
}

Fill uniform_fill(DType dtype, double low, double high) {
  if (is_float(dtype)) return UniformReals{low, high};
  const int64_t first = nearest_integer(dtype, std::ceil(low));
  return UniformIntegers{first, std::max(first, nearest_integer(dtype, std::floor(high)))};
}

void fill_tensor(const Fill& fill, uint64_t seed, std::string_view name, DType dtype,
                 std::span<std::byte> bytes) {
  RandomStream stream(seed, name);
  RealPiece reals{};
  IntegerPiece integers{};
  const auto size = static_cast<size_t>(bytes_of(dtype));
  for (size_t at = 0; at < bytes.size(); at += kPieceElements * size) {
    if (const auto* normal = std::get_if<Normal>(&fill)) {
      draw(*normal, stream, reals);
      if (!is_float(dtype)) {
        std::transform(reals.begin(), reals.end(), integers.begin(),
                       [dtype](double value) { return nearest_integer(dtype, value); });
      }
    } else if (is_float(dtype)) {
      draw(std::get<UniformReals>(fill), stream, reals);
    } else {
      draw(std::get<UniformIntegers>(fill), stream, integers);
    }
    const size_t count = std::min(kPieceElements, (bytes.size() - at) / size);
    if (is_float(dtype)) {
      narrow(dtype, std::span<const double>(reals).first(count), &bytes[at]);
    } else {
      narrow(dtype, std::span<const int64_t>(integers).first(count), &bytes[at]);
    }
  }
}

}  // namespace aicsim::host
