#include "host/cli/listings.h"

#include "host/packages/lookup.h"
#include "kernels/ops/attribute_text.h"

namespace aicsim::host {
namespace {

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

}  // namespace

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
                             {"type", kernels::attr_type_names()[static_cast<size_t>(attr.type)]},
                             {"default", attr.fallback ? attr_value_json(*attr.fallback) : Json()},
                             {"optional", attr.optional},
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

Json layer_json(const graphs::Layer& layer) {
  return {{"name", layer.name},
          {"description", layer.description},
          {"layer", true},
          {"inputs", layer.inputs},
          {"outputs", layer.outputs},
          {"parameters", figures_json(configs::parse_yaml(layer.parameters, layer.name))}};
}

Json chip_json(const std::string& name) {
  const configs::YamlNode tree = configs::load_chip_tree(name);
  Json json = figures_json(tree);
  json["name"] = configs::read_chip(tree).name;
  return json;
}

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

}  // namespace aicsim::host
