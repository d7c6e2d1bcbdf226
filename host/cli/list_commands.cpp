#include <fmt/format.h>

#include <array>

#include "host/cli/commands.h"
#include "host/cli/listings.h"
#include "host/graphs/layer.h"
#include "host/packages/lookup.h"
#include "host/results/json.h"
#include "host/results/summary.h"

namespace aicsim::host {
namespace {

struct ListArguments {
  std::optional<std::string> name;  // describes that one; lists all if there is none
  std::string chip{kDefaultChip};
  bool json = false;
};

Json attr_value_json(const kernels::AttrValue& value) {
  return std::visit(
      []<typename T>(const T& held) {
        if constexpr (std::is_same_v<T, DType>) {
          return Json(name_of(held));
        } else {
          return Json(held);
        }
      },
      value);
}

std::string_view attr_type_name(kernels::AttrType type) {
  constexpr std::array<std::string_view, 10> kNames{
      "bool", "int", "float", "string", "ints", "dtype", "floats", "strings", "bools", "int_lists"};
  return kNames[static_cast<size_t>(type)];
}

template <typename Enum>
std::vector<std::string_view> spell(const std::vector<Enum>& values) {
  std::vector<std::string_view> names;
  names.reserve(values.size());
  for (const Enum value : values) names.push_back(name_of(value));
  return names;
}

Json operator_json(const kernels::Operator& op, const configs::Chip& chip) {
  Json json{{"name", op.name},
            {"aliases", op.aliases},
            {"description", op.description},
            {"formats", spell(op.formats)},
            {"inputs", Json::array()},
            {"outputs", Json::array()},
            {"attrs", Json::array()},
            {"algorithms", Json::array()},
            {"ai_cpu", op.ai_cpu.has_value()}};
  const auto package = packages::package_of(op);
  json["package"] = package ? Json(package->string()) : Json();
  json["hides"] = packages::hidden_by(op);
  for (const kernels::InputSpec& input : op.inputs) {
    json["inputs"].push_back({{"name", input.name},
                              {"description", input.description},
                              {"dtypes", spell(input.dtypes)},
                              {"optional", input.optional},
                              {"variadic", input.variadic},
                              {"fill", Json::array({input.fill_low, input.fill_high})}});
  }
  for (const kernels::OutputSpec& output : op.outputs) {
    json["outputs"].push_back({{"name", output.name},
                               {"description", output.description},
                               {"variadic", output.variadic}});
  }
  for (const kernels::AttrSpec& attr : op.attrs) {
    json["attrs"].push_back({{"name", attr.name},
                             {"description", attr.description},
                             {"type", attr_type_name(attr.type)},
                             {"default", attr.fallback ? attr_value_json(*attr.fallback) : Json()},
                             {"choices", attr.choices}});
  }
  for (const kernels::Algorithm& algorithm : op.algorithms) {
    Json knobs = Json::array();
    for (const kernels::Knob& knob : algorithm.knobs(chip)) {
      knobs.push_back({{"name", knob.name},
                       {"description", knob.description},
                       {"min", knob.min},
                       {"max", knob.max}});
    }
    json["algorithms"].push_back(
        {{"name", algorithm.name}, {"description", algorithm.description}, {"knobs", knobs}});
  }
  return json;
}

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
                                 ? std::string(attr_type_name(attr.type))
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

Json figures_json(const configs::YamlNode& node) {
  if (node.is_null()) return nullptr;
  if (node.is_scalar()) {
    if (const auto whole = configs::parse_integer(node.as_string())) return *whole;
    if (const auto real = configs::parse_real(node.as_string())) return *real;
    return node.as_string();
  }
  Json json = node.is_list() ? Json::array() : Json::object();
  for (const configs::YamlNode& child : node.is_list() ? node.items() : node.entries()) {
    (node.is_list() ? json.emplace_back() : json[child.key()]) = figures_json(child);
  }
  return json;
}

// In the shape of a chip file.
Json chip_json(const std::string& name) {
  const configs::YamlNode tree = configs::load_chip_tree(name);
  Json json = figures_json(tree);
  json["name"] = configs::read_chip(tree).name;
  return json;
}

std::string describe_cube(const configs::Chip& chip, const configs::CoreKind& kind) {
  std::vector<std::string> peaks;
  for (const auto& [dtype, cycles] : kind.cube.step_cycles) {
    const double operations = 2 * kind.cube.macs_per_cycle(dtype) * kind.count * chip.mhz / 1e6;
    peaks.push_back(fmt::format("{:.1f} {} in {}", operations, is_float(dtype) ? "TFLOPS" : "TOPS",
                                name_of(dtype)));
  }
  return fmt::format("{}", fmt::join(peaks, ", "));
}

std::string describe_paths(const configs::CoreKind& kind) {
  std::vector<std::string> paths;
  for (size_t from = 0; from < kSpaceCount; ++from) {
    for (size_t to = 0; to < kSpaceCount; ++to) {
      // The port to GM serves every buffer that an instruction can reach through it.
      const bool is_main = to == index_of(Space::UB) || to == index_of(Space::L1);
      const bool listed = kind.paths[from][to].bytes_per_cycle > 0 ||
                          (from == index_of(Space::GM) && is_main) ||
                          (from == index_of(Space::UB) && to == index_of(Space::GM));
      const double width = kind.bandwidth(static_cast<Space>(from), static_cast<Space>(to));
      if (!listed || width == 0) continue;
      paths.push_back(fmt::format("{}->{} {}", kSpaceNames[from], kSpaceNames[to], width));
    }
  }
  return fmt::format("{} bytes a cycle", fmt::join(paths, ", "));
}

void print_chip(const configs::Chip& chip) {
  const auto print_row = [](std::string_view label, const std::string& text) {
    fmt::print("{}", summary_row(label, text));
  };
  const auto describe_memory = [&](int64_t bytes, double bytes_per_cycle, Cycle latency) {
    return fmt::format("{} MiB, {}/s at its peak, latency {} cycles", bytes >> 20,
                       describe_bytes(bytes_per_cycle * chip.mhz * 1e6), latency);
  };
  fmt::print("{}: {}\n", chip.name, chip.description);
  print_row("timings", chip.calibration());
  print_row("clock", fmt::format("{} MHz", chip.mhz));
  for (const configs::CoreKind& kind : chip.core_kinds) {
    std::string text = fmt::format("{} {} cores, each with the pipes", kind.count, kind.name);
    for (size_t i = 0; i < kPipeCount; ++i) {
      if (kind.has(static_cast<Pipe>(i))) text += fmt::format(" {}", kPipeNames[i]);
    }
    for (size_t i = 0; i < kSpaceCount; ++i) {
      const auto kib = static_cast<double>(kind.buffers[i].bytes) / 1024;
      if (kib > 0) text += fmt::format(", {} KiB of {}", kib, kSpaceNames[i]);
    }
    print_row("cores", text);
    if (kind.has(Pipe::M)) print_row("  cube", describe_cube(chip, kind));
    print_row("  paths", describe_paths(kind));
  }
  print_row("L2", describe_memory(chip.l2.bytes, chip.l2.bytes_per_cycle, chip.l2.latency));
  print_row("HBM", describe_memory(chip.hbm.bytes, chip.hbm.bytes_per_cycle, chip.hbm.latency));
}

// "GatedMlp(x, gate_weight, ...)"
std::string layer_signature(const graphs::Layer& layer) {
  constexpr size_t kInputsShown = 5;
  const auto shown = std::span(layer.inputs).first(std::min(layer.inputs.size(), kInputsShown));
  return fmt::format("{}({}{})", layer.name, fmt::join(shown, ", "),
                     shown.size() < layer.inputs.size() ? ", ..." : "");
}

void print_layer(const graphs::Layer& layer, bool as_json) {
  const Json defaults = figures_json(configs::parse_yaml(layer.parameters, layer.name));
  if (as_json) {
    fmt::print("{}", dump_json({{"name", layer.name},
                                {"description", layer.description},
                                {"layer", true},
                                {"inputs", layer.inputs},
                                {"outputs", layer.outputs},
                                {"parameters", defaults}}));
    return;
  }
  fmt::print("{}, a layer\n  {}\n\n", layer.name, layer.description);
  fmt::print("{}", summary_row("inputs", fmt::format("{}", fmt::join(layer.inputs, ", "))));
  fmt::print("{}", summary_row("outputs", fmt::format("{}", fmt::join(layer.outputs, ", "))));
  if (!defaults.empty()) fmt::print("\nParameters\n");
  for (const auto& [name, value] : defaults.items()) {
    print_member(name, value.is_null() ? "required" : "default " + value.dump());
  }
}

ExitStatus ops_command(const ListArguments& arguments) {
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

ExitStatus chips_command(const ListArguments& arguments) {
  if (arguments.name && arguments.json) {
    fmt::print("{}", dump_json(chip_json(*arguments.name)));
  } else if (arguments.name) {
    print_chip(configs::load_chip(*arguments.name));
  } else if (arguments.json) {
    fmt::print("{}", builtin_chips_json());
  } else {
    for (const std::string& name : configs::builtin_chip_names()) {
      const configs::Chip chip = configs::load_chip(name);
      fmt::print("{:<14} {}; {}\n", name, chip.description, chip.calibration());
    }
  }
  return ExitStatus::Fine;
}

}  // namespace

std::string operators_json(const std::vector<const kernels::Operator*>& operators,
                           const configs::Chip& chip) {
  Json all = Json::array();
  for (const kernels::Operator* op : operators) all.push_back(operator_json(*op, chip));
  return dump_json(all);
}

std::string builtin_chips_json() {
  Json all = Json::array();
  for (const std::string& name : configs::builtin_chip_names()) all.push_back(chip_json(name));
  return dump_json(all);
}

void declare_ops(Command& command) {
  auto& arguments = command.make<ListArguments>();
  command.add("op", "NAME", arguments.name, "The operator");
  command.add("--chip", "NAME|FILE", arguments.chip, "The chip whose tiling ranges to show");
  command.add_flag("--json", arguments.json, "Print JSON");
  command.action = [&arguments] { return ops_command(arguments); };
}

void declare_chips(Command& command) {
  auto& arguments = command.make<ListArguments>();
  command.add("chip", "NAME|FILE", arguments.name, "A built-in chip or a chip file");
  command.add_flag("--json", arguments.json, "Print JSON");
  command.action = [&arguments] { return chips_command(arguments); };
}

}  // namespace aicsim::host
