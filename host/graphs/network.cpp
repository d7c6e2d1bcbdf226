// Reads a job's network, and gives the job that network's inputs and outputs.
#include "host/graphs/network.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/graphs/layer.h"
#include "host/graphs/layer_text.h"
#include "host/import/import.h"
#include "host/jobs/job_form.h"
#include "host/jobs/sections.h"
#include "host/jobs/tensor_sections.h"
#include "host/runs/host_memory.h"
#include "host/runs/stopwatch.h"
#include "isa/support/names.h"

namespace aicsim::host::graphs {
namespace {

const YamlNode* layer_as_op(const YamlNode& document) {
  const YamlNode* op = document.find("op");
  return op != nullptr && op->is_scalar() && find_layer(op->as_string()) ? op : nullptr;
}

void check_network_keys(const YamlNode& root) {
  const bool is_model = root.find("model") != nullptr;
  const char* own = is_model ? "model" : root.find("graph") ? "graph" : "op";
  for (const std::string_view key : {"graph", "op", "kernel"}) {
    const YamlNode* node = root.find(key);
    if (node != nullptr && key != own) node->fail(fmt::format("the job already has '{}'", own));
  }
  for (const char* key : {"tiling", "algorithm"}) {
    if (const YamlNode* node = root.find(key)) {
      node->fail("a network has many kernels; `aicsim tune` puts their tilings in a --bank");
    }
  }
  root.allow_keys(job_keys(is_model ? JobPart::ModelJob : JobPart::GraphJob));
}

void read_compiler_settings(const YamlNode& root, Network& network) {
  if (const YamlNode* node = root.find("precision")) {
    network.in_float16 = node->as_choice({"model", "fp16", "float16", "half"}) > 0;
  }
  if (const YamlNode* node = root.find("fusion")) network.fuses = node->as_bool();
  if (const YamlNode* node = root.find("streams")) {
    network.streams = static_cast<int>(node->as_integer(1, kMostStreams));
  }
}

bool has_key(const YamlNode& tensor, const char* key) {
  return tensor.is_map() && tensor.find(key) != nullptr;
}

// Whether it gives the values, and does not leave them to be chosen.
bool gives_values(const YamlNode& tensor, const JobOptions& options) {
  return !tensor.is_map() || has_key(tensor, "file") || options.arrays.contains(tensor.key()) ||
         (has_key(tensor, "fill") && has_key(tensor, "shape") && has_key(tensor, "dtype"));
}

// In the domain of the operators that read it.
Fill fill_for(const Graph& graph, ValueId input) {
  const DType dtype = graph.desc(input).dtype;
  std::set<ValueId> views{input};
  std::optional<int64_t> entries;
  double low = -1;
  double high = 1;
  for (const Node& node : graph.nodes()) {
    for (const auto& [name, id] : node.inputs) {
      if (!views.contains(id)) continue;
      const kernels::InputSpec& spec = *node.op->find_input(name);
      if (node.is_view()) views.insert(node.outputs.front());
      if (spec.indexed_entries) {
        entries = std::min(entries.value_or(INT64_MAX), spec.indexed_entries(node.call));
      } else if (spec.fill_low > low) {
        low = spec.fill_low;
        high = spec.fill_high;
      }
    }
  }
  return entries ? uniform_fill(dtype, 0, static_cast<double>(std::max<int64_t>(*entries, 1) - 1))
                 : uniform_fill(dtype, low, high);
}

// Reads the job's inputs, and the values of those that it gives.
std::map<std::string, Data> read_given_inputs(const JobOptions& options,
                                              const std::filesystem::path& folder, Job& job,
                                              bool only_given) {
  std::set<std::string> given;
  for (YamlNode node : entries_of(job.document, "inputs")) {
    if (gives_values(node, options)) given.insert(node.key());
    if (node.is_map()) node.erase("constant");
    if (only_given && !given.contains(node.key())) continue;
    const auto array = options.arrays.find(node.key());
    const bool is_empty = array != options.arrays.end() && array->second.desc.elements() == 0;
    job.inputs.push_back(is_empty ? JobInput{node.key(), array->second.desc}
                                  : read_input(node, folder, job));
  }
  give_arrays(options, job);
  check_memory_for_inputs(job, [&](const JobInput& input) { return given.contains(input.name); });
  std::map<std::string, Data> data;
  for (const JobInput& input : job.inputs) {
    if (given.contains(input.name)) data[input.name] = make_data(read_input_bytes(job, input));
  }
  return data;
}

Graph import_for(const JobOptions& options, const std::filesystem::path& folder, Job& job) {
  const YamlNode& root = job.document;
  importer::ImportOptions wishes{.seed = job.seed};
  if (const YamlNode* names = root.find("fetch")) {
    for (const YamlNode& name : names->is_scalar() ? std::vector{*names} : names->items()) {
      wishes.outputs.push_back(name.as_string());
    }
  }
  if (const YamlNode* node = root.find("scope_fusion")) wishes.fuses_scopes = node->as_bool();
  const std::string path = read_path(root.at("model"), folder).string();
  std::map<std::string, Data> data;
  try {
    data = read_given_inputs(options, folder, job, true);
  } catch (const InputError&) {
    // A file may hold something that is no tensor because the model takes that.
    importer::check_model(path, wishes);
    throw;
  }
  for (const JobInput& input : job.inputs)
    wishes.inputs[input.name] = {input.desc, data.at(input.name)};
  for (const YamlNode& node : entries_of(root, "inputs")) {
    if (data.contains(node.key())) continue;
    node.allow_keys(job_keys(JobPart::RandomModelInput));
    if (const YamlNode* shape = node.find("shape")) wishes.shapes[node.key()] = read_shape(*shape);
  }
  for (const YamlNode& dim : entries_of(root, "dims")) wishes.dims[dim.key()] = dim.as_integer(0);
  importer::ImportedModel model = importer::import_model(path, wishes);
  job.files.insert(job.files.end(), model.files.begin(), model.files.end());
  return std::move(model.graph);
}

Graph build_for(const JobOptions& options, const std::filesystem::path& folder, Job& job,
                std::string& name) {
  const YamlNode& root = job.document;
  Graph graph;
  graph.seed = job.seed;
  check_expansion(root);
  LayerBuilder builder(graph);
  const YamlNode* layers = root.find("layers");  // or Python files, which have been run
  for (const YamlNode& layer :
       layers != nullptr && layers->is_map() ? layers->entries() : std::vector<YamlNode>{}) {
    if (!may_name_a_layer(layer.key())) layer.fail("an operator has this name");
    builder.define(read_layer(layer.key(), layer));
  }
  const YamlNode& what = root.find("graph") ? root.at("graph") : root.at("op");
  if (!what.is_scalar()) {
    if (const YamlNode* own = what.find("name")) name = own->as_string();
    Layer layer = read_layer("the graph", what);
    if (what.find("inputs") == nullptr) {
      for (const YamlNode& input : entries_of(root, "inputs")) layer.inputs.push_back(input.key());
    }
    builder.define(std::move(layer));
  }
  Operation whole{.op = what.is_scalar() ? what.as_string() : "the graph",
                  .place = what.place(),
                  .is_whole_graph = true};
  const Layer* layer = builder.find(whole.op);
  const std::shared_ptr<const kernels::Operator> op =
      layer ? nullptr : find_node_operator(whole.op);
  if (layer == nullptr && !op) what.fail(unknown_operator(whole.op));
  if (what.is_scalar()) name = layer ? layer->name : op->name;
  if (const YamlNode* attrs = root.find("attrs")) whole.parameters = *attrs;

  std::map<std::string, Data> data = read_given_inputs(options, folder, job, false);
  for (const JobInput& input : job.inputs) {
    whole.named_operands[input.name] = graph.add_input(input.name, input.desc, data[input.name]);
  }
  const std::vector<ValueId> outputs = builder.add(whole);
  for (size_t i = 0; i < outputs.size(); ++i) {
    graph.add_output(layer ? layer->outputs[i] : op->output_name(i), outputs[i]);
  }
  return graph;
}

// The values of those that the job gave are by now in the graph.
void adopt_inputs(const JobOptions& options, Network& network, Job& job) {
  const Graph& graph = network.graph;
  job.inputs.clear();
  for (const ValueId id : graph.inputs()) {
    const Value& input = graph.value(id);
    job.inputs.push_back({input.name, input.desc, input.data ? Fill{} : fill_for(graph, id)});
  }
  for (const YamlNode& node : entries_of(job.document, "inputs")) {
    const auto input = std::ranges::find(job.inputs, node.key(), &JobInput::name);
    const bool is_given = gives_values(node, options);
    if (input == job.inputs.end()) {
      if (is_given) continue;  // the importer has taken it, under the model's own spelling
      node.fail("the model has no such input; " + suggest(node.key(), names_of(job.inputs)));
    }
    if (has_key(node, "constant") && node.at("constant").as_bool())
      network.weights.insert(node.key());
    if (is_given) continue;
    if (has_key(node, "dtype") && read_dtype(node.at("dtype")) != input->desc.dtype) {
      node.at("dtype").fail("this tensor is " + describe(input->desc));
    }
    if (has_key(node, "fill")) input->source = read_fill(node.at("fill"), input->desc.dtype);
  }
}

void adopt_outputs(const Graph& graph, const std::filesystem::path& folder, Job& job) {
  const YamlNode* section = job.document.find("outputs");
  if (section != nullptr) section->allow_keys(names_of(graph.outputs()));
  for (const Output& output : graph.outputs()) {
    const YamlNode* node = section ? section->find(output.name) : nullptr;
    const TensorDesc& desc = graph.desc(output.value);
    job.outputs.push_back(node ? read_output(*node, desc, folder, job)
                               : JobOutput{output.name, desc});
  }
}

}  // namespace

bool is_network_job(const YamlNode& document) {
  return document.find("model") != nullptr || document.find("graph") != nullptr ||
         layer_as_op(document) != nullptr;
}

void read_network(const JobOptions& options, const std::filesystem::path& folder, Job& job) {
  const Stopwatch watch;
  const YamlNode& root = job.document;
  check_network_keys(root);
  Network network{.name = job.name};
  read_compiler_settings(root, network);
  if (const YamlNode* model = root.find("model")) {
    network.name = std::filesystem::path(model->as_string()).filename().string();
    network.graph = import_for(options, folder, job);
  } else {
    network.graph = build_for(options, folder, job, network.name);
  }
  adopt_inputs(options, network, job);
  adopt_outputs(network.graph, folder, job);
  network.seconds_to_read = watch.seconds();
  job.network = std::make_shared<const Network>(std::move(network));
}

}  // namespace aicsim::host::graphs
