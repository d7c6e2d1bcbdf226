// The names and sizes that the architecture fixes for every chip.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace aicsim {

using Cycle = uint64_t;

enum class Pipe : uint8_t { S, V, M, MTE1, MTE2, MTE3, FIX, All };
inline constexpr size_t kPipeCount = 7;  // without All, which is only a barrier's operand
inline constexpr std::array<std::string_view, kPipeCount + 1> kPipeNames{
    "S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "ALL"};

enum class Space : uint8_t { GM, UB, L1, L0A, L0B, L0C, BT, FB };
inline constexpr size_t kSpaceCount = 8;
inline constexpr std::array<std::string_view, kSpaceCount> kSpaceNames{"GM",  "UB",  "L1", "L0A",
                                                                       "L0B", "L0C", "BT", "FB"};

constexpr size_t index_of(Pipe pipe) { return static_cast<size_t>(pipe); }
constexpr size_t index_of(Space space) { return static_cast<size_t>(space); }
constexpr std::string_view name_of(Pipe pipe) { return kPipeNames[index_of(pipe)]; }
constexpr std::string_view name_of(Space space) { return kSpaceNames[index_of(space)]; }

inline constexpr int64_t kBlockBytes = 32;
inline constexpr int64_t kBlocksPerRepeat = 8;
inline constexpr int64_t kRepeatBytes = kBlockBytes * kBlocksPerRepeat;

// A fractal of the cube's inputs has 16 rows of one block, and one of its results 16 x 16 sums.
inline constexpr int64_t kFractalRows = 16;
inline constexpr int64_t kFractalBytes = kFractalRows * kBlockBytes;
inline constexpr int64_t kResultFractalBytes = kFractalRows * kFractalRows * 4;

}  // namespace aicsim
