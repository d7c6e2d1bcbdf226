// A model as its file has it, whatever the framework.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/import/plugin.h"

namespace aicsim::host::importer {

struct SourceExtent {
  std::optional<int64_t> size;
  std::string symbol;
};

struct SourceInput {
  std::string name;
  Attribute dtype;  // a DType, unless it is Unreadable
  std::optional<std::vector<SourceExtent>> shape;
};

struct SourceGraph {
  std::vector<SourceInput> inputs;
  std::map<std::string, Attribute> weights;  // each a Constant, unless it is Unreadable
  std::vector<SourceNode> nodes;
  std::vector<std::string> outputs;
  size_t expanded_nodes = 0;  // of a subgraph: with those of each use of its own subgraphs
};

struct SourceModel {
  Framework framework = Framework::Onnx;
  SourceGraph graph;
  std::vector<std::string> external_files;
};

// These give nullopt for bytes that are no such model, and throw InputError for one that is
// damaged. `path` is where external data are looked for.
std::optional<SourceModel> read_onnx(std::string_view bytes, const std::string& path);
std::optional<SourceModel> read_tensorflow(std::string_view bytes);

// The type that ONNX gives this number, or why there is none.
Attribute onnx_dtype(int64_t number);
// Throws InputError if it is Unreadable.
DType readable_dtype(const Attribute& dtype);

// "node" for "node:0", which is how a graph here spells TensorFlow's first output.
std::string without_output_zero(std::string tensor);

// What a node reads, with what its subgraphs take from around them.
std::vector<std::string> tensors_read_by(const SourceNode& node);
// Puts each node after those that it reads, and otherwise keeps their order. Refuses a cycle, a
// tensor that is made twice, and one that nothing makes unless the graph `is_nested`.
void sort_nodes(SourceGraph& graph, bool is_nested = false);
// Drops the nodes and inputs that the outputs do not depend on.
void keep_only_needed(SourceGraph& graph);
// Of a sorted graph, which stays so.
void fuse_scopes(SourceGraph& graph, Framework framework);

}  // namespace aicsim::host::importer
