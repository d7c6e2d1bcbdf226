#include <fmt/format.h>

#include "host/cli/commands.h"
#include "host/cli/listings.h"
#include "host/packages/lookup.h"
#include "host/results/summary.h"
#include "kernels/ops/attribute_text.h"

namespace aicsim::host {
namespace {

struct OpsArguments {
  std::optional<std::string> name;  // describes that one; lists all if there is none
  std::string chip{kDefaultChip};
  bool json = false;
};

template <typename Spec>
std::string tensor_names(const Spec& spec) {
  return spec.variadic ? fmt::format("{0}0, {0}1, ...", spec.name) : spec.name;
}

// "Cast(x; dst_type)"
std::string signature(const kernels::Operator& op) {
  std::string text;
  for (const kernels::InputSpec& input : op.inputs) {
    text += fmt::format("{}{}{}", text.empty() ? "" : ", ", tensor_names(input),
                        input.optional ? "?" : "");
  }
  for (const kernels::AttrSpec& attr : op.attrs)
    text += (&attr == op.attrs.data() ? "; " : ", ") + attr.name;
  return fmt::format("{}({})", op.name, text);
}

void print_member(const std::string& name, const std::string& description,
                  const std::string& detail = "") {
  fmt::print("  {:<16} {}{}\n", name, description, detail.empty() ? "" : " [" + detail + "]");
}

// A line, unless it is built in.
std::string describe_origin(const kernels::Operator& op, std::string_view indent) {
  const auto package = packages::package_of(op);
  if (!package) return "";
  const std::vector<std::string> hidden = packages::hidden_by(op);
  return fmt::format("{}From the package {}{}{}.\n", indent, package->string(),
                     hidden.empty() ? "" : "; it hides ", fmt::join(hidden, ", "));
}

void print_operator(const kernels::Operator& op, const configs::Chip& chip) {
  fmt::print("{}\n  {}\n", signature(op), op.description);
  fmt::print("{}", describe_origin(op, "  "));
  if (!op.aliases.empty()) fmt::print("  Also called {}.\n", fmt::join(op.aliases, ", "));
  if (!op.formats.empty()) fmt::print("  Formats: {}.\n", fmt::join(spell(op.formats), ", "));
  fmt::print("\nInputs\n");
  for (const kernels::InputSpec& input : op.inputs) {
    print_member(tensor_names(input), input.description,
                 fmt::format("{}{}", fmt::join(spell(input.dtypes), ", "),
                             input.optional ? "; optional" : ""));
  }
  fmt::print("\nOutputs\n");
  for (const kernels::OutputSpec& output : op.outputs)
    print_member(tensor_names(output), output.description);
  if (!op.attrs.empty()) fmt::print("\nAttributes\n");
  for (const kernels::AttrSpec& attr : op.attrs) {
    const std::string type = attr.choices.empty()
                                 ? kernels::attr_type_names()[static_cast<size_t>(attr.type)]
                                 : fmt::format("{}", fmt::join(attr.choices, " or "));
    print_member(attr.name, attr.description,
                 type + (attr.fallback   ? "; default " + attr_value_json(*attr.fallback).dump()
                         : attr.optional ? "; optional"
                                         : "; required"));
  }
  for (const kernels::Algorithm& algorithm : op.algorithms) {
    fmt::print("\nAlgorithm {}: {}\n", algorithm.name, algorithm.description);
    for (const kernels::Knob& knob : algorithm.knobs(chip)) {
      print_member(knob.name, knob.description, fmt::format("{} to {}", knob.min, knob.max));
    }
  }
  if (!op.ai_cpu) return;
  fmt::print("\nAlgorithm ai_cpu: Runs on the AI CPU\n");
  if (!op.ai_cpu->more_dtypes.empty()) {
    fmt::print("  It also takes {}.\n", fmt::join(spell(op.ai_cpu->more_dtypes), ", "));
  }
}

// "GatedMlp(x, gate_weight, ...)"
std::string layer_signature(const graphs::Layer& layer) {
  constexpr size_t kInputsShown = 5;
  const auto shown = std::span(layer.inputs).first(std::min(layer.inputs.size(), kInputsShown));
  return fmt::format("{}({}{})", layer.name, fmt::join(shown, ", "),
                     shown.size() < layer.inputs.size() ? ", ..." : "");
}

void print_layer(const graphs::Layer& layer, bool as_json) {
  const Json json = layer_json(layer);
  if (as_json) return fmt::print("{}", dump_json(json));
  const Json& defaults = json["parameters"];
  fmt::print("{}, a layer\n  {}\n\n", layer.name, layer.description);
  fmt::print("{}", summary_row("inputs", fmt::format("{}", fmt::join(layer.inputs, ", "))));
  fmt::print("{}", summary_row("outputs", fmt::format("{}", fmt::join(layer.outputs, ", "))));
  if (!defaults.empty()) fmt::print("\nParameters\n");
  for (const auto& [name, value] : defaults.items()) {
    print_member(name, value.is_null() ? "required" : "default " + value.dump());
  }
}

ExitStatus ops_command(const OpsArguments& arguments) {
  const configs::Chip chip = configs::load_chip(arguments.chip);
  if (const graphs::Layer* layer = arguments.name ? graphs::find_layer(*arguments.name) : nullptr) {
    print_layer(*layer, arguments.json);
  } else if (arguments.name) {
    const kernels::Operator* op = kernels::find_operator(*arguments.name);
    if (op == nullptr) throw InputError(unknown_operator(*arguments.name));
    if (arguments.json) {
      fmt::print("{}", dump_json(operator_json(*op, chip)));
    } else {
      print_operator(*op, chip);
    }
  } else if (arguments.json) {
    fmt::print("{}", operators_json(kernels::all_operators(), chip));
  } else {
    for (const kernels::Operator* op : kernels::all_operators()) {
      fmt::print("{}\n    {}\n", signature(*op), op->description);
      fmt::print("{}", describe_origin(*op, "    "));
    }
    for (const graphs::Layer* each : graphs::all_layers()) {
      fmt::print("{}, a layer\n    {}\n", layer_signature(*each), each->description);
    }
  }
  return ExitStatus::Fine;
}

}  // namespace

void declare_ops(Command& command) {
  auto& arguments = command.make<OpsArguments>();
  command.add("op", "OP", arguments.name, "An operator or a layer");
  command.add("--chip", "NAME|FILE", arguments.chip, "The chip whose tiling ranges to show");
  command.add_flag("--json", arguments.json, "Print JSON");
  command.action = [&arguments] { return ops_command(arguments); };
}

}  // namespace aicsim::host
