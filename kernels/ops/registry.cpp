#include "kernels/ops/registry.h"

#include <algorithm>
#include <array>
#include <utility>

#include "isa/support/names.h"
#include "kernels/ops/builtin.h"

namespace aicsim::kernels {
namespace {

using OperatorTable = std::map<std::string, Operator>;  // by lower-case name

struct Registry {
  OperatorTable builtin;
  OperatorTable registered;
};

constinit DeployedOperators deployed_operators;

Registry& registry() {
  static Registry tables;
  static bool has_builtins = false;
  if (!std::exchange(has_builtins, true)) {
    register_builtin_operators();
    tables.builtin.swap(tables.registered);
  }
  return tables;
}

const Operator* find_in_table(const OperatorTable& table, std::string_view name) {
  const auto found = table.find(to_lower(name));
  if (found != table.end()) return &found->second;
  for (const auto& [key, op] : table) {
    const auto matches = [&](const std::string& alias) { return equal_ignoring_case(alias, name); };
    if (std::any_of(op.aliases.begin(), op.aliases.end(), matches)) return &op;
  }
  return nullptr;
}

}  // namespace

void set_deployed_operators(DeployedOperators deployed) noexcept { deployed_operators = deployed; }

const Operator* find_builtin_operator(std::string_view name) {
  return find_in_table(registry().builtin, name);
}

bool yields_its_name(const Operator& op) {
  constexpr std::array<std::string_view, 3> kAddedLater{"DynamicQuant", "GroupNorm", "SwiGlu"};
  return std::ranges::count(kAddedLater, op.name) > 0 && find_builtin_operator(op.name) == &op;
}

const Operator* find_operator(std::string_view name) {
  if (const Operator* op = find_in_table(registry().registered, name)) return op;
  if (const Operator* op = deployed_operators.find ? deployed_operators.find(name) : nullptr) {
    return op;
  }
  return find_builtin_operator(name);
}

std::vector<std::string> operator_names() {
  std::map<std::string, std::string> by_key;
  for (const auto& [key, op] : registry().registered) by_key.emplace(key, op.name);
  if (deployed_operators.names) {
    for (const std::string& name : deployed_operators.names()) by_key.emplace(to_lower(name), name);
  }
  for (const auto& [key, op] : registry().builtin) by_key.emplace(key, op.name);
  std::vector<std::string> names;
  names.reserve(by_key.size());
  for (const auto& [key, name] : by_key) names.push_back(name);
  return names;
}

std::vector<const Operator*> all_operators() {
  std::vector<const Operator*> operators;
  for (const std::string& name : operator_names()) {
    const Operator* op = find_operator(name);  // a package's may turn out to be broken
    if (op != nullptr && std::ranges::count(operators, op) == 0) operators.push_back(op);
  }
  return operators;
}

void register_operator(Operator op) {
  const std::string key = to_lower(op.name);
  registry().registered.insert_or_assign(key, std::move(op));
}

}  // namespace aicsim::kernels
