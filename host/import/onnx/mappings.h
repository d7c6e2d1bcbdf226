// The built-in mappings of ONNX's operators, by family.
#pragma once

#include <string_view>

#include "host/import/lowering/windows.h"
#include "host/import/plugin.h"

namespace aicsim::host::importer {

// A row of a family's table, for every opset. `attrs` are all that the node may have, separated by
// spaces. `type` may be "domain::Type".
struct OnnxRow {
  OnnxRow(std::string_view type, std::string_view attrs, Value (*expand)(const Node&));
  OnnxRow(std::string_view type, std::string_view attrs, Values (*expand)(const Node&));
  // One to one, with the attributes under their own names.
  OnnxRow(std::string_view type, std::string_view attrs, const char* op,
          Engine engine = Engine::AiCore);

  Mapping mapping;
};

void register_rows(const std::vector<OnnxRow>& rows);

// A list that older opsets have as an attribute and newer ones as an input; nullopt if neither.
std::optional<Ints> listed(const Node& node, const std::string& attr, size_t input);
// From kernel_shape, strides, dilations, pads and auto_pad.
Windows onnx_windows(const Node& node, const Value& x, const Ints& kernel);

void register_onnx_math();
void register_onnx_shapes();
void register_onnx_indexing();
void register_onnx_layers();
void register_onnx_windows();
void register_onnx_sampling();
void register_onnx_attention();
void register_onnx_quantised();
void register_onnx_recurrent();
void register_onnx_losses();
void register_onnx_control();

}  // namespace aicsim::host::importer
