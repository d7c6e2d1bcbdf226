// A network's run, for scripts and for people. docs/networks.md describes the files.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "host/graphs/run_network.h"
#include "host/results/write.h"

namespace aicsim::host {

// The launches of the nodes that compute the same operators, or the copies of one direction.
struct OperatorTime {
  std::string op;
  std::string engine;
  size_t nodes = 0;
  size_t launches = 0;
  Cycle cycles = 0;
};
// The slowest first.
std::vector<OperatorTime> time_by_operator(const graphs::NetworkRun& run);

// The node's or the tensor's name, and what the task does: "Conv2D+Relu", or "to_device".
std::string task_name(const graphs::NetworkRun& run, const graphs::NetworkTask& task);
std::string task_op(const graphs::NetworkRun& run, const graphs::NetworkTask& task);
// "nodes/3-conv1.html"
std::string page_file_name(const graphs::NetworkRun& run, size_t node);

// The larger of the cube's time for the products, and HBM's for the weights and inputs.
double network_roofline_us(const graphs::NetworkRun& run);
// A sentence on where the time goes.
std::string network_verdict(const graphs::NetworkRun& run);

// "resnet50.onnx in float16 on ascend910b1 (calibrated)"
std::string describe_network(const Job& job);
// The text of summary.json. Without `write_seconds` it has no host times, and so never varies.
std::string summary_json(const graphs::NetworkRun& run, std::optional<double> write_seconds);
std::string summary_text(const graphs::NetworkRun& run);
std::string compilation_text(const Job& job, const graphs::CompiledNetwork& compiled);
std::vector<std::string> diagnostics(const graphs::NetworkRun& run);
void write_network_page(const graphs::NetworkRun& run, std::ostream& out);
void write_network_trace(const graphs::NetworkRun& run, std::ostream& out);

// These throw InputError, and leave the folder as it was. Both write any stages that were kept.
Written write_network_run(const graphs::NetworkRun& run, const std::filesystem::path& folder,
                          bool with_trace = true);
// A job for each distinct kernel, in kernels/.
Written write_network_compilation(const Job& job, const graphs::CompiledNetwork& compiled,
                                  const std::filesystem::path& folder);

}  // namespace aicsim::host
