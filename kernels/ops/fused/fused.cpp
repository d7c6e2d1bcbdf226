#include "kernels/ops/fused/fused.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "isa/element.h"
#include "kernels/ops/attribute_text.h"
#include "kernels/ops/dsl_algorithm.h"
#include "kernels/schedule/auto_schedule.h"
#include "kernels/schedule/cube/cube_schedule.h"

namespace aicsim::kernels::ops {
namespace fused {
namespace {

using Kind = dsl::Node::Kind;

struct Step {
  const Operator* op = nullptr;
  OpCall call;
  std::map<std::string, std::string> operands;
  std::string name;  // of its result
  TensorDesc result;
};

Step read_step(const std::string& text, const std::map<std::string, TensorDesc>& known) {
  const configs::YamlNode node = configs::parse_yaml(text, "");
  node.allow_keys({"op", "inputs", "attrs"});
  Step step{.op = find_operator(node.at("op").as_string())};
  if (step.op == nullptr) throw InputError("there is no operator " + node.at("op").as_string());
  if (const configs::YamlNode* attrs = node.find("attrs")) {
    step.call.attrs = read_attrs(*step.op, *attrs);
  }
  for (const configs::YamlNode& input : node.at("inputs").entries()) {
    const auto found = known.find(input.as_string());
    if (found == known.end()) input.fail("this is neither an input nor an earlier step's result");
    step.call.inputs[input.key()] = found->second;
    step.operands[input.key()] = found->first;
  }
  step.result = prepare_call(*step.op, step.call).front();
  return step;
}

std::vector<Step> steps_of(const OpCall& call) {
  std::map<std::string, TensorDesc> known = call.inputs;
  std::vector<Step> steps;
  for (const std::string& text : call.attr<std::vector<std::string>>("steps")) {
    const std::string name = fmt::format("t{}", steps.size());
    try {
      steps.push_back(read_step(text, known));
    } catch (const InputError& error) {
      throw KeyError("attrs.steps", fmt::format("step {}: {}", name, error.cause()));
    }
    steps.back().name = name;
    known[name] = steps.back().result;
  }
  if (steps.empty()) throw KeyError("attrs.steps", "there must be at least one step");
  return steps;
}

std::optional<dsl::Tensor> expression_of(const Operator& op, const OpCall& call,
                                         const configs::Chip& chip) {
  if (op.outputs.size() != 1 || why_not_ai_core(op, call)) return std::nullopt;
  for (const Algorithm& algorithm : op.algorithms) {
    if (algorithm.objection && algorithm.objection(call, chip)) continue;
    if (!algorithm.expression) break;
    const Outputs outputs = algorithm.expression(call, chip);
    if (outputs.size() != 1 || call.inputs.contains(outputs[0].name)) break;
    return outputs[0].tensor;
  }
  return std::nullopt;
}

Role role_below(const dsl::Tensor& tensor, const OpCall& call, std::set<const dsl::Node*>& seen) {
  const dsl::Node& node = tensor.node();
  if (!seen.insert(&node).second) return Role::Elementwise;
  if (node.kind == Kind::Product) return Role::Product;
  if (node.kind == Kind::Reduce || node.op == ir::Op::Index) return Role::None;
  if (node.kind == Kind::Placeholder) {
    const auto input = call.inputs.find(node.name);
    const bool is_whole = input != call.inputs.end() && input->second.shape == node.shape &&
                          input->second.dtype == node.dtype;
    return is_whole ? Role::Elementwise : Role::None;
  }
  Role role = Role::Elementwise;
  for (const dsl::Tensor& input : node.inputs) {
    const Role below = role_below(input, call, seen);
    if (below == Role::None) return Role::None;
    if (below == Role::Product) role = below;
  }
  return role;
}

// Puts a step's operands in the place of its placeholders.
class Splice {
 public:
  Splice(const Step& step, const std::map<std::string, dsl::Tensor>& results)
      : step_(step), results_(results) {}

  dsl::Tensor operator()(const dsl::Tensor& tensor) {
    if (const auto found = done_.find(&tensor.node()); found != done_.end()) return found->second;
    dsl::Node node = tensor.node();
    if (node.kind == Kind::Placeholder) {
      node.name = step_.operands.at(node.name);
      if (const auto earlier = results_.find(node.name); earlier != results_.end()) {
        return earlier->second;
      }
    }
    for (dsl::Tensor& input : node.inputs) input = (*this)(input);
    return done_.try_emplace(&tensor.node(), std::move(node)).first->second;
  }

