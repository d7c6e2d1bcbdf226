// Layers described in YAML or JSON: a job's `graph` and `layers`.
#include "host/graphs/layer_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/jobs/job_form.h"
#include "host/jobs/sections.h"
#include "isa/support/limits.h"
#include "isa/support/names.h"

namespace aicsim::host::graphs {
namespace {

// One needs no brackets.
std::span<const YamlNode> listed(const YamlNode* node) {
  if (node == nullptr) return {};
  return node->is_scalar() ? node->one_or_many() : node->items();
}

std::vector<std::string> read_names(const YamlNode* node) {
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const YamlNode& item : listed(node)) {
    if (!seen.insert(item.as_string()).second) item.fail("this name is listed twice");
    names.push_back(item.as_string());
  }
  return names;
}

// The nodes that a description stands for. `counts` is by the lower-case names of a job's layers.
double count_nodes(const YamlNode& description, const YamlNode* layers,
                   std::map<std::string, double>& counts, int depth) {
  const YamlNode* nodes = description.is_map() ? description.find("nodes") : nullptr;
  double total = 0;
  for (const YamlNode& node : listed(limits::kNesting.allows(depth) ? nodes : nullptr)) {
    const YamlNode* op = node.is_map() ? node.find("op") : nullptr;
    const std::string name = op != nullptr && op->is_scalar() ? to_lower(op->as_string()) : "";
    const auto [count, is_new] = counts.emplace(name, 0);
    for (size_t i = 0; is_new && layers != nullptr && i < layers->entries().size(); ++i) {
      const YamlNode& layer = layers->entries()[i];
      if (equal_ignoring_case(layer.key(), name))
        count->second += count_nodes(layer, layers, counts, depth + 1);
    }
    total += 1 + count->second;
  }
  limits::kGraphNodes.check(total, description.place());
  return total;
}

// `attrs` is the jobs' word and `params` the vendor's.
const YamlNode* parameters_of(const YamlNode& node) {
  const YamlNode* attrs = node.find("attrs");
  const YamlNode* params = node.find("params");
  if (attrs != nullptr && params != nullptr) params->fail("give 'attrs' or 'params', not both");
  return attrs ? attrs : params;
}

class DescribedLayer {
 public:
  DescribedLayer(LayerBuilder& builder, const YamlNode& description)
      : builder_(builder), description_(description), tensors_(builder.inputs()) {
    for (const char* key : {"internals", "outputs"}) {
      for (const std::string& name : read_names(description.find(key))) writable_.insert(name);
    }
  }

  std::vector<ValueId> build() {
    const YamlNode& nodes = description_.at("nodes");
    require_known_operations(nodes);
    for (const YamlNode& node : nodes.items()) add(node);
    std::vector<ValueId> outputs;
    for (const YamlNode& name : listed(&description_.at("outputs")))
      outputs.push_back(tensor(name));
    for (const YamlNode& stated : entries_of(description_, "shapes")) check_shape(stated);
    return outputs;
  }

 private:
  void require_known_operations(const YamlNode& nodes) const {
    std::vector<const YamlNode*> unknown;
    for (const YamlNode& node : nodes.items()) {
      node.allow_keys(job_keys(JobPart::Node));
      const YamlNode& op = node.at("op");
      if (builder_.find(op.as_string()) == nullptr &&
          find_node_operator(op.as_string()) == nullptr) {
        unknown.push_back(&op);
      }
    }
    if (unknown.empty()) return;
    std::string cause = unknown_operator(unknown[0]->as_string());
    for (const YamlNode* op : std::span(unknown).subspan(1)) {
      cause += fmt::format("\n  and on line {}, {}", op->place().line,
                           unknown_operator(op->as_string()));
    }
    unknown[0]->fail(cause);
  }

  // With each "$NAME" replaced by the layer's parameter of that name.
  YamlNode substituted(const YamlNode& node) const {
    size_t copied = 0;
    return substituted(node, copied);
  }

  YamlNode substituted(const YamlNode& node, size_t& copied) const {
    if (node.is_scalar() && node.as_string().starts_with('$')) {
      const std::string name = node.as_string().substr(1);
      const YamlNode* value = builder_.parameters().find(name);
      if (value == nullptr) node.fail(fmt::format("the layer has no parameter '{}'", name));
      limits::kParameterValues.check(copied += value->count_values(), node.place());
      return *value;
    }
    if (!node.is_list() && !node.is_map()) return node;
    YamlNode made = node.is_list() ? YamlNode(YamlNode::Kind::List, node.place()) : node;
    if (node.is_list()) {
      for (const YamlNode& item : node.items()) made.append(substituted(item, copied));
    } else {
      for (const YamlNode& entry : node.entries())
        made.put(entry.key(), substituted(entry, copied));
    }
    return made;
  }

