// The inner loops of filling, converting and comparing, in SIMD. Every version gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace aicsim::host {

// SplitMix64 (Steele, Lea and Flood, 2014). Its state only counts, so a stream can be entered
// anywhere: the n-th number after `state` comes from state + n * kRandomStep.
inline constexpr uint64_t kRandomStep = 0x9E3779B97F4A7C15;
inline constexpr uint64_t kFirstRandomFactor = 0xBF58476D1CE4E5B9;
inline constexpr uint64_t kSecondRandomFactor = 0x94D049BB133111EB;

// The random loops take a multiple of this many at a time, and need room for that.
inline constexpr size_t kLoopStep = 8;

// How far an element may be from its reference and yet change no figure of a comparison.
struct ErrorBounds {
  double limit = 0;  // that the reference's magnitude is below
  double floor = 0;  // of the scale
  double absolute = 0;
  double scaled = 0;
};

struct Squares {
  double sum = 0;
  int64_t count = 0;
};

struct TensorLoops {
  void (*widen_floats)(const std::byte* from, std::span<double> to);
  void (*narrow_to_floats)(std::span<const double> from, std::byte* to);

  // One for each of the numbers after `state`.
  void (*draw_uniform)(uint64_t state, double low, double high, size_t count, double* to);
  // Marsaglia's polar method. Makes `count` points of a square from the numbers after `state`, and
  // keeps those in its circle. Returns how many that is.
  size_t (*draw_in_circle)(uint64_t state, size_t count, double* x, double* y);
  // Each such point gives two normal values.
  void (*make_normal)(const double* x, const double* y, size_t count, double mean, double deviation,
                      double* to);

  // Of the values below `limit` in magnitude, times `unit`.
  Squares (*sum_squares)(std::span<const double> values, double limit, double unit);
  // How many elements from the start are surely within the bounds.
  size_t (*count_within)(const double* got, std::span<const double> expected,
                         const ErrorBounds& bounds);
};

// Those that this host can run, the best first.
const std::vector<TensorLoops>& supported_loops();
inline const TensorLoops& tensor_loops() { return supported_loops().front(); }

}  // namespace aicsim::host
