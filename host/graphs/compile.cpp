#include "host/graphs/compile.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "host/graphs/evaluate.h"
#include "host/graphs/passes/passes.h"
#include "host/jobs/portable.h"
#include "host/jobs/tensor_sections.h"
#include "host/runs/host_memory.h"
#include "host/tuning/bank.h"
#include "kernels/ops/attribute_text.h"

namespace aicsim::host::graphs {
namespace {

// A job's text, but for its chip.
std::string call_text(const Node& node) {
  std::string text =
      fmt::format("op: {}\nattrs: {}\ninputs:\n", node.op->name, kernels::attrs_text(node.call));
  for (const auto& [name, desc] : node.call.inputs) {
    text += fmt::format("  {}: {{shape: {}, dtype: {}{}}}\n", name, kernels::to_string(desc.shape),
                        name_of(desc.dtype),
                        desc.format ? fmt::format(", format: {}", name_of(*desc.format)) : "");
  }
  return text;
}

bool take_from(const Bank& bank, Job& job) {
  const auto [entry, warning] = bank.find(job.chip, *job.op, job.call);
  if (warning) job.warnings.push_back(*warning);
  if (warning || !entry) return false;
  job.algorithm = entry->algorithm;
  job.tiling = entry->tiling;
  return true;
}

// Compiles each distinct call once.
class KernelCache {
 public:
  struct Entry {
    std::optional<NodeKernel> kernel;
    std::string refusal;
    std::vector<traces::Finding> warnings;
    std::optional<size_t> number;  // among those that the network uses
  };

  KernelCache(const Job& job, const CompileOptions& options) : job_(job), options_(options) {}

  Entry& operator[](const Node& node) {
    // A kernel that was shown its inputs' values serves no other node.
    const std::string key = call_text(node) + (node.call.values.empty() ? "" : node.name);
    const auto [found, is_new] = entries_.try_emplace({node.op.get(), key});
    if (is_new) found->second = compile(node);
    return found->second;
  }

 private:
  Entry compile(const Node& node) const {
    Job job{.name = node.name, .chip = job_.chip, .op = node.op.get(), .call = node.call};
    try {
      NodeKernel kernel{.is_tuned = options_.bank != nullptr && take_from(*options_.bank, job)};
      kernel.plan = make_plan(job);
      if (kernel.plan.on_ai_cpu()) return {.refusal = "no AI Core kernel takes it"};
      for (const KernelLaunch& launch : kernel.plan.launches) {
        kernel.kernels.push_back(make_kernel(launch));
      }
      return {.kernel = std::move(kernel), .warnings = job.warnings};
    } catch (const InputError& error) {
      return {.refusal = error.what()};
    }
  }

  const Job& job_;
  const CompileOptions& options_;
  std::map<std::pair<const kernels::Operator*, std::string>, Entry> entries_;
};

// Before fusion hides them.
Narrowings narrowings_in(const Graph& graph, const Graph& model) {
  Narrowings narrowings;
  for (const Node& node : graph.nodes()) {
    const auto note = [&](size_t source, ValueId id) {
      const std::optional<ValueId> origin = graph.value(id).origin;
      if (origin && model.desc(*origin).dtype != graph.desc(id).dtype) {
        narrowings[source].insert(*origin);
      }
    };
    if (node.sources.empty()) continue;
    for (const auto& [name, id] : node.inputs) note(node.sources.front(), id);
    for (const ValueId id : node.outputs) note(node.sources.back(), id);
  }
  return narrowings;
}

struct Pass {
  const char* name;
  Graph (*run)(const Graph&, const PassContext&);
  bool is_wanted;
};

void run_passes(const Job& job, const CompileOptions& options, KernelCache& cache,
                CompiledNetwork& compiled) {
  const Network& network = *job.network;
  const auto keep = [&](const char* name, const Graph& graph) {
    if (options.keeps_stages) compiled.stages.push_back({name, graph});
  };
  keep("model", compiled.model);
  compiled.graph = fold_constants(compiled.model, network.weights);
  keep("fold_constants", compiled.graph);
  const PassContext context{job.chip,
                            [&](const Node& node) { return cache[node].kernel.has_value(); }};
  for (const Pass& pass :
       {Pass{"merge_views", merge_views, true}, Pass{"fold_scales", fold_scales, network.fuses},
        Pass{"lower_precision", lower_precision, network.in_float16},
        Pass{"expand_batch_norms", expand_batch_norms, network.fuses},
        Pass{"choose_formats", choose_formats, true}, Pass{"fuse", fuse, network.fuses}}) {
    if (!pass.is_wanted) continue;
    compiled.graph = pass.run(compiled.graph, context);
    keep(pass.name, compiled.graph);
    if (pass.run == lower_precision)
      compiled.narrowings = narrowings_in(compiled.graph, compiled.model);
  }
}

std::string computed_by(const Graph& model, const Node& node) {
  std::string text;
  for (const size_t source : node.sources) {
    text += (text.empty() ? "" : "+") + model.nodes()[source].op->name;
  }
  return text.empty() ? node.op->name : text;
}

// Throws InputError, without a place, if neither engine can run it.
void place_node(const Job& job, const Node& node, KernelCache& cache, CompiledNetwork& compiled) {
  CompiledNode& placed = compiled.nodes.back();
  std::optional<std::string> reason = why_not_ai_core(*node.op, node.call);
  if (node.engine == kernels::Engine::AiCpu) reason = "it was asked to run there";
  if (!reason) {
    KernelCache::Entry& entry = cache[node];
    if (entry.kernel && !entry.number) {
      entry.number = compiled.kernels.size();
      compiled.kernels.emplace_back(*entry.kernel).first_node = compiled.nodes.size() - 1;
      compiled.warnings.insert(compiled.warnings.end(), entry.warnings.begin(),
                               entry.warnings.end());
    }
    placed.kernel = entry.number;
    if (placed.kernel) return;
    reason = entry.refusal;
  }
  if (node.engine == kernels::Engine::AiCpu && !node.op->ai_cpu) {
    throw InputError("it has no AI CPU kernel");
  }
  if (node.engine == kernels::Engine::AiCore || !node.op->ai_cpu) throw InputError(*reason);
  if (!job.chip.ai_cpu) throw InputError(*reason + ", and the chip's file has no 'ai_cpu'");
  placed.on_cpu = reason;
}

[[noreturn]] void refuse_nodes(const Job& job,
                               const std::map<std::string, std::vector<std::string>>& refused) {
  std::string text = fmt::format("{} cannot be compiled for {}:", job.network->name, job.chip.name);
  bool needs_float16 = false;
  for (const auto& [cause, nodes] : refused) {
    text +=
        fmt::format("\n  node '{}'{} {}", nodes.front(),
                    nodes.size() > 1 ? fmt::format(" and {} more", nodes.size() - 1) : "", cause);
    needs_float16 = needs_float16 || cause.find("cannot multiply float32") != std::string::npos;
  }
  if (needs_float16) text += "\n  --precision fp16 computes in float16 instead";
  throw InputError({job.files.front().string()}, text);
}

void check_known_indices(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    for (const auto& [name, id] : node.inputs) {
      const Value& input = graph.value(id);
      if (!input.data || !node.op->find_input(name)->indexed_entries) continue;
      try {
        check_indices(*node.op, node.call, name, widen_data(input.desc, input.data));
      } catch (const InputError& error) {
        fail_at_node(node, error.cause());
      }
    }
  }
}

}  // namespace

