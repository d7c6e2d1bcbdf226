#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "isa/program.h"

namespace aicsim::traces {

enum class Severity : uint8_t { Advice, Warning, Error };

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
};

}  // namespace aicsim::traces
