// Programs as text. docs/assembly.md describes the syntax.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "isa/program.h"

namespace aicsim::isa {

// Constants that the text may name. They override its own `.equ` lines.
using Defines = std::map<std::string, int64_t>;

// One program for each `.kernel` line, or just one if there is no such line. A mixed kernel gives
// one for each of its `.core` sections, with the same name. A statement's source is its own line of
// `file`. Throws InputError.
std::vector<Program> assemble(std::string_view text, const std::string& file,
                              const Defines& defines = {});

// One line of assembly, in which a label is L and a program counter.
std::string to_string(const Statement& statement);

// Text that assembles to the same statements. Their sources appear as comments.
std::string disassemble(const Program& program);

}  // namespace aicsim::isa
