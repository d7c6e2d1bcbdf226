#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "isa/program.h"

namespace aicsim::traces {

enum class Severity : uint8_t { Advice, Warning, Error };

// Bytes of a core's buffer, by address; or of a tensor in GM, from its start.
struct Bytes {
  Space space = Space::GM;
  std::string tensor;
  uint64_t first = 0;
  uint64_t end = 0;
};

// "UB 0x100 to 0x1ff", or "bytes 0 to 63 of 'x'"
std::string describe(const Bytes& bytes);

// Something wrong with a kernel.
struct Finding {
  std::string kind;  // deadlock, out_of_bounds, misaligned, illegal, max_cycles, flag, ...
  Severity severity = Severity::Error;
  std::string message;  // complete in itself: it names the core, the pipe and the instruction
  std::optional<int> core;
  std::optional<Pipe> pipe;
  std::string instruction;
  isa::SourceLine source;
  Cycle cycle = 0;
  uint64_t count = 1;  // times that the same instruction did the same thing
  std::optional<Bytes> bytes;
  isa::SourceLine other_source;  // of the second instruction, if it is about two
};

}  // namespace aicsim::traces
