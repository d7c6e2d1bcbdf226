// The built-in mappings of TensorFlow's operators, by family.
#pragma once

#include "host/import/lowering/windows.h"
#include "host/import/plugin.h"

namespace aicsim::host::importer {

struct TensorFlowRow {
  TensorFlowRow(const char* type, Value (*expand)(const Node&));
  TensorFlowRow(const char* type, Values (*expand)(const Node&));
  // One to one, leaving out the node's attributes.
  TensorFlowRow(const char* type, const char* op, Engine engine = Engine::AiCore);

  Mapping mapping;
};

void register_tensorflow_rows(const std::vector<TensorFlowRow>& rows);

void register_tensorflow_math();
void register_tensorflow_arrays();
void register_tensorflow_layers();
void register_decode_bbox_fusion();

}  // namespace aicsim::host::importer
