#include <fmt/format.h>

#include "host/results/json.h"
#include "host/results/roofline.h"
#include "host/results/summary.h"
#include "host/results/verdict.h"

namespace aicsim::host {
namespace {

Json pipes_json(const Totals& totals) {
  Json pipes;
  for (size_t i = 0; i < kPipeCount; ++i) {
    pipes[std::string(kPipeNames[i])] = {{"busy_cycles", totals.pipes[i].busy_cycles},
                                         {"ratio", totals.ratio(static_cast<Pipe>(i))},
                                         {"instructions", totals.pipes[i].instructions},
                                         {"conflict_cycles", totals.pipes[i].conflict_cycles}};
  }
  return pipes;
}

Json memory_json(const Totals& totals) {
  Json paths = Json::object();
  for (size_t from = 0; from < kSpaceCount; ++from) {
    for (size_t to = 0; to < kSpaceCount; ++to) {
      const uint64_t bytes = totals.memory.path_bytes[from][to];
      if (bytes != 0) paths[fmt::format("{}_to_{}", kSpaceNames[from], kSpaceNames[to])] = bytes;
    }
  }
  return {{"gm_read_bytes", totals.gm_read_bytes()},
          {"gm_write_bytes", totals.gm_write_bytes()},
          {"l2_hit_rate", totals.l2_hit_rate()},
          {"l2_read_hit_rate", totals.l2_read_hit_rate()},
          {"hbm_read_bytes", totals.memory.hbm_read_bytes},
          {"hbm_write_bytes", totals.memory.hbm_write_bytes},
          {"paths", paths}};
}

Json comparison_json(const Comparison& comparison, const JobOutput& output) {
  Json first;
  if (const auto& mismatch = comparison.first_mismatch) {
    first = {{"index", mismatch->index}, {"got", mismatch->got}, {"expected", mismatch->expected}};
  }
  return {{"passed", comparison.passed()},
          {"against", output.expect ? output.expect->path().string() : "reference"},
          {"tolerance", comparison.tolerance},
          {"elements", comparison.elements},
          {"mismatches", comparison.mismatches},
          {"max_abs_error", comparison.max_abs_error},
          {"max_scaled_error", comparison.max_scaled_error},
          {"first_mismatch", first}};
}

Json reference_json(const Run& run) {
  const std::optional<bool> matches = run.matches_reference();
  if (!matches) return nullptr;
  Json outputs;
  for (size_t i = 0; i < run.outputs.size(); ++i) {
    const RunOutput& output = run.outputs[i];
    if (output.comparison)
      outputs[output.name] = comparison_json(*output.comparison, run.job.outputs[i]);
  }
  return {{"passed", *matches}, {"outputs", outputs}};
}

Json findings_json(const Run& run) {
  Json findings = Json::array();
  for (const traces::Finding& finding : run.findings) {
    const isa::SourceLine& source = finding.source;
    findings.push_back(
        {{"kind", finding.kind},
         {"severity", severity_name(finding.severity)},
         {"message", finding.message},
         {"core", finding.core ? Json(*finding.core) : Json()},
         {"pipe", finding.pipe ? Json(name_of(*finding.pipe)) : Json()},
         {"source",
          source.file.empty() ? Json() : Json(Place{source.file, source.line}.to_string())},
         {"instruction", finding.instruction},
         {"cycle", finding.cycle},
         {"count", finding.count}});
  }
  return findings;
}

Json op_json(const Job& job) { return job.op ? Json(job.op->name) : Json(); }

Json kernels_json(const Run& run) {
  Json kernels = Json::array();
  for (size_t i = 0; i < run.launches.size(); ++i) {
    const sim::LaunchResult& launch = run.launches[i];
    kernels.push_back({{"name", run.kernels[i]->name()},
                       {"op", op_json(run.job)},
                       {"engine", "ai_core"},
                       {"cycles", launch.cycles},
                       {"blocks", run.plan.launches[i].blocks},
                       {"cores", launch.counters.cores.size()},
                       {"instructions", launch.instructions}});
  }
  return kernels;
}

Json outputs_json(const Run& run) {
  Json outputs = Json::object();
  for (const JobOutput& output : run.job.outputs) {
    outputs[output.name] = {
        {"dtype", name_of(output.desc.dtype)},
        {"shape", output.desc.shape},
        {"file", run.timing_only ? Json() : Json(output_file_name(output.name))}};
  }
  return outputs;
}

Json trace_json(const Run& run) {
  if (!run.recorder) return nullptr;
  const traces::Coverage coverage = run.recorder->coverage();
  return {{"complete", coverage.is_complete()},
          {"budget", coverage.budget},
          {"records", coverage.records_kept},
          {"records_left_out", coverage.records_seen - coverage.records_kept},
          {"cores_left_out", coverage.cores_left_out}};
}

}  // namespace

std::string summary_json(const Run& run, double write_seconds) {
  const Roofline roofline = roofline_of(run);
  return dump_json({
      {"format_version", kSummaryFormatVersion},
      {"aicsim_version", AICSIM_VERSION},
      {"job", run.job.name},
      {"chip", run.job.chip.name},
      {"op", op_json(run.job)},
      {"passed", run.passed()},
      {"completed", run.completed},
      {"timing_only", run.timing_only},
      {"l2", run.job.warm_l2 ? "warm" : "cold"},
      {"seed", run.job.seed},
      {"cycles", run.totals.cycles},
      {"time_us", run.microseconds()},
      {"instructions", run.totals.instructions},
      {"algorithm", run.plan.algorithm ? Json(*run.plan.algorithm) : Json()},
      {"tiling", run.plan.tiling},
      {"pipes", pipes_json(run.totals)},
      {"memory", memory_json(run.totals)},
      {"roofline_us", roofline.microseconds()},
      {"roofline",
       {{"vector_us", roofline.vector}, {"l2_us", roofline.l2}, {"hbm_us", roofline.hbm}}},
      {"verdict", verdict_of(run)},
      {"reference", reference_json(run)},
      {"findings", findings_json(run)},
      {"kernels", kernels_json(run)},
      {"outputs", outputs_json(run)},
      {"trace", trace_json(run)},
      {"wall_seconds",
       {{"inputs", run.wall.inputs},
        {"compile", run.wall.compile},
        {"simulate", run.wall.simulate},
        {"reference", run.wall.reference},
        {"write", write_seconds}}},
  });
}

}  // namespace aicsim::host
