// Public header: a model's file as a graph. See docs/import.md.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "host/graphs/graph.h"
#include "host/import/value.h"

namespace aicsim::host::importer {

struct ImportOptions {
  // Data for inputs, which also give them their shapes, and are converted to the model's types. A
  // weight or any other tensor that is named here becomes an input.
  std::map<std::string, Constant> inputs;
  std::map<std::string, Shape> shapes;  // of inputs
  std::map<std::string, int64_t> dims;  // symbolic extents, by name
  std::vector<std::string> outputs;     // in place of the model's own
  uint64_t seed = 0;                    // of the inputs that have no data
  bool fuses_scopes = true;
};

struct ImportedModel {
  graphs::Graph graph;             // its inputs and outputs have the model's names
  std::vector<std::string> files;  // all that were read: the model, and its external data
};

// An ONNX model or a TensorFlow frozen graph, told apart by their contents. Throws InputError,
// placed at the file, which lists every node that cannot be imported.
ImportedModel import_model(const std::string& path, const ImportOptions& options = {});

// Throws the same error for what no input could mend: a damaged file, and operators and kinds of
// input that are not supported.
void check_model(const std::string& path, const ImportOptions& options = {});

}  // namespace aicsim::host::importer
