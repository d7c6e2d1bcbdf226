#include "host/import/registry.h"

#include <algorithm>
#include <utility>

#include "host/import/lowering/algebra.h"

namespace aicsim::host::importer {
namespace {

struct Plugins {
  std::vector<Mapping> mappings;
  std::vector<ScopeFusion> fusions;
};

Plugins& plugins() {
  static Plugins all;
  static bool has_builtins = false;
  if (!std::exchange(has_builtins, true)) {
    register_onnx_mappings();
    register_tensorflow_mappings();
  }
  return all;
}

kernels::AttrValue converted_attribute(const SourceNode& node, const kernels::AttrSpec& spec) {
  using kernels::AttrType;
  switch (spec.type) {
    case AttrType::Bool:
      return node.flag(spec.name);
    case AttrType::Int:
      return node.integer(spec.name);
    case AttrType::Float:
      return node.real(spec.name);
    case AttrType::String:
      return node.text(spec.name);
    case AttrType::Ints:
      return node.integers(spec.name);
    case AttrType::Type:
      return node.dtype(spec.name);
    case AttrType::Floats:
      return node.reals(spec.name);
    case AttrType::Strings:
      return node.texts(spec.name);
    case AttrType::Bools: {
      const Ints flags = node.integers(spec.name);
      return std::vector<bool>(flags.begin(), flags.end());
    }
    default:
      refuse("the attribute '{}' is a list of lists, which needs a conversion", spec.name);
  }
}

// TensorFlow also lists a node's types, the lengths of its lists of inputs, and notes of its own.
bool is_bookkeeping(const std::string& name, const Attribute& attr) {
  return name.starts_with('_') || name == "N" || std::holds_alternative<DType>(attr);
}

Attrs attributes_by_name(const SourceNode& node, const kernels::Operator& op) {
  Attrs attrs;
  for (const auto& [name, attr] : node.attrs) {
    const auto spec = std::ranges::find(op.attrs, name, &kernels::AttrSpec::name);
    if (spec != op.attrs.end()) {
      attrs[name] = converted_attribute(node, *spec);
    } else if (!is_bookkeeping(name, attr)) {
      refuse("the operator {} has no attribute '{}'", op.name, name);
    }
  }
  return attrs;
}

bool is_for_type(const Mapping& mapping, const SourceNode& node, Framework framework) {
  return mapping.framework == framework && mapping.type == node.type &&
         (mapping.domain == "*" || mapping.domain == node.domain);
}

std::string opset_range(const Mapping& mapping) {
  if (mapping.last_opset == INT64_MAX) return fmt::format("{} and later", mapping.first_opset);
  if (mapping.last_opset == mapping.first_opset) return std::to_string(mapping.first_opset);
  return fmt::format("{} to {}", mapping.first_opset, mapping.last_opset);
}

}  // namespace

void register_mapping(Mapping mapping) {
  if (mapping.type.empty()) refuse("a mapping must name the type that it maps");
  if (mapping.first_opset > mapping.last_opset) {
    refuse("the mapping of {} is for no opset: {}", mapping.type, opset_range(mapping));
  }
  if (mapping.expand && (mapping.convert || !mapping.op.empty())) {
    refuse("the mapping of {} has `expand`, so `op` and `convert` would be ignored", mapping.type);
  }
  if (mapping.domain == "ai.onnx") mapping.domain.clear();
  plugins().mappings.push_back(std::move(mapping));
}

void register_scope_fusion(ScopeFusion fusion) {
  if (!fusion.fuse) refuse("the scope fusion '{}' has no function", fusion.name);
  std::erase_if(plugins().fusions, [&](const ScopeFusion& old) { return old.name == fusion.name; });
  plugins().fusions.push_back(std::move(fusion));
}

const std::vector<Mapping>& all_mappings() { return plugins().mappings; }
const std::vector<ScopeFusion>& all_scope_fusions() { return plugins().fusions; }

const Mapping* registered_mapping(const SourceNode& node, Framework framework) {
  for (size_t i = all_mappings().size(); i-- > 0;) {
    const Mapping& mapping = all_mappings()[i];
    if (!is_for_type(mapping, node, framework)) continue;
    if (node.opset >= mapping.first_opset && node.opset <= mapping.last_opset) return &mapping;
  }
  return nullptr;
}

Mapping mapping_for(const SourceNode& node, Framework framework) {
  if (const Mapping* mapping = registered_mapping(node, framework)) return *mapping;
  std::vector<std::string> other_opsets;
  for (const Mapping& mapping : all_mappings()) {
    if (is_for_type(mapping, node, framework)) other_opsets.push_back(opset_range(mapping));
  }
  if (!other_opsets.empty()) {
    refuse("it is unsupported in opset {}, and mapped for {}", node.opset,
           fmt::join(other_opsets, ", "));
  }
  // ONNX's own operators mean what its standard says, whatever ours of the same name do.
  const bool may_be_custom = framework == Framework::TensorFlow || !node.domain.empty();
  const kernels::Operator* op = may_be_custom ? kernels::find_operator(node.type) : nullptr;
  if (op == nullptr || op->name != node.type) refuse("unsupported operator");
  return {.framework = framework, .type = node.type, .domain = node.domain};
}

Values map_node(const Mapping& mapping, const Node& node) {
  for (const auto& [name, attr] : node.attrs) {
    if (!mapping.known_attrs || std::ranges::count(*mapping.known_attrs, name) > 0) continue;
    if (!name.starts_with('_')) refuse("its attribute '{}' is not supported", name);
  }
  if (mapping.expand) return mapping.expand(node);
  const std::string& name = mapping.op.empty() ? mapping.type : mapping.op;
  const kernels::Operator* op = kernels::find_operator(name);
  if (op == nullptr) refuse("it maps to the operator '{}', which is not registered", name);
  if (mapping.engine == Engine::AiCpu && !op->ai_cpu) {
    refuse("it maps to the AI CPU, but {} has no kernel there", op->name);
  }
  return add_node(name, node.operands,
                  mapping.convert ? mapping.convert(node) : attributes_by_name(node, *op));
}

}  // namespace aicsim::host::importer
