#include "host/ascendc/compiler/declarations.h"

#include <algorithm>
#include <map>

namespace aicsim::host::ascend_c {
namespace {

// Past the `;`, or the body of a function.
size_t end_of_declaration(const Tokens& tokens, size_t at) {
  for (; at < tokens.size() && tokens[at] != ";"; ++at) {
    if (tokens[at] == "}") return at;
    if (tokens[at] != "{" && tokens[at] != "(") continue;
    const bool is_block = tokens[at] == "{";
    at = tokens.partner(at);
    if (at == Tokens::kNone) return tokens.size();
    const std::string_view next = tokens[at + 1];
    if (is_block && next != ";" && next != "," && next != "{") return at + 1;
  }
  return std::min(at + 1, tokens.size());
}

size_t skip_template_heads(const Tokens& tokens, size_t at) {
  while (tokens[at] == "template" && tokens.partner(at + 1) != Tokens::kNone)
    at = tokens.partner(at + 1) + 1;
  return at;
}

// The name that ends before `at`, without its template arguments.
size_t name_before(const Tokens& tokens, size_t at) {
  return (tokens[at - 1] == ">" ? tokens.partner(at - 1) : at) - 1;
}

std::set<std::string_view> names_introduced(const Tokens& tokens, const Declaration& declaration) {
  const size_t first = skip_template_heads(tokens, declaration.first);
  const std::string_view keyword = tokens[first];
  if (keyword == "class" || keyword == "struct" || keyword == "using") return {tokens[first + 1]};
  if (keyword == "typedef") return {tokens[declaration.end - 2]};
  const size_t open = find_parameters(tokens, declaration);
  if (open == declaration.end) return {};
  const size_t name = name_before(tokens, open);
  return {tokens[tokens[name - 1] == "::" ? name_before(tokens, name - 1) : name]};
}

}  // namespace

size_t find_parameters(const Tokens& tokens, const Declaration& declaration) {
  for (size_t at = skip_template_heads(tokens, declaration.first); at < declaration.end; ++at) {
    at = tokens.find("(", at, declaration.end);
    const std::string_view before = tokens[at - 1];
    const bool is_qualifier = before.starts_with("__") && before.ends_with("__");
    if (at == declaration.end || !is_qualifier) return at;
    at = std::min(tokens.partner(at), declaration.end);
  }
  return declaration.end;
}

std::vector<Declaration> find_declarations(const Tokens& tokens) {
  std::vector<Declaration> declarations;
  std::vector<std::string> scopes{"::"};
  for (size_t at = 0; at < tokens.size();) {
    if (tokens[at] == "inline" && tokens[at + 1] == "namespace") ++at;
    const size_t open = tokens[at] == "namespace" ? tokens.find("{", at, tokens.size()) : at + 2;
    const size_t end = end_of_declaration(tokens, at);
    if (tokens[at] == "}") {
      if (scopes.size() > 1) scopes.pop_back();
      ++at;
    } else if (tokens[at] == "namespace" && open < end) {
      scopes.push_back(scopes.back() + tokens.spell(at + 1, open) + (open > at + 1 ? "::" : ""));
      at = open + 1;
    } else if (tokens[at] == "extern" && tokens[open] == "{") {
      scopes.push_back(scopes.back());
      at = open + 1;
    } else {
      declarations.push_back({at, end, scopes.back()});
      declarations.back().introduces = names_introduced(tokens, declarations.back());
      at = end;
    }
  }
  return declarations;
}

std::set<std::string_view> names_reached(const Tokens& tokens, const std::vector<Declaration>& all,
                                         const Declaration& start) {
  std::multimap<std::string_view, const Declaration*> by_name;
  for (const Declaration& declaration : all) {
    for (const std::string_view name : declaration.introduces) by_name.emplace(name, &declaration);
  }
  std::set<std::string_view> names;
  for (std::vector<const Declaration*> pending{&start}; !pending.empty();) {
    const Declaration& next = *pending.back();
    pending.pop_back();
    for (size_t at = next.first; at < next.end; ++at) {
      if (!tokens.is_name(at) || !names.insert(tokens[at]).second) continue;
      const auto [first, last] = by_name.equal_range(tokens[at]);
      for (auto found = first; found != last; ++found) pending.push_back(found->second);
    }
  }
  return names;
}

}  // namespace aicsim::host::ascend_c
