#include "host/python/layers.h"

#include <utility>

#include "host/graphs/layer.h"
#include "host/jobs/sections.h"
#include "host/python/values.h"

namespace aicsim::host {
namespace {

using graphs::LayerBuilder;
using graphs::ValueId;

thread_local LayerBuilder* layer_in_python = nullptr;

Json layer_value_json(const LayerBuilder& builder, ValueId id) {
  Json json = to_python(builder.desc(id));
  json["id"] = id;
  return json;
}

Json layer_keywords(const std::string& name, const LayerBuilder& builder) {
  Json inputs = Json::object();
  for (const auto& [input, id] : builder.inputs()) inputs[input] = layer_value_json(builder, id);
  return {{"name", name}, {"inputs", inputs}, {"parameters", to_python(builder.parameters())}};
}

}  // namespace

void load_python_layers(const std::filesystem::path& folder, Job& job) {
  const YamlNode* section = job.document.find("layers");
  if (section == nullptr || section->is_map() || section->is_null()) return;
  for (const YamlNode& node : section->is_scalar() ? std::vector{*section} : section->items()) {
    job.files.push_back(read_path(node, folder));
    try {
      ask_python("aicsim.layers:_load", {{"file", job.files.back().string()}});
    } catch (const InputError& error) {
      if (error.place().line > 0) throw;
      node.fail(error.what());
    }
  }
}

void register_python_layer(const std::string& description) {
  const Json json = Json::parse(description);
  const std::string name = json["name"];
  graphs::Layer layer{.name = name,
                      .description = json["description"],
                      .inputs = json["inputs"],
                      .outputs = json["outputs"],
                      .parameters = json["parameters"]};
  layer.build = [name](LayerBuilder& builder) {
    const Lent lent(layer_in_python, builder);
    return ask_python("aicsim.layers:_build", layer_keywords(name, builder))
        .get<std::vector<ValueId>>();
  };
  if (json["infers"]) {
    layer.infer = [name](const LayerBuilder& builder) {
      std::vector<TensorDesc> outputs;
      for (const Json& output : ask_python("aicsim.layers:_infer", layer_keywords(name, builder))) {
        outputs.push_back(desc_from_python(output));
      }
      return outputs;
    };
  }
  graphs::register_layer(std::move(layer));
}

std::string describe_layers() {
  Json all = Json::array();
  for (const graphs::Layer* layer : graphs::all_layers()) {
    all.push_back({{"name", layer->name},
                   {"description", layer->description},
                   {"inputs", layer->inputs},
                   {"outputs", layer->outputs},
                   {"parameters", to_python(configs::parse_yaml(layer->parameters, ""))}});
  }
  return to_python_json(all);
}

std::string add_layer_node(const std::string& request) {
  const Json json = Json::parse(request);
  graphs::Operation operation{
      .op = json["op"], .name = json["name"], .parameters = yaml_from_python(json["parameters"])};
  const Json& inputs = json["inputs"];
  for (auto input = inputs.begin(); input != inputs.end(); ++input) {
    const auto id = input->is_null() ? std::nullopt : std::optional(input->get<ValueId>());
    if (inputs.is_array()) {
      operation.operands.push_back(id);
    } else if (id) {
      operation.named_operands[input.key()] = *id;
    }
  }
  if (!json["engine"].is_null()) {
    operation.engine = static_cast<kernels::Engine>(
        yaml_from_python(json["engine"]).as_choice({"ai_core", "ai_cpu"}));
  }
  Json outputs = Json::array();
  for (const ValueId id : layer_in_python->add(operation)) {
    outputs.push_back(layer_value_json(*layer_in_python, id));
  }
  return outputs.dump();
}

std::string add_layer_constant(PythonArray array, const std::string& name) {
  const ValueId id = layer_in_python->graph().add_constant(
      name, array.desc, graphs::make_data(std::move(array.bytes)));
  return layer_value_json(*layer_in_python, id).dump();
}

}  // namespace aicsim::host
