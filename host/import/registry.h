// The mappings and scope fusions that have been registered, the built-in ones first.
#pragma once

#include <string>
#include <vector>

#include "host/import/plugin.h"

namespace aicsim::host::importer {

// Null if there is none.
const Mapping* registered_mapping(const SourceNode& node, Framework framework);
// That one. Failing it, a custom operator maps to the registered
// operator of exactly its name. Throws InputError, saying why there is none.
Mapping mapping_for(const SourceNode& node, Framework framework);
// What the mapping makes of a node.
Values map_node(const Mapping& mapping, const Node& node);

const std::vector<Mapping>& all_mappings();
const std::vector<ScopeFusion>& all_scope_fusions();

void register_onnx_mappings();
void register_tensorflow_mappings();

}  // namespace aicsim::host::importer
