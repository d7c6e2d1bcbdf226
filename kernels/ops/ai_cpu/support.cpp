#include "kernels/ops/ai_cpu/support.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace aicsim::kernels::ops::cpu {
namespace {

// ln 2 in two parts. The first is short, so that its product with any exponent is exact.
constexpr double kLn2Head = 0x1.62e42feep-1;
constexpr double kLn2Tail = 0x1.a39ef35793c76p-33;
constexpr double kEndless = std::numeric_limits<double>::infinity();

// exp(x) - 1 for |x| up to ln 2.
double small_expm1(double x) {
  double sum = 0;
  for (int n = 20; n > 0; --n) sum = (sum + 1) * x / n;
  return sum;
}

}  // namespace

std::vector<DType> wide_dtypes() {
  return {DType::Float64, DType::UInt16, DType::UInt32, DType::UInt64};
}

std::vector<WideTensor> result(WideTensor y) {
  std::vector<WideTensor> outputs(1);
  outputs[0] = std::move(y);
  return outputs;
}

WideTensor picked(const WideTensor& x, const std::vector<size_t>& places) {
  WideTensor y;
  for (const size_t place : places) {
    if (x.reals.empty()) {
      y.integers.push_back(x.integers[place]);
    } else {
      y.reals.push_back(x.reals[place]);
    }
  }
  return y;
}

std::vector<size_t> broadcast_places(const Shape& part, const Shape& whole) {
  std::vector<size_t> places{0};
  size_t stride = 1;
  for (size_t back = 1; back <= whole.size(); ++back) {
    const auto extent = static_cast<size_t>(whole[whole.size() - back]);
    const bool is_own = back <= part.size() && part[part.size() - back] > 1;
    const size_t inner = places.size();
    places.resize(inner * extent);
    for (size_t i = inner; i < places.size(); ++i)
      places[i] = places[i - inner] + (is_own ? stride : 0);
    if (is_own) stride *= extent;
  }
  return places;
}

void require_signed_range(const OpCall& call, const WideTensors& inputs) {
  for (const auto& [name, tensor] : inputs) {
    if (call.input(name).dtype != DType::UInt64) continue;
    if (std::ranges::all_of(tensor.integers, [](int64_t value) { return value >= 0; })) continue;
    throw KeyError("inputs." + name,
                   name + " has a uint64 of 2^63 or more, which this operator does not take");
  }
}

Lines::Lines(const Shape& shape, int64_t axis) {
  const auto at = shape.begin() + (axis < 0 ? axis + std::ssize(shape) : axis);
  outer = static_cast<size_t>(element_count({shape.begin(), at}));
  length = static_cast<size_t>(*at);
  inner = static_cast<size_t>(element_count({at + 1, shape.end()}));
}

double exp(double x) {
  if (std::isnan(x)) return x;
  x = std::clamp(x, -750.0, 710.0);
  const double twos = std::round(x * std::numbers::log2e);
  return std::ldexp(1 + small_expm1(x - twos * kLn2Head - twos * kLn2Tail), static_cast<int>(twos));
}

double expm1(double x) { return std::abs(x) < std::numbers::ln2 ? small_expm1(x) : exp(x) - 1; }

// 2 atanh((m - 1) / (m + 1)) for a mantissa m near 1.
double log(double x) {
  if (x == 0) return -kEndless;
  if (x < 0 || !std::isfinite(x)) return x < 0 ? std::nan("") : x;
  int twos = 0;
  double mantissa = std::frexp(x, &twos);
  if (mantissa < std::numbers::sqrt2 / 2) {
    mantissa *= 2;
    --twos;
  }
  const double ratio = (mantissa - 1) / (mantissa + 1);
  double sum = 0;
  for (int n = 25; n > 0; n -= 2) sum = sum * ratio * ratio + 2.0 / n;
  return twos * kLn2Head + (sum * ratio + twos * kLn2Tail);
}

double log1p(double x) {
  const double kept = (1 + x) - 1;
  return kept == 0 || x == kEndless ? x : log(1 + x) * (x / kept);
}

// Small whole powers are multiplied out, so that those which a double holds are exact.
double pow(double x, double y) {
  if (x == 1 || y == 0 || (x == -1 && std::isinf(y))) return 1;
  const bool is_whole = y == std::trunc(y);
  if (is_whole && std::abs(y) <= 64) {
    double power = 1;
    for (int left = static_cast<int>(std::abs(y)); left > 0; --left) power *= x;
    return y > 0 ? power : 1 / power;
  }
  if (x < 0 && std::isfinite(x) && !is_whole) return std::nan("");
  const double size = y == 0.5 ? std::sqrt(std::abs(x)) : exp(y * log(std::abs(x)));
  return std::signbit(x) && std::abs(std::fmod(y, 2)) == 1 ? -size : size;
}

double tanh(double x) {
  const double below_one = expm1(-2 * std::abs(x));
  return std::copysign(below_one / (below_one + 2), x);
}

// A series whose terms all have one sign.
double erf(double x) {
  if (std::abs(x) > 2) return std::copysign(1 - erfc(std::abs(x)), x);
  double sum = 0;
  for (int n = 40; n > 0; --n) sum = (sum + 1) * 2 * x * x / (2 * n + 1);
  return 2 * std::numbers::inv_sqrtpi * exp(-x * x) * x * (sum + 1);
}

// Laplace's continued fraction.
double erfc(double x) {
  if (x <= 2 || std::isnan(x)) return 1 - erf(x);
  double fraction = x;
  for (int n = 80; n > 0; --n) fraction = x + n / 2.0 / fraction;
  return std::numbers::inv_sqrtpi * exp(-x * x) / fraction;
}

double sine(double x, int quarters) {
  if (!std::isfinite(x)) return std::nan("");
  const double turns = std::round(x * 2 * std::numbers::inv_pi);
  const double rest =
      x - turns * 0x1.921fb544p0 - turns * 0x1.0b4611a6p-34 - turns * 0x1.3198a2e037073p-69;
  const int quadrant = (static_cast<int>(std::fmod(turns, 4)) + 4 + quarters) % 4;
  const bool is_cosine = quadrant % 2 == 1;
  double sum = 1;
  for (int n = is_cosine ? 20 : 21; n > 1; n -= 2) sum = 1 - sum * rest * rest / (n * (n - 1));
  return std::clamp((quadrant < 2 ? 1 : -1) * (is_cosine ? sum : sum * rest), -1.0, 1.0);
}

}  // namespace aicsim::kernels::ops::cpu
