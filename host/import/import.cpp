#include "host/import/import.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "configs/text_file.h"
#include "host/graphs/evaluate.h"
#include "host/import/inputs.h"
#include "host/import/lowering/algebra.h"
#include "host/packages/lookup.h"
#include "host/python/plugins.h"
#include "isa/support/names.h"

namespace aicsim::host::importer {
namespace {

std::string model_bytes(const std::string& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) {
    refuse("it is a folder; a model is an .onnx file, or a frozen graph's .pb");
  }
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) refuse("cannot read it: {}", configs::why_not_opened(path, error.value()));
  if (size == 0) refuse("the file is empty");
  if (!limits::kProtobufBytes.allows(size))
    refuse("{}; larger weights are external data", limits::kProtobufBytes.refusal());
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    refuse("cannot read it");
  }
  return bytes;
}

SourceModel read_model(const std::string& path) {
  const std::string bytes = model_bytes(path);
  if (bytes.starts_with("version https://git-lfs")) {
    refuse("it is a Git LFS pointer, and not the model; `git lfs pull` fetches that");
  }
  if (bytes.starts_with("PK\3\4")) {
    refuse("it is a zip archive, as a PyTorch or Keras checkpoint is; export the model to ONNX");
  }
  std::optional<SourceModel> model = read_onnx(bytes, path);
  if (!model) model = read_tensorflow(bytes);
  if (model) return std::move(*model);
  if (path.ends_with("saved_model.pb")) refuse("a SavedModel must be frozen into a GraphDef first");
  refuse("the file is truncated, or is neither an ONNX model nor a TensorFlow frozen graph");
}

// TensorFlow's users write both "x" and "x:0".
ImportOptions with_plain_names(const ImportOptions& options) {
  ImportOptions plain = options;
  plain.inputs.clear();
  plain.shapes.clear();
  for (const auto& [name, data] : options.inputs) plain.inputs[without_output_zero(name)] = data;
  for (const auto& [name, shape] : options.shapes) plain.shapes[without_output_zero(name)] = shape;
  for (std::string& name : plain.outputs) name = without_output_zero(name);
  return plain;
}

void choose_outputs(SourceModel& model, const std::vector<std::string>& outputs) {
  SourceGraph& graph = model.graph;
  graph.outputs = outputs;
  std::vector<std::string> known;
  for (const SourceInput& input : graph.inputs) known.push_back(input.name);
  for (const auto& [name, weight] : graph.weights) known.push_back(name);
  for (SourceNode& node : graph.nodes) {
    // TensorFlow's file names no output that nothing reads.
    for (int index = 1; model.framework == Framework::TensorFlow && index < 64; ++index) {
      const std::string name = node.name + ":" + std::to_string(index);
      if (std::ranges::count(outputs, name) == 0) continue;
      node.outputs.resize(std::max<size_t>(node.outputs.size(), index + 1));
      node.outputs[index] = name;
    }
    known.insert(known.end(), node.outputs.begin(), node.outputs.end());
  }
  std::erase(known, "");
  for (const std::string& name : outputs) {
    if (std::ranges::count(known, name) == 0)
      refuse("the model has no tensor '{}'; {}", name, suggest(name, known));
  }
}

// A result in an input's own memory is copied out of it, as on a device.
Value as_output(const Value& value) {
  const graphs::Graph& graph = Construction::current().graph;
  graphs::ValueId source = value.id();
  while (const std::optional<size_t> producer = graph.value(source).producer) {
    if (!graph.nodes()[*producer].is_view()) return value;
    source = graph.nodes()[*producer].inputs.at("x");
  }
  return graph.value(source).is_input() ? emit("Identity", {value}) : value;
}

