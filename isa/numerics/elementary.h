// Elementary functions by fixed sequences of f32 operations, which the SIMD kernels repeat exactly.
#pragma once

#include <array>

namespace aicsim::isa {

// Both are within 1 ulp.
float fixed_exp(float x);
float fixed_ln(float x);

// The Armv8 FRECPE and FRSQRTE estimates: nine significant bits, of which about eight are right.
float reciprocal_estimate(float x);
float reciprocal_root_estimate(float x);

// ln 2 in two parts. The first is short, so that its product with any exponent is exact.
inline constexpr float kLn2High = 0x1.62E4p-1F;
inline constexpr float kLn2Low = 0x1.7F7D1Cp-20F;
inline constexpr float kLog2E = 0x1.715476p0F;
// Adding this rounds a small number to a whole one.
inline constexpr float kWholeRounder = 0x1.8p23F;
// Beyond these, e^x is 0 or infinite.
inline constexpr float kExpLowest = -104.0F;
inline constexpr float kExpHighest = 89.0F;
inline constexpr int kRootHalfBits = 0x3F3504F3;

// Taylor series, highest power first: (e^r - 1 - r) / r^2 in r, and (2 atanh s - 2s) / s^3 in s^2.
inline constexpr std::array<float, 6> kExpSeries{1.0F / 5040, 1.0F / 720, 1.0F / 120,
                                                 1.0F / 24,   1.0F / 6,   1.0F / 2};
inline constexpr std::array<float, 4> kLnSeries{2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3};

}  // namespace aicsim::isa