 private:
  const Step& step_;
  const std::map<std::string, dsl::Tensor>& results_;
  std::map<const dsl::Node*, dsl::Tensor> done_;
};

Outputs joined_expression(const std::vector<Step>& steps, const configs::Chip& chip) {
  std::map<std::string, dsl::Tensor> results;
  for (const Step& step : steps) {
    const Role role = role_of(*step.op, step.call, chip);
    const bool reads_a_step = std::ranges::any_of(
        step.operands, [&](const auto& operand) { return results.contains(operand.second); });
    if (role == Role::None || (role == Role::Product && reads_a_step)) {
      throw KeyError("attrs.steps",
                     fmt::format("step {}: this {} cannot be fused; a step is element-wise, or a "
                                 "product of the inputs in the cube's own layouts",
                                 step.name, step.op->name));
    }
    const dsl::Tensor own = expression_of(*step.op, step.call, chip).value();
    results.emplace(step.name, Splice(step, results)(own));
  }
  return {{"y", results.at(steps.back().name)}};
}

int64_t sum_over_steps(const OpCall& call,
                       std::function<int64_t(const OpCall&)> Operator::*figure) {
  int64_t sum = 0;
  for (const Step& step : steps_of(call)) {
    if (step.op->*figure) sum += (step.op->*figure)(step.call);
  }
  return sum;
}

std::vector<WideTensor> reference_of_steps(const OpCall& call, const WideTensors& inputs) {
  const std::vector<Step> steps = steps_of(call);
  WideTensors known = inputs;
  for (const Step& step : steps) {
    if (!step.op->reference) return {};
    WideTensors operands;
    for (const auto& [input, name] : step.operands) operands[input] = known.at(name);
    WideTensor result = std::move(step.op->reference(step.call, operands).at(0));
    if (&step == &steps.back()) return {std::move(result)};
    for (double& value : result.reals) {
      value = isa::decode_element(step.result.dtype, isa::encode_element(step.result.dtype, value));
    }
    known[step.name] = std::move(result);
  }
  return {};
}

Algorithm algorithm_for(bool on_cube) {
  return {.name = on_cube ? "cube" : "vector",
          .description = on_cube ? "A product, with the other steps as its tail"
                                 : "Element-wise steps, a tile at a time",
          .objection = [=](const OpCall& call, const configs::Chip&) -> std::optional<std::string> {
            if ((sum_over_steps(call, &Operator::least_cube_macs) > 0) == on_cube) return {};
            return on_cube ? "no step is a product" : "a step is a product";
          },
          .knobs = on_cube ? schedule::cube::tiling_knobs : schedule::tiling_knobs,
          .compile =
              [](const OpCall& call, const configs::Chip& chip, const Tiling& tiling,
                 const IrObserver& observer) {
                const std::vector<Step> steps = steps_of(call);
                std::string name;
                for (const Step& step : steps) name += (name.empty() ? "" : "_") + step.op->name;
                return schedule::build(schedule::auto_schedule(joined_expression(steps, chip)),
                                       name, chip, tiling, observer);
              }};
}

}  // namespace

Role role_of(const Operator& op, const OpCall& call, const configs::Chip& chip) {
  const std::optional<dsl::Tensor> expression = expression_of(op, call, chip);
  if (!expression || expression->shape() != op.infer(call).front().shape) return Role::None;
  std::set<const dsl::Node*> seen;
  const Role role = role_below(*expression, call, seen);
  return role == Role::Product && !op.least_cube_macs ? Role::None : role;
}

std::string step_text(const Operator& op, const OpCall& call,
                      const std::map<std::string, std::string>& operands) {
  std::string inputs;
  for (const auto& [input, operand] : operands) {
    inputs += fmt::format("{}{}: {}", inputs.empty() ? "" : ", ", input, operand);
  }
  const std::string attrs = attrs_text(call);
  return fmt::format("{{op: {}, inputs: {{{}}}{}}}", op.name, inputs,
                     attrs == "{}" ? "" : ", attrs: " + attrs);
}

}  // namespace fused

Operator make_fused() {
  return {
      .name = "Fused",
      .description = "Several operators in one kernel, as the graph compiler joins them",
      .inputs = {{.name = "x",
                  .dtypes = storable_dtypes(),
                  .description = "What the steps read",
                  .variadic = true}},
      .outputs = {{"y", "The last step's result"}},
      .attrs = {{"steps", AttrType::Strings, std::nullopt,
                 "Each as '{op: Add, inputs: {x1: x0, x2: t0}, attrs: {}}', where tN is the result "
                 "of step N"}},
      .infer = [](const OpCall& call) { return std::vector{fused::steps_of(call).back().result}; },
      .reference = fused::reference_of_steps,
      .least_vector_bytes = [](const OpCall&) { return int64_t{0}; },
      .least_cube_macs =
          [](const OpCall& call) {
            return fused::sum_over_steps(call, &Operator::least_cube_macs);
          },
      .algorithms = {fused::algorithm_for(false), fused::algorithm_for(true)},
  };
}

}  // namespace aicsim::kernels::ops
