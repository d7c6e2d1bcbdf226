#include "host/graphs/node_pages.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <sstream>

#include "host/results/report_page.h"
#include "host/results/summary.h"
#include "host/runs/stopwatch.h"
#include "isa/support/names.h"

namespace aicsim::host::graphs {
namespace {

// Of the nodes that nobody asked for: how many get a page, and the records that it shows.
constexpr size_t kMostPages = 48;
constexpr uint64_t kRecordsOnPage = 20'000;

std::vector<std::string> names_for(const CompiledNetwork& network, const Node& node) {
  std::vector<std::string> names{node.name};
  for (const size_t source : node.sources) names.push_back(network.model.nodes()[source].name);
  return names;
}

std::vector<size_t> nodes_matching(const CompiledNetwork& network, const std::string& pattern) {
  std::vector<size_t> found;
  std::vector<std::string> known;
  for (size_t index = 0; index < network.nodes.size(); ++index) {
    if (!network.nodes[index].kernel) continue;
    for (const std::string& name : names_for(network, network.graph.nodes()[index])) {
      if (name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0) found.push_back(index);
      known.push_back(name);
    }
  }
  if (!found.empty()) return found;
  throw InputError({"--trace-node"}, fmt::format("no node on the AI Cores is called '{}'; {}",
                                                 pattern, suggest(pattern, known)));
}

}  // namespace

NodePages::NodePages(NetworkRun& run, const NetworkOptions& options)
    : run_(run), retention_(options.run.retention) {
  for (const std::string& pattern : options.traced_nodes) {
    for (const size_t node : nodes_matching(run.compiled, pattern)) named_.insert(node);
  }
  if (!options.run.trace) return;
  for (const NodeKernel& kernel : run.compiled.kernels) first_of_kernel_.insert(kernel.first_node);
}

traces::Listener* NodePages::listener_for(size_t node) {
  if (!named_.contains(node) && !first_of_kernel_.contains(node)) return nullptr;
  Run& own = recording_[node];
  if (!own.recorder) {
    own.kernels = run_.compiled.kernels[run_.compiled.nodes[node].kernel.value()].kernels;
    own.recorder = std::make_unique<traces::Recorder>(retention_);
  }
  return own.recorder.get();
}

void NodePages::begin_launch(size_t node) {
  if (const auto found = recording_.find(node); found != recording_.end()) {
    Run& own = found->second;
    own.recorder->begin_launch(*own.kernels.at(own.launches.size()), own.totals.cycles);
  }
}

void NodePages::end_launch(size_t node, const sim::LaunchResult& result) {
  const auto found = recording_.find(node);
  if (found == recording_.end()) return;
  Run& own = found->second;
  for (traces::Finding finding : result.findings) {
    finding.cycle += own.totals.cycles;
    own.findings.push_back(std::move(finding));
  }
  own.launches.push_back(result);
  own.totals.add(result, run_.job.chip);
  own.completed = result.completed;
}

bool NodePages::make_room(Cycle cycles) {
  if (unnamed_pages_.size() < kMostPages) return true;
  if (cycles <= unnamed_pages_.begin()->first) return false;
  run_.pages.erase(unnamed_pages_.extract(unnamed_pages_.begin()).value().second);
  return true;
}

void NodePages::end_node(size_t node) {
  auto recorded = recording_.extract(node);
  if (!recorded) return;
  Run& own = recorded.mapped();
  const bool is_wanted = named_.contains(node) || !own.completed;
  if (!is_wanted) {
    if (!make_room(own.totals.cycles)) return;
    unnamed_pages_.emplace(own.totals.cycles, node);
  }
  const Stopwatch watch;
  const Graph& graph = run_.compiled.graph;
  const Node& of = graph.nodes()[node];
  own.job = {.name = of.name, .chip = run_.job.chip, .op = of.op.get(), .call = of.call};
  own.job.seed = run_.job.seed;
  for (const auto& [name, desc] : of.call.inputs) own.job.inputs.push_back({name, desc});
  for (size_t i = 0; i < of.outputs.size(); ++i) {
    own.job.outputs.push_back({of.op->output_name(i), graph.desc(of.outputs[i])});
  }
  if (const std::optional<NodeCheck>& check = run_.checks[node]) {
    own.outputs.push_back({.name = own.job.outputs.front().name, .comparison = check->comparison});
  }
  own.plan = run_.compiled.kernels[run_.compiled.nodes[node].kernel.value()].plan;
  own.timing_only = run_.timing_only;
  own.checkers = run_.checkers;
  const std::string title =
      fmt::format("{} ({}) in {}", of.name, run_.compiled.nodes[node].op, run_.job.network->name);

  const Analysis analysis = analyse(own);
  const traces::Coverage coverage = traces::choose_cores(
      analysis.view, analysis.path, is_wanted ? traces::kReportBudget : kRecordsOnPage, {});
  std::ostringstream page;
  write_report_page(own, analysis, coverage,
                    summary_json(own, analysis, Timelines{coverage, coverage}, {}), page, title);
  run_.pages[node] = std::move(page).str();
  run_.seconds_on_pages += watch.seconds();
}

}  // namespace aicsim::host::graphs
