#include "host/import/translation.h"

#include <algorithm>

#include "host/import/lowering/algebra.h"
#include "host/import/registry.h"
#include "isa/support/limits.h"

namespace aicsim::host::importer {
namespace {

using NestedGraph = std::shared_ptr<const SourceGraph>;

// Something within a subgraph failed, and has been noted.
class NestedFault : public InputError {
 public:
  NestedFault() : InputError("its subgraph cannot be imported") {}
};

std::string qualified_type(const SourceNode& node) {
  return node.domain.empty() ? node.type : node.domain + "::" + node.type;
}

}  // namespace

void Translation::map_graph(const SourceGraph& graph, Tensors& tensors, const std::string& prefix) {
  // A loop's body may add nothing to the graph, and so is counted here.
  limits::kGraphNodes.check(mapped_ += 1 + graph.weights.size() + graph.nodes.size());
  for (const auto& [name, weight] : graph.weights) {
    if (const auto* tensor = std::get_if<Constant>(&weight)) {
      tensors[name] = Value(work_.graph.add_constant(name, tensor->desc, tensor->bytes));
    } else {
      note_fault("the weight", name, std::get<Unreadable>(weight).cause);
    }
  }
  for (const SourceNode& node : graph.nodes) {
    try {
      map(node, tensors, prefix);
    } catch (const NestedFault&) {
      note_unsupported_within(node);
    } catch (const InputError& error) {
      note_fault(qualified_type(node), node.name, error.what());
      note_unsupported_within(node);
    }
  }
}

void Translation::map(const SourceNode& source, Tensors& tensors, const std::string& prefix) {
  const Mapping mapping = mapping_for(source, framework_);
  for (const std::string& tensor : tensors_read_by(source)) {
    if (tensors.contains(tensor)) continue;
    if (faults_.empty()) refuse("it reads '{}', which nothing makes", tensor);
    throw NestedFault();
  }
  limits::kGraphEnds.check(std::max(source.inputs.size(), source.outputs.size()));
  Node node{source};
  for (const std::string& input : source.inputs) {
    node.operands.push_back(input.empty() ? Value() : tensors.at(input));
  }
  const std::string name = prefix + source.name;
  const auto begin = [&] {
    work_.source_name = name;
    work_.engine = mapping.engine;
  };
  node.inline_graph = [&](const std::string& attr, const Values& inputs) {
    const auto* nested =
        source.has(attr) ? std::get_if<NestedGraph>(&source.attrs.at(attr)) : nullptr;
    if (nested == nullptr) refuse("the attribute '{}' must be a graph", attr);
    Tensors visible;
    for (const std::string& tensor : tensors_read_by(source)) visible[tensor] = tensors.at(tensor);
    Values outputs = inline_graph(**nested, inputs, std::move(visible));
    begin();
    return outputs;
  };
  begin();
  const size_t first_node = work_.graph.nodes().size();
  const size_t first_value = work_.graph.values().size();
  const Values results = map_node(mapping, node);
  name_after_source(first_node, name, results);

  for (size_t i = 0; i < std::max(results.size(), source.outputs.size()); ++i) {
    std::string tensor = node.wants_output(i) ? source.outputs[i] : "";
    const bool is_made = i < results.size() && results[i];
    if (!tensor.empty() && !is_made) refuse("its output {} is not supported", i);
    if (framework_ == Framework::TensorFlow && tensor.empty() && !source.outputs.empty()) {
      tensor = without_output_zero(fmt::format("{}:{}", source.name, i));
    }
    if (tensor.empty() || !is_made) continue;
    tensors.emplace(tensor, results[i]);
    if (results[i].id() >= first_value) work_.graph.value(results[i].id()).name = tensor;
  }
}

// The node that does the work takes the source's name: the only one, or else the convolution or
// product, or else the last. The others keep "source/Operator".
void Translation::name_after_source(size_t first_node, const std::string& name,
                                    const Values& results) {
  graphs::Graph& graph = work_.graph;
  std::vector<graphs::ValueId> open;
  if (!results.empty() && results.front()) open.push_back(results.front().id());
  std::set<size_t> made;
  while (!open.empty()) {
    const std::optional<size_t> producer = graph.value(open.back()).producer;
    open.pop_back();
    if (!producer || *producer < first_node || !made.insert(*producer).second) continue;
    for (const auto& [input, id] : graph.nodes()[*producer].inputs) open.push_back(id);
  }
  if (made.empty()) return;
  graphs::Node& chief = graph.node(std::ranges::max(made, {}, [&](size_t index) {
    const graphs::Node& node = graph.nodes()[index];
    return std::tuple(node.op->least_cube_macs != nullptr, !node.is_view(), index);
  }));
  chief.name = work_.unique_name(name);
}

Values Translation::inline_graph(const SourceGraph& graph, const Values& inputs, Tensors tensors) {
  if (inputs.size() != graph.inputs.size()) {
    refuse("its subgraph takes {} inputs, not {}", graph.inputs.size(), inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) tensors[graph.inputs[i].name] = inputs[i];
  for (const SourceNode& node : graph.nodes) {  // its own tensors hide those around it
    for (const std::string& output : node.outputs) tensors.erase(output);
  }
  map_graph(graph, tensors, work_.source_name + "/");
  Values outputs;
  for (const std::string& output : graph.outputs) {
    if (!tensors.contains(output)) throw NestedFault();
    outputs.push_back(tensors.at(output));
  }
  return outputs;
}

void Translation::note_unsupported(const SourceGraph& graph) {
  for (const SourceNode& node : graph.nodes) {
    try {
      mapping_for(node, framework_);
    } catch (const InputError& error) {
      note_fault(qualified_type(node), node.name, error.what());
    }
    note_unsupported_within(node);
  }
}

void Translation::note_unsupported_within(const SourceNode& source) {
  for (const auto& [name, attr] : source.attrs) {
    if (const auto* nested = std::get_if<NestedGraph>(&attr)) note_unsupported(**nested);
  }
}

void Translation::note_fault(const std::string& subject, const std::string& name,
                             const std::string& cause) {
  const auto [index, is_new] = fault_indices_.try_emplace({subject, cause}, faults_.size());
  if (is_new) faults_.push_back({subject, cause, name});
  faults_[index->second].names.insert(name);
}

void Translation::report_faults() const {
  std::vector<std::string> lines;
  for (const Fault& fault : faults_) {
    const size_t others = fault.names.size() - 1;
    lines.push_back(fmt::format("{} '{}'{}: {}", fault.subject, fault.first_name,
                                others > 0 ? fmt::format(" and {} more", others) : "",
                                fault.cause));
  }
  if (lines.size() == 1) refuse("{}", lines.front());
  if (!lines.empty()) {
    refuse("the model cannot be imported, for {} reasons:\n  {}", lines.size(),
           fmt::join(lines, "\n  "));
  }
}

}  // namespace aicsim::host::importer
