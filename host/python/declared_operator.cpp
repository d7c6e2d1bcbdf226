// From an aicsim.Operator's description of itself to an Operator that calls it.
#include <memory>

#include "host/jobs/sections.h"
#include "host/python/python_operator.h"
#include "host/python/values.h"
#include "host/tensors/convert.h"

namespace aicsim::host {
namespace {

using kernels::OpCall;
using kernels::Operator;
using kernels::WideTensor;
using kernels::WideTensors;

void read_declared_tensors(const YamlNode& node, Operator& op) {
  for (const YamlNode& input : node.at("inputs").items()) {
    kernels::InputSpec spec{.name = input.at("name").as_string(),
                            .description = input.at("description").as_string(),
                            .optional = input.at("optional").as_bool(),
                            .fill_low = input.at("fill").items().at(0).as_double(),
                            .fill_high = input.at("fill").items().at(1).as_double(),
                            .variadic = input.at("variadic").as_bool()};
    for (const YamlNode& dtype : input.at("dtypes").items()) {
      spec.dtypes.push_back(read_dtype(dtype));
    }
    op.inputs.push_back(std::move(spec));
  }
  for (const YamlNode& output : node.at("outputs").items()) {
    op.outputs.push_back({output.at("name").as_string(), output.at("description").as_string(),
                          output.at("variadic").as_bool()});
  }
  const std::vector<std::string> formats = kernels::format_names();
  for (const YamlNode& format : node.at("formats").items()) {
    if (const auto known = kernels::parse_format(formats[format.as_choice(formats)])) {
      op.formats.push_back(*known);
    }
  }
}

kernels::AttrSpec read_declared_attr(const YamlNode& node) {
  const std::vector<std::string>& types = kernels::attr_type_names();
  kernels::AttrSpec spec{.name = node.key(),
                         .type = static_cast<kernels::AttrType>(node.at("type").as_choice(types)),
                         .description = node.at("description").as_string(),
                         .optional = node.at("optional").as_bool()};
  for (const YamlNode& choice : node.at("choices").items()) {
    spec.choices.push_back(choice.as_string());
  }
  if (const YamlNode* fallback = node.find("default")) spec.fallback = read_attr(spec, *fallback);
  return spec;
}

struct Declared {
  Operator op;  // without its functions
  std::string key;

  Json keywords(const OpCall& call) const {
    return {
        {"key", key}, {"inputs", inputs_to_python(op, call)}, {"attrs", attrs_to_python(op, call)}};
  }
};

// `role` is "reference" or "ai_cpu".
std::vector<WideTensor> evaluate_declared(const Declared& declared, std::string_view role,
                                          const std::vector<TensorDesc>& outputs,
                                          const OpCall& call, const WideTensors& inputs) {
  Json keywords = declared.keywords(call);
  keywords["role"] = role;
  keywords["values"] = Json::object();
  std::vector<TensorView> arrays;
  for (const auto& [name, wide] : inputs) {
    const TensorDesc& desc = call.input(name);
    keywords["values"][name] = {{"$array", arrays.size()}};
    arrays.push_back(
        is_float(desc.dtype)
            ? TensorView{{DType::Float64, desc.shape}, std::as_bytes(std::span(wide.reals))}
            : TensorView{{DType::Int64, desc.shape}, std::as_bytes(std::span(wide.integers))});
  }
  for (const TensorDesc& output : outputs) keywords["outputs"].push_back(to_python(output));
  std::vector<WideTensor> results;
  for (const PythonArray& array :
       call_python("aicsim.declarations:_evaluate", to_python_json(keywords), arrays).arrays) {
    results.push_back(widen(array.view()));
  }
  return results;
}

Operator operator_of_declaration(const Json& json) {
  const YamlNode node = yaml_from_python(json, {json["file"], json["line"]});
  Operator op{.name = node.at("name").as_string(),
              .aliases = json["aliases"],
              .description = node.at("description").as_string()};
  read_declared_tensors(node, op);
  for (const YamlNode& attr : node.at("attrs").entries()) {
    op.attrs.push_back(read_declared_attr(attr));
  }

  const auto declared = std::make_shared<const Declared>(Declared{op, json["key"]});
  const auto has = [&](const char* role) { return json["roles"].contains(role); };
  const PythonEntry entry{.declaration = declared->key};
  const auto built = has("implementation") && !has("infer") ? python_infer(op, entry) : nullptr;
  op.infer = [declared, built](const OpCall& call) {
    std::vector<TensorDesc> outputs;
    for (const Json& output : ask_python("aicsim.declarations:_infer", declared->keywords(call))) {
      outputs.push_back(desc_from_python(output));
    }
    return built ? built(call) : outputs;
  };
  const auto evaluator = [&](const char* role) {
    return [declared, role, infer = op.infer](const OpCall& call, const WideTensors& inputs) {
      return evaluate_declared(*declared, role, infer(call), call, inputs);
    };
  };
  if (has("reference")) op.reference = evaluator("reference");
  if (has("ai_cpu")) op.ai_cpu = kernels::CpuKernel{.run = evaluator("ai_cpu")};
  if (has("implementation")) op.algorithms = python_algorithms(op, entry);
  return op;
}

}  // namespace

Operator read_python_operator(const std::string& json) {
  return operator_of_declaration(Json::parse(json));
}

std::vector<Operator> load_python_operators(const std::filesystem::path& file) {
  std::vector<Operator> operators;
  for (const Json& json : ask_python("aicsim.declarations:_load", {{"file", file.string()}})) {
    operators.push_back(operator_of_declaration(json));
  }
  return operators;
}

}  // namespace aicsim::host