  ValueId tensor(const YamlNode& name) const {
    const std::string& text = name.as_string();
    if (const auto found = tensors_.find(text); found != tensors_.end()) return found->second;
    for (const YamlNode& node : description_.at("nodes").items()) {
      if (std::ranges::count(read_names_of(node), text) == 0) continue;
      name.fail(
          fmt::format("'{}' is not written until line {}; a node comes after those that it "
                      "reads, so a graph cannot have a cycle",
                      text, node.place().line));
    }
    std::vector<std::string> known;
    known.reserve(tensors_.size());
    for (const auto& [other, id] : tensors_) known.push_back(other);
    name.fail(fmt::format("there is no tensor '{}'; {}", text, suggest(text, known)));
  }

  static std::vector<std::string> read_names_of(const YamlNode& node) {
    std::vector<std::string> names;
    for (const YamlNode& name : listed(node.find("outputs"))) {
      names.push_back(name.is_null() ? "" : name.as_string());
    }
    return names;
  }

  std::optional<ValueId> operand(const YamlNode& name) const {
    if (name.is_null()) return std::nullopt;
    const bool is_left_out =
        !tensors_.contains(name.as_string()) &&
        std::ranges::count(read_names(description_.find("inputs")), name.as_string() + "?") > 0;
    return is_left_out ? std::nullopt : std::optional(tensor(name));
  }

  void add(const YamlNode& node) {
    Operation operation{.op = node.at("op").as_string(), .place = node.place()};
    if (const YamlNode* name = node.find("name")) operation.name = name->as_string();
    if (const YamlNode* given = parameters_of(node)) operation.parameters = substituted(*given);
    if (const YamlNode* engine = node.find("engine")) {
      operation.engine = static_cast<kernels::Engine>(engine->as_choice({"ai_core", "ai_cpu"}));
    }
    const YamlNode* inputs = node.find("inputs");
    if (inputs != nullptr && inputs->is_map()) {
      for (const YamlNode& entry : inputs->entries()) {
        if (const auto value = operand(entry)) operation.named_operands[entry.key()] = *value;
      }
    } else {
      for (const YamlNode& name : listed(inputs)) operation.operands.push_back(operand(name));
    }
    const YamlNode& outputs = node.at("outputs");
    const std::vector<std::string> names = read_names_of(node);
    const std::vector<ValueId> results = builder_.add(operation);
    if (names.size() > results.size()) {
      outputs.fail(fmt::format("{} gives only {} of them", operation.op, results.size()));
    }
    for (size_t i = 0; i < names.size(); ++i) {
      if (!names[i].empty()) write(names[i], results[i], outputs);
    }
  }

  void write(const std::string& name, ValueId value, const YamlNode& where) {
    if (description_.find("internals") && !writable_.contains(name)) {
      where.fail(fmt::format("'{}' is among neither the internals nor the outputs", name));
    }
    tensors_[name] = value;
  }

  // `y: x` says that y is like x, and `y: {shape: [...], dtype: ...}` says so outright.
  void check_shape(const YamlNode& stated) const {
    const TensorDesc desc =
        stated.is_scalar() ? builder_.desc(tensor(stated)) : read_desc(substituted(stated));
    const ValueId made = tensor(YamlNode::scalar(stated.key(), stated.place()));
    try {
      check_stated(stated.key(), desc, builder_.desc(made));
    } catch (const InputError& error) {
      stated.fail(error.cause());
    }
  }

  LayerBuilder& builder_;
  const YamlNode& description_;
  std::set<std::string> writable_;          // if it lists its internals
  std::map<std::string, ValueId> tensors_;  // a name that is written again means its latest value
};

}  // namespace

std::vector<ValueId> LayerBuilder::add_described(const YamlNode& description) {
  return DescribedLayer(*this, description).build();
}

void check_expansion(const YamlNode& job) {
  const YamlNode* layers = job.find("layers");
  if (layers != nullptr && !layers->is_map()) layers = nullptr;
  std::map<std::string, double> counts;
  if (const YamlNode* graph = job.find("graph")) count_nodes(*graph, layers, counts, 0);
  if (layers == nullptr) return;
  for (const YamlNode& layer : layers->entries()) count_nodes(layer, layers, counts, 0);
}

Layer read_layer(const std::string& name, const YamlNode& description) {
  description.allow_keys(job_keys(JobPart::Layer));
  Layer layer{
      .name = name,
      .inputs = read_names(description.find("inputs")),
      .outputs = read_names(&description.at("outputs")),
      .build = [description](LayerBuilder& builder) { return builder.add_described(description); }};
  if (layer.outputs.empty()) description.at("outputs").fail("a graph needs an output");
  if (const YamlNode* text = description.find("description")) layer.description = text->as_string();
  const YamlNode* defaults = parameters_of(description);
  if (defaults != nullptr && !defaults->entries().empty()) layer.parameters = emit_yaml(*defaults);
  return layer;
}

}  // namespace aicsim::host::graphs
