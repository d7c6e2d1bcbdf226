// What the passes share: building one graph from another, and looking at who reads what.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/graphs/graph.h"
#include "kernels/ops/fused/fused.h"

namespace aicsim::host::graphs {

using Attrs = std::map<std::string, kernels::AttrValue>;
using Inputs = std::map<std::string, ValueId>;
using kernels::ops::fused::Role;

// A value of the old graph has a plain counterpart in the new one, or a changed one, in another
// type or layout, or both. Whichever is missing is made by `convert` when it is first asked for.
class Rewriter {
 public:
  enum class Form : uint8_t { Plain, Changed };
  // Given the old value, its counterpart in the other form, and the form that is wanted.
  using Convert = std::function<ValueId(ValueId old, ValueId other, Form wanted)>;

  explicit Rewriter(const Graph& from, Convert convert = {});

  ValueId get(ValueId old, Form form = Form::Plain);
  void set(ValueId old, ValueId now, Form form = Form::Plain);
  // The same for a value that keeps its own name and origin.
  void alias(ValueId old, ValueId now) { counterparts_[{old, Form::Plain}] = now; }
  Inputs plain_inputs(const Node& node);

  void copy(const Node& node);
  // The node with other inputs, and these attributes changed. Its outputs are not yet `set`.
  std::vector<ValueId> vary(const Node& node, Inputs inputs, Attrs changed = {});
  // A node of one output that the compiler adds.
  ValueId insert(NodeSpec spec, std::vector<size_t> sources = {});

  Graph finish();

  Graph graph;

 private:
  const Graph& from_;
  Convert convert_;
  std::map<std::pair<ValueId, Form>, ValueId> counterparts_;
};

class Readers {
 public:
  explicit Readers(const Graph& graph);

  const std::vector<size_t>& nodes(ValueId value) const { return nodes_[value]; }  // each once
  bool is_output(ValueId value) const { return is_output_[value]; }
  bool is_read(ValueId value) const { return is_output(value) || !nodes(value).empty(); }
  // The one node that reads it, if it is not an output.
  std::optional<size_t> only(ValueId value) const;
  // Whether nothing reads any of the node's outputs but the first.
  bool reads_only_first(const Node& node) const;

 private:
  std::vector<std::vector<size_t>> nodes_;
  std::vector<bool> is_output_;
};

// Those that the node did not leave to their defaults.
Attrs given_attrs(const Node& node);
// Whether it is a launch for the AI Cores.
bool is_for_ai_core(const Graph& graph, const Node& node);
Role role_of(const Graph& graph, const Node& node, const configs::Chip& chip);
// The node's outputs if its inputs were these; nothing if its AI Core kernel would refuse them.
std::optional<std::vector<kernels::TensorDesc>> try_inputs(
    const Node& node, const std::map<std::string, kernels::TensorDesc>& changed);

}  // namespace aicsim::host::graphs
