#include "host/import/onnx/mappings.h"

#include <algorithm>

#include "host/import/registry.h"

namespace aicsim::host::importer {
namespace {

Mapping onnx_mapping(std::string_view type, std::string_view attrs) {
  Mapping mapping{.type = std::string(type)};
  if (const size_t colons = type.find("::"); colons != std::string_view::npos) {
    mapping.domain = type.substr(0, colons);
    mapping.type = type.substr(colons + 2);
  }
  mapping.known_attrs.emplace();
  for (size_t start = 0; start < attrs.size();) {
    const size_t end = std::min(attrs.find(' ', start), attrs.size());
    mapping.known_attrs->emplace_back(attrs.substr(start, end - start));
    start = end + 1;
  }
  return mapping;
}

}  // namespace

OnnxRow::OnnxRow(std::string_view type, std::string_view attrs, Value (*expand)(const Node&))
    : mapping(onnx_mapping(type, attrs)) {
  mapping.expand = [expand](const Node& node) { return Values{expand(node)}; };
}

OnnxRow::OnnxRow(std::string_view type, std::string_view attrs, Values (*expand)(const Node&))
    : mapping(onnx_mapping(type, attrs)) {
  mapping.expand = expand;
}

OnnxRow::OnnxRow(std::string_view type, std::string_view attrs, const char* op, Engine engine)
    : mapping(onnx_mapping(type, attrs)) {
  mapping.op = op;
  mapping.engine = engine;
}

void register_rows(const std::vector<OnnxRow>& rows) {
  for (const OnnxRow& row : rows) register_mapping(row.mapping);
}

std::optional<Ints> listed(const Node& node, const std::string& attr, size_t input) {
  if (node.has(attr)) return node.integers(attr);
  if (const Value operand = node.optional_input(input)) return operand.integers();
  return std::nullopt;
}

void register_onnx_mappings() {
  register_onnx_math();
  register_onnx_shapes();
  register_onnx_indexing();
  register_onnx_layers();
  register_onnx_windows();
  register_onnx_sampling();
  register_onnx_attention();
  register_onnx_quantised();
  register_onnx_recurrent();
  register_onnx_losses();
  register_onnx_control();
}

}  // namespace aicsim::host::importer
