// Public header: how a framework's operators become aicsim's. The built-in mappings and those of
// packages register alike. See docs/import.md.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "host/import/value.h"

namespace aicsim::host::importer {

enum class Framework : uint8_t { Onnx, TensorFlow };

using kernels::Engine;

struct SourceGraph;

// An attribute that has no counterpart here, such as a tensor of strings. Reading it is an error.
struct Unreadable {
  std::string cause;
};

// A bool is an integer, and a float32 is widened exactly. A shape is a list of integers.
using Attribute =
    std::variant<Unreadable, int64_t, double, std::string, Ints, Reals, std::vector<std::string>,
                 DType, Constant, std::shared_ptr<const SourceGraph>>;

// A node as its file has it.
struct SourceNode {
  std::string name;
  std::string type;
  std::string domain;  // empty for ONNX's own, and for TensorFlow
  int64_t opset = 1;   // the version of the domain that the model imports
  // Tensors by name; "" is one that is left out. TensorFlow's are "node" and "node:1", and its
  // files name only the outputs that something reads.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, Attribute> attrs;

  bool has(const std::string& attr) const { return attrs.contains(attr); }
  // These throw InputError if the attribute has another type, or is missing with no fallback.
  int64_t integer(const std::string& attr, std::optional<int64_t> fallback = {}) const;
  bool flag(const std::string& attr, bool fallback = false) const;
  double real(const std::string& attr, std::optional<double> fallback = {}) const;
  std::string text(const std::string& attr, std::optional<std::string> fallback = {}) const;
  Ints integers(const std::string& attr) const;
  Ints integers(const std::string& attr, Ints fallback) const;
  Reals reals(const std::string& attr) const;
  std::vector<std::string> texts(const std::string& attr) const;
  // From a type, or from ONNX's number for one.
  DType dtype(const std::string& attr, std::optional<DType> fallback = {}) const;
  Constant tensor(const std::string& attr) const;
};

// A source node with the values of its inputs.
struct Node : SourceNode {
  Values operands;
  // Imports the graph in an attribute, on these inputs, and returns its outputs.
  std::function<Values(const std::string& attr, const Values& inputs)> inline_graph;

  // Throws InputError if it is left out.
  const Value& input(size_t index) const;
  Value optional_input(size_t index) const;
  bool wants_output(size_t index) const;
};

struct Mapping {
  Framework framework = Framework::Onnx;
  std::string type;    // the original one
  std::string domain;  // "*" matches any
  int64_t first_opset = 1;
  int64_t last_opset = INT64_MAX;
  // AiCore leaves to the AI CPU only what an AI Core cannot do, such as float64. AiCpu puts there
  // every node that the mapping makes, but for those of an `expand` that have no AI CPU kernel.
  Engine engine = Engine::AiCore;

  // One to one: a node of this operator, with the inputs in order. Empty means `type`.
  std::string op;
  // Its attributes. Null takes each from the source's attribute of the same name.
  std::function<Attrs(const SourceNode&)> convert;
  // One to many, in place of those two: builds the node's outputs from its inputs.
  std::function<Values(const Node&)> expand;

  // If set, a node with any other attribute is refused, since ignoring it could change the result.
  std::optional<std::vector<std::string>> known_attrs;
};

// Where several match a node, the one that was registered last is used.
void register_mapping(Mapping mapping);

// The nodes whose names start with `name` and a slash.
struct Scope {
  std::string name;
  std::vector<const SourceNode*> nodes;  // each after those that it reads
  std::vector<std::string> inputs;       // the tensors that they read from outside
  std::vector<std::string> outputs;      // theirs that something outside reads
  // The node that makes a tensor, inside the scope or not; null for an input of the model.
  std::function<const SourceNode*(const std::string& tensor)> producer;

  int64_t count(const std::string& type) const;
  // The elements of a tensor that comes from a Const, through any Identity nodes.
  std::optional<Reals> constant(const std::string& tensor) const;
};

// Many to one. Inner scopes are tried before those around them.
struct ScopeFusion {
  Framework framework = Framework::TensorFlow;
  std::string name;  // a fusion replaces an earlier one of its name
  // If the scope matches, the node that replaces it, which is then mapped like any other. It takes
  // the scope's name and outputs unless it has its own.
  std::function<std::optional<SourceNode>(const Scope&)> fuse;
};

void register_scope_fusion(ScopeFusion fusion);

}  // namespace aicsim::host::importer