// Without what was computed only for a shape, or tried and not used.
graphs::Graph live_part(const graphs::Graph& all) {
  graphs::Graph live;
  live.seed = all.seed;
  std::map<graphs::ValueId, graphs::ValueId> copies;
  for (const graphs::ValueId id : all.inputs()) {
    copies[id] = live.add_input(all.value(id).name, all.desc(id), all.value(id).data);
  }
  const auto copy_of = [&](graphs::ValueId id) {
    if (!copies.contains(id))
      copies[id] = live.add_constant(all.value(id).name, all.desc(id), all.value(id).data);
    return copies.at(id);
  };
  std::vector<graphs::ValueId> results;
  for (const graphs::Output& output : all.outputs()) results.push_back(output.value);
  for (const size_t index : graphs::nodes_behind(all, results)) {
    const graphs::Node& node = all.nodes()[index];
    graphs::NodeSpec spec{.name = node.name, .attrs = node.call.attrs, .engine = node.engine};
    for (const std::string& name : node.call.defaulted_attrs) spec.attrs.erase(name);
    for (const auto& [name, id] : node.inputs) spec.inputs[name] = copy_of(id);
    for (const graphs::ValueId id : node.outputs) spec.output_names.push_back(all.value(id).name);
    const std::vector<graphs::ValueId> outputs = live.add(node.op, std::move(spec));
    for (size_t i = 0; i < outputs.size(); ++i) copies[node.outputs[i]] = outputs[i];
  }
  for (const graphs::Output& output : all.outputs())
    live.add_output(output.name, copy_of(output.value));
  return live;
}

// Leaves the nodes that are to be mapped, in their order.
void prepare_source(SourceModel& model, const ImportOptions& options) {
  SourceGraph& source = model.graph;
  if (!options.outputs.empty()) choose_outputs(model, options.outputs);
  const size_t declared_inputs = source.inputs.size();
  cut_at_given_tensors(source, options);
  if (!options.outputs.empty() || source.inputs.size() > declared_inputs) keep_only_needed(source);
  sort_nodes(source);
  if (model.framework == Framework::TensorFlow) keep_only_needed(source);  // not its assertions
  if (source.outputs.empty()) refuse("the model has no outputs; name some with --fetch");
  if (options.fuses_scopes) fuse_scopes(source, model.framework);
}

graphs::Graph graph_of(const SourceModel& model, const ImportOptions& options) {
  const SourceGraph& source = model.graph;
  Construction work;
  work.graph.seed = options.seed;
  Translation translation(work, model.framework);
  Translation::Tensors tensors = add_inputs(source, options, translation);
  translation.map_graph(source, tensors);
  translation.report_faults();

  const bool gives_all_outputs =
      model.framework == Framework::TensorFlow && options.outputs.empty();
  work.engine = Engine::AiCore;
  for (const std::string& output : source.outputs) {
    if (!tensors.contains(output)) refuse("nothing makes the output '{}'", output);
    std::string name = output;
    for (int index = 1; tensors.contains(name); name = fmt::format("{}:{}", output, index++)) {
      if (std::ranges::count(work.graph.outputs(), name, &graphs::Output::name) > 0) break;
      work.source_name = name;
      work.graph.add_output(name, as_output(tensors.at(name)).id());
      if (!gives_all_outputs) break;
    }
  }
  return live_part(work.graph);
}

void with_source(const std::string& path, const ImportOptions& options,
                 const std::function<void(const SourceModel&, const ImportOptions&)>& use) {
  packages::load_package_libraries();
  load_deployed_python_plugins();
  try {
    const Allowance allowance;
    SourceModel model = read_model(path);
    limits::kGraphEnds.check(std::max(model.graph.inputs.size(), model.graph.outputs.size()));
    const ImportOptions own =
        model.framework == Framework::Onnx ? options : with_plain_names(options);
    prepare_source(model, own);
    use(model, own);
  } catch (const InputError& error) {
    if (!error.place().file.empty()) throw;
    throw InputError({path}, error.cause());
  }
}

}  // namespace

ImportedModel import_model(const std::string& path, const ImportOptions& options) {
  ImportedModel imported;
  with_source(path, options, [&](const SourceModel& model, const ImportOptions& own) {
    imported = {graph_of(model, own), model.external_files};
  });
  imported.files.insert(imported.files.begin(), path);
  return imported;
}

void check_model(const std::string& path, const ImportOptions& options) {
  with_source(path, options, [](const SourceModel& model, const ImportOptions&) {
    Construction work;
    Translation translation(work, model.framework);
    for (const SourceInput& input : model.graph.inputs) {
      const auto* unreadable = std::get_if<Unreadable>(&input.dtype);
      if (unreadable != nullptr) translation.note_fault("the input", input.name, unreadable->cause);
    }
    translation.note_unsupported(model.graph);
    translation.report_faults();
  });
}

}  // namespace aicsim::host::importer
