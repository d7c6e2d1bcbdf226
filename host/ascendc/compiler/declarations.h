// The declarations at namespace scope in a kernel's file, and what they reach.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "host/ascendc/compiler/tokens.h"

namespace aicsim::host::ascend_c {

struct Declaration {
  size_t first = 0;
  size_t end = 0;
  std::string scope;                      // "::a::b::"
  std::set<std::string_view> introduces;  // for a member function, its class
};

std::vector<Declaration> find_declarations(const Tokens& tokens);

// The names in a declaration, in those that it names, and so on. Overloads count as one.
std::set<std::string_view> names_reached(const Tokens& tokens, const std::vector<Declaration>& all,
                                         const Declaration& start);

// The bracket that opens a function's parameters, or `declaration.end`.
size_t find_parameters(const Tokens& tokens, const Declaration& declaration);

}  // namespace aicsim::host::ascend_c
