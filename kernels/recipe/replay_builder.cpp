#include <algorithm>
#include <map>

#include "kernels/recipe/replay.h"
#include "kernels/tik/tik.h"

namespace aicsim::kernels::recipe {
namespace {

using ir::Expr;

ir::Core core_named(const std::string& name) {
  return name == "cube" ? ir::Core::Cube : ir::Core::Vector;
}

// Every tensor is a row of bytes here, and every instruction has its full name.
class BuilderReplayer {
 public:
  BuilderReplayer(const Step& head, const configs::Chip& chip)
      : kernel_(head.word(0), chip, {.core = core_named(head.word(1))}) {}

  const tik::Kernel& kernel() const { return kernel_; }

  void run(const Step& step) {
    const std::string& verb = step.verb;
    const tik::Where& at = step.where;
    if (verb == "global" || verb == "tensor") {
      declare(step);
    } else if (verb == "scalar") {
      define(step.word(0), kernel_.scalar(step.word(0), expression(step, 1), at));
    } else if (verb == "set") {
      kernel_.set(tik::Scalar(variable(step, step.word(0))), expression(step, 1), at);
    } else if (verb == "let") {
      define(step.word(0), kernel_.let(step.word(0), expression(step, 1), at));
    } else if (verb == "blocks") {
      define(step.word(0), kernel_.launch_blocks(step.integer(1), at));
    } else if (verb == "mask_lanes") {
      kernel_.mask_lanes(expression(step, 0), at);
    } else if (verb == "call") {
      call(step);
    } else {
      control(step);
    }
  }

  // A branch that a constant rules out may hold operands that no instruction takes.
  bool is_in_dead_block() const { return !open_.empty() && open_.back().is_dead; }

 private:
  struct OpenBlock {
    bool is_dead = false;
    bool is_certain = false;
  };

  void define(const std::string& name, const Expr& value) { variables_[name] = value; }

  const Expr& variable(const Step& step, std::string_view name) const {
    const auto found = variables_.find(name);
    if (found == variables_.end()) step.refuse("a scalar is used outside the scope that makes it");
    return found->second;
  }

  // In prefix notation: `add $i 3`.
  Expr take_expression(const Step& step, std::string_view& text) const {
    const std::string_view token = take_until(text, ' ');
    if (token.starts_with('$')) return variable(step, token.substr(1));
    const auto ops = ir::scalar_ops();
    const auto is_token = [&](const ir::ScalarOp& op) { return op.mnemonic == token; };
    if (std::none_of(ops.begin(), ops.end(), is_token)) return step.to_integer(token);
    const Expr left = take_expression(step, text);
    return Expr::binary(token, left, take_expression(step, text));
  }

  Expr expression(const Step& step, size_t index) const {
    std::string_view text = step.word(index);
    return take_expression(step, text);
  }

  // An expression, or `&tensor` and then one for a byte of it.
  tik::Value operand(const Step& step, std::string_view text) const {
    if (!text.starts_with('&')) return take_expression(step, text);
    const auto found = tensors_.find(take_until(text, ' ').substr(1));
    if (found == tensors_.end()) step.refuse("a tensor is used outside the scope that makes it");
    return found->second + take_expression(step, text);
  }

  void declare(const Step& step) {
    const Shape bytes{step.integer(2)};
    if (step.verb == "global") {
      tensors_[step.word(0)] = kernel_.global(step.word(1), DType::UInt8, bytes,
                                              {.rewritten = step.flag(3)}, step.where);
      return;
    }
    size_t space = 0;
    while (space < kSpaceCount && name_of(static_cast<Space>(space)) != step.word(3)) ++space;
    if (space == kSpaceCount) step.refuse("there is no buffer " + step.word(3));
    tik::TensorOptions options{.exact = true};
    if (!step.word(4).empty()) options.address = step.integer(4);
    tensors_[step.word(0)] = kernel_.tensor(step.word(1), static_cast<Space>(space), DType::UInt8,
                                            bytes, options, step.where);
  }

  void call(const Step& step) {
    tik::Operands operands;
    for (size_t i = 2; i < step.arguments.size(); ++i) {
      std::string_view text = step.arguments[i];
      const std::string_view name = take_until(text, '=');
      operands.emplace_back(name, operand(step, text));
    }
    const Expr result = kernel_.call(step.word(1), operands, step.where);
    if (!step.word(0).empty()) define(step.word(0), result);
  }

  void control(const Step& step) {
    const std::string& verb = step.verb;
    OpenBlock block;
    if (verb == "end" && !open_.empty()) {
      kernel_.end(step.where);
      last_was_certain_ = open_.back().is_certain;
      open_.pop_back();
      return;
    }
    if (verb == "for") {
      const Expr count = expression(step, 1);
      block.is_dead = count.constant().value_or(1) < 1;
      define(step.word(0),
             kernel_.begin_for(count, {step.integer(2), step.integer(3)}, step.where));
    } else if (verb == "if") {
      const Expr condition = expression(step, 0);
      block = {condition.constant() == 0, condition.constant().value_or(0) != 0};
      kernel_.begin_if(condition, step.where);
    } else if (verb == "else") {
      block.is_dead = last_was_certain_;
      kernel_.begin_else(step.where);
    } else if (verb == "independent") {
      kernel_.begin_independent(step.where);
    } else if (verb == "on") {
      kernel_.begin_on(core_named(step.word(0)), step.where);
    } else {
      step.refuse("the builder has no call '" + verb + "'");
    }
    open_.push_back(block);
  }

  tik::Kernel kernel_;
  std::map<std::string, Expr, std::less<>> variables_;
  std::map<std::string, tik::Tensor, std::less<>> tensors_;
  std::vector<OpenBlock> open_;
  bool last_was_certain_ = false;
};

bool opens_block(const Step& step) {
  const std::string& verb = step.verb;
  return verb == "for" || verb == "if" || verb == "else" || verb == "independent" || verb == "on";
}

}  // namespace

Compiled replay_builder(std::span<const Step> steps, const configs::Chip& chip,
                        const IrObserver& observer) {
  BuilderReplayer replayer(steps.front(), chip);
  int skipped_blocks = 0;
  for (const Step& step : steps.subspan(1)) {
    const bool ends = step.verb == "end";
    if (!replayer.is_in_dead_block() || (ends && skipped_blocks == 0)) {
      replayer.run(step);
    } else {
      skipped_blocks += static_cast<int>(opens_block(step)) - static_cast<int>(ends);
    }
  }
  Compiled compiled = replayer.kernel().compile(observer);
  // TIK moves whole blocks, and the vendor's runtime leaves room for the last.
  CompiledLaunch& launch = compiled.launches.front();
  launch.program.is_padded = true;
  if (launch.partner) launch.partner->is_padded = true;
  return compiled;
}

}  // namespace aicsim::kernels::recipe
