#include <algorithm>
#include <utility>

#include "isa/support/names.h"
#include "kernels/ops/builtin.h"
#include "kernels/ops/operator.h"

namespace aicsim::kernels {
namespace {

// By lower-case name.
std::map<std::string, Operator>& registry() {
  static std::map<std::string, Operator> operators;
  static bool has_builtins = false;
  if (!std::exchange(has_builtins, true)) register_builtin_operators();
  return operators;
}

}  // namespace

std::vector<const Operator*> all_operators() {
  std::vector<const Operator*> operators;
  for (const auto& [name, op] : registry()) operators.push_back(&op);
  return operators;
}

const Operator* find_operator(std::string_view name) {
  const auto found = registry().find(to_lower(name));
  if (found != registry().end()) return &found->second;
  for (const auto& [key, op] : registry()) {
    const auto matches = [&](const std::string& alias) { return equal_ignoring_case(alias, name); };
    if (std::any_of(op.aliases.begin(), op.aliases.end(), matches)) return &op;
  }
  return nullptr;
}

void register_operator(Operator op) {
  const std::string key = to_lower(op.name);
  registry().insert_or_assign(key, std::move(op));
}

}  // namespace aicsim::kernels
