#include "kernels/ir/builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "kernels/ir/text.h"

namespace aicsim::kernels::ir {

Call make_call(std::string_view opcode, const NamedOperands& operands) {
  Call call{isa::find_opcode(opcode)};
  if (call.opcode == nullptr) throw std::logic_error(fmt::format("no instruction {}", opcode));
  size_t matched = 0;
  for (const isa::OperandSpec& spec : call.opcode->operands) {
    const auto given = std::find_if(operands.begin(), operands.end(),
                                    [&](const auto& named) { return named.first == spec.name; });
    if (given != operands.end()) {
      call.operands.push_back(given->second);
      ++matched;
    } else if (spec.fallback || spec.role == isa::OperandRole::Result) {
      call.operands.emplace_back(spec.fallback.value_or(0));
    } else {
      throw std::logic_error(fmt::format("{} needs its operand {}", opcode, spec.name));
    }
  }
  if (matched != operands.size()) {
    throw std::logic_error(fmt::format("{} was given an operand that it lacks", opcode));
  }
  return call;
}

Builder::Builder(Kernel& kernel) : kernel_(kernel) {
  for (const Buffer& buffer : kernel.buffers) names_.insert(buffer.name);
  walk(std::as_const(kernel.body), [&](const Stmt& stmt) {
    if (const auto* let = stmt.as<Let>()) names_.insert(let->name);
    if (const auto* assignment = stmt.as<Assign>()) names_.insert(assignment->name);
    if (const auto* loop = stmt.as<For>()) names_.insert({loop->variable, loop->counter});
    if (const auto* call = stmt.as<Call>()) names_.insert(call->result);
  });
}

std::string Builder::unique_name(std::string_view hint) {
  const std::string stem = to_identifier(hint);
  std::string name = stem;
  for (int suffix = 2; !names_.insert(name).second; ++suffix) {
    name = fmt::format("{}.{}", stem, suffix);
  }
  return name;
}

std::string Builder::buffer(std::string_view hint, Space space, DType dtype, int64_t elements) {
  kernel_.buffers.push_back({unique_name(hint), space, dtype, elements});
  return kernel_.buffers.back().name;
}

Expr Builder::let(std::string_view hint, const Expr& value) {
  bool has_address = false;
  value.for_each_buffer([&](const std::string&) { has_address = true; });
  if (value.kind() != Expr::Kind::Binary || has_address) return value;
  const std::string name = unique_name(hint);
  append(Let{name, value});
  return Expr::variable(name);
}

Expr Builder::variable(std::string_view hint, const Expr& initial) {
  Expr variable = Expr::variable(unique_name(hint));
  assign(variable, initial);
  return variable;
}

void Builder::assign(const Expr& variable, const Expr& value) {
  append(Assign{variable.name(), value});
}

void Builder::call(std::string_view opcode, const NamedOperands& operands) {
  append(make_call(opcode, operands));
}

Expr Builder::call_for_value(std::string_view hint, std::string_view opcode,
                             const NamedOperands& operands) {
  Call call = make_call(opcode, operands);
  call.result = unique_name(hint);
  Expr value = Expr::variable(call.result);
  append(std::move(call));
  return value;
}

void Builder::append(decltype(Stmt::node) node, Block body) {
  (open_.empty() ? kernel_.body : open_.back())
      .push_back({std::move(node), std::move(body), source_});
}

Block Builder::collect(const std::function<void()>& body) {
  const isa::SourceLine source = source_;
  open();
  body();
  source_ = source;
  return close();
}

void Builder::open() { open_.emplace_back(); }

Block Builder::close() {
  Block block = std::move(open_.back());
  open_.pop_back();
  return block;
}

void Builder::loop(std::string_view hint, const Extent& trips,
                   const std::function<void(const Expr&)>& body, int64_t stages) {
  if (trips.most <= 1) {
    when(trips.count, [&] { body(0); });
    return;
  }
  const std::string variable = unique_name(hint);
  append(For{variable, trips.count, std::min(stages, trips.most)},
         collect([&] { body(Expr::variable(variable)); }));
}

void Builder::when(const Expr& condition, const std::function<void()>& body) {
  if (const auto known = condition.constant()) {
    if (*known != 0) body();
    return;
  }
  append(If{condition}, collect(body));
}

void Builder::independent(const std::function<void()>& body) {
  append(Independent{}, collect(body));
}

}  // namespace aicsim::kernels::ir