Graph load_model(const Job& job, bool timing_only) {
  constexpr int64_t kSmallInputBytes = int64_t{1} << 20;
  Graph model = job.network->graph;
  const auto is_skipped = [&](const JobInput& input) {
    return timing_only && std::holds_alternative<Fill>(input.source) &&
           is_float(input.desc.dtype) && input.desc.bytes() > kSmallInputBytes &&
           !job.network->weights.contains(input.name);
  };
  if (timing_only) {
    check_memory_for_inputs(job, std::not_fn(is_skipped));
  } else {
    check_host_memory(job, false, host_memory_bytes());
  }
  for (size_t i = 0; i < job.inputs.size(); ++i) {
    const JobInput& input = job.inputs[i];
    Value& value = model.value(model.inputs()[i]);
    if (!value.data && !is_skipped(input)) value.data = make_data(read_input_bytes(job, input));
  }
  return model;
}

CompiledNetwork compile_network(const Job& job, Graph model, const CompileOptions& options) {
  CompiledNetwork compiled{.model = std::move(model)};
  KernelCache cache(job, options);
  run_passes(job, options, cache, compiled);
  const Graph& graph = compiled.graph;
  check_known_indices(graph);

  std::map<std::string, std::vector<std::string>> refused;  // nodes, by cause
  std::vector<NodeNeeds> needs;
  const auto is_empty = [&](ValueId id) { return graph.desc(id).elements() == 0; };
  for (const Node& node : graph.nodes()) {
    const CompiledNode& placed =
        compiled.nodes.emplace_back(CompiledNode{computed_by(compiled.model, node)});
    NodeNeeds& need = needs.emplace_back();
    if (node.is_view() || std::ranges::all_of(node.outputs, is_empty)) continue;
    try {
      place_node(job, node, cache, compiled);
    } catch (const InputError& error) {
      refused[fmt::format("({}): {}", placed.op, error.cause())].push_back(node.name);
    }
    need.runs = true;
    if (placed.kernel) need.workspaces = compiled.kernels[*placed.kernel].plan.workspaces;
  }
  if (!refused.empty()) refuse_nodes(job, refused);
  compiled.schedule = make_schedule(graph, needs, job.network->streams);
  return compiled;
}

Job node_job(const Job& job, const Node& node) {
  configs::YamlNode document = configs::parse_yaml(call_text(node), node.name);
  document.put("chip", portable_document(job).at("chip"));
  Job own = parse_job(emit_yaml(document), {}, job.files.front());
  own.name = safe_file_name(node.name);
  return own;
}

std::vector<Job> jobs_to_tune(const Job& job) {
  const CompiledNetwork compiled = compile_network(job, load_model(job));
  std::vector<Job> jobs;
  for (const NodeKernel& kernel : compiled.kernels) {
    const Node& node = compiled.graph.nodes()[kernel.first_node];
    if (!kernel.plan.tiling.empty()) jobs.push_back(node_job(job, node));
  }
  if (jobs.empty()) job.fail_at("", "the network has no kernel with knobs to tune");
  return jobs;
}

}  // namespace aicsim::host::graphs
