// How much an input may ask for. Each limit is far above real use, and is there so that a damaged
// or mistaken file is refused before it takes the computer's memory or hours. docs/limits.md
// states them, and the ranges of a chip's figures are with the chip's keys.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "isa/support/input_error.h"

namespace aicsim::limits {

struct Limit {
  int64_t most;
  std::string_view counted;

  // "this is past the limit of 32 levels of nesting"
  std::string refusal() const;
  template <typename Count>
  bool allows(Count count) const {
    return static_cast<double>(count) <= static_cast<double>(most);
  }
  // Throws InputError.
  template <typename Count>
  void check(Count count, const Place& place = {}) const {
    if (!allows(count)) throw InputError(place, refusal());
  }
};

inline constexpr Limit kTextBytes{64 << 20, "bytes in a text file"};

inline constexpr Limit kYamlBytes{16 << 20, "bytes in a YAML, JSON or .ini file"};
inline constexpr Limit kNesting{32, "levels of nesting"};
inline constexpr Limit kValues{1'000'000, "keys and values in a file, with aliases expanded"};
inline constexpr Limit kExpandedBytes{256 << 20, "bytes of text in a file, with aliases expanded"};
inline constexpr Limit kKeys{30'000, "keys in a map, or columns in a table"};
inline constexpr Limit kKeyBytes{1024, "bytes in a key"};
inline constexpr Limit kExtends{64, "chip files that extend one another"};

inline constexpr Limit kRank{8, "axes in a tensor"};
inline constexpr Limit kTensorBytes{int64_t{1} << 40, "bytes in a tensor"};

inline constexpr Limit kAssemblyLines{4'000'000, "lines of assembly in a job"};
inline constexpr Limit kLineTokens{10'000, "words and symbols in a line of assembly"};
inline constexpr Limit kExpressionDepth{100, "brackets and signs nested in an expression"};
inline constexpr Limit kLaunches{4096, "launches in a job"};
inline constexpr Limit kBlocks{65'535, "blocks in a launch"};
inline constexpr Limit kCycles{1'000'000'000'000, "cycles for an operator at the cube's peak"};

inline constexpr Limit kProtobufBytes{INT32_MAX, "bytes in an .onnx or .pb file"};
inline constexpr Limit kGraphNodes{1'000'000, "nodes in a graph, with all its parts expanded"};
inline constexpr Limit kGraphEnds{30'000, "inputs or outputs of a graph or a node"};
inline constexpr Limit kParameterValues{10'000,
                                        "values that a node takes from its layer's parameters"};
inline constexpr Limit kIterations{10'000, "iterations of an unrolled loop"};

inline constexpr Limit kCases{100'000, "test cases in a file, with lists expanded"};
inline constexpr Limit kTableRows{100'000, "lines in a CSV file"};
inline constexpr Limit kArchiveBytes{1 << 30, "bytes in an unpacked archive"};
inline constexpr Limit kArchiveEntries{100'000, "entries in an archive"};

}  // namespace aicsim::limits
