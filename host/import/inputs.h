// A model's inputs, as the file declares them and the user settles them.
#pragma once

#include "host/import/import.h"
#include "host/import/translation.h"

namespace aicsim::host::importer {

// Makes inputs of the weights and the nodes' outputs that the options give data for. Refuses a name
// in the options that the graph does not have.
void cut_at_given_tensors(SourceGraph& graph, const ImportOptions& options);

// Adds the inputs to the graph in the making. Those that cannot be are noted as faults.
Translation::Tensors add_inputs(const SourceGraph& graph, const ImportOptions& options,
                                Translation& translation);

}  // namespace aicsim::host::importer
