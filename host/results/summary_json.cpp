#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/results/json.h"
#include "host/results/output_files.h"
#include "host/results/roofline.h"
#include "host/results/summary.h"
#include "host/results/summary_parts.h"
#include "traces/pipe_time.h"

namespace aicsim::host {
namespace {

Json causes_json(const traces::CyclesByCause& cycles, bool with_zeros) {
  Json json = Json::object();
  for (size_t i = 0; i < traces::kCauseCount; ++i) {
    if (with_zeros || cycles.cycles[i] > 0)
      json[std::string(traces::kCauseNames[i].key)] = cycles.cycles[i];
  }
  return json;
}

Json pipe_time_json(const traces::PipeTime& time) {
  Json json = causes_json(time.busy, false);
  const auto put = [&](const std::string& key, Cycle cycles) {
    if (cycles > 0) json[key] = cycles;
  };
  for (size_t i = 0; i < traces::kAwaitedCount; ++i) {
    put(fmt::format("waiting_for_{}", i == traces::kOtherCores ? "cores" : kPipeNames[i]),
        time.waiting[i]);
  }
  put("queue_full", time.queue_full);
  put("queue_empty", time.idle);
  return json;
}

Json pipes_json(const Totals& totals, const Analysis& analysis) {
  Json pipes = pipe_totals_json(totals);
  for (size_t i = 0; i < kPipeCount; ++i) {
    const traces::PipeTime time =
        traces::split_pipe_time(analysis.view, analysis.tally, static_cast<Pipe>(i));
    Json& pipe = pipes[std::string(kPipeNames[i])];
    pipe["total_cycles"] = time.total;
    pipe["split"] = pipe_time_json(time);
  }
  return pipes;
}

// The cube's if it did any, and otherwise the vector unit's.
Json arithmetic_json(const Analysis& analysis) {
  traces::CoreTally sum;
  for (size_t launch = 0; launch < analysis.view.launches.size(); ++launch) {
    for (const traces::CoreTally& core : analysis.tally.launch(launch).cores) sum += core;
  }
  const bool is_cube = sum.cube.operations > 0;
  const traces::ArithmeticTally& unit = is_cube ? sum.cube : sum.vector;
  if (unit.operations == 0) return nullptr;
  const auto dtype =
      static_cast<DType>(std::ranges::max_element(unit.cycles) - unit.cycles.begin());
  const configs::Chip& chip = *analysis.view.chip;
  const double peak =
      is_cube ? 2 * chip.cube_cores().cube.macs_per_cycle(dtype) * chip.cube_cores().count
              : share(kRepeatBytes * 8, bits_of(dtype)) * chip.vector_cores().count;
  return {{"unit", is_cube ? "cube" : "vector"},
          {"dtype", name_of(dtype)},
          {"operations", unit.operations},
          {"peak_operations_per_cycle", peak}};
}

Json critical_path_json(const Analysis& analysis) {
  std::map<std::string, Cycle> by_line;
  for (uint32_t number = 0; number < analysis.path.by_statement.size(); ++number) {
    const isa::SourceLine& source = analysis.view.statement(number).source;
    const Cycle cycles = analysis.path.by_statement[number].total();
    if (cycles > 0 && !source.file.empty())
      by_line[Place{source.file, source.line}.to_string()] += cycles;
  }
  std::vector<std::pair<std::string, Cycle>> sorted(by_line.begin(), by_line.end());
  std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, Cycle>::second);
  Json lines = Json::object();
  for (const auto& [line, cycles] : sorted) add_member(lines, line, cycles);
  return {{"parts", causes_json(analysis.path.parts, true)}, {"lines", lines}};
}

Json losses_json(const Verdict& verdict) {
  const auto text_or_null = [](const std::string& text) {
    return text.empty() ? Json() : Json(text);
  };
  Json losses = Json::array();
  for (const Advice& advice : verdict.advice) {
    const uint32_t statement = advice.loss.statement;
    losses.push_back({{"kind", advice.key},
                      {"title", advice.title},
                      {"cycles", advice.loss.cycles},
                      {"cause", advice.cause},
                      {"advice", advice.remedy},
                      {"source", text_or_null(advice.source)},
                      {"addr", statement == traces::kNoStatement ? Json() : Json(statement)},
                      {"knob", text_or_null(advice.knob)},
                      {"value", or_null(advice.value)}});
  }
  return losses;
}

Json reference_json(const Run& run) {
  const std::optional<bool> matches = run.matches_reference();
  if (!matches) return nullptr;
  return {{"passed", *matches}, {"outputs", comparisons_json(run.job, run.outputs)}};
}

Json source_json(const isa::SourceLine& source) {
  return source.file.empty() ? Json() : Json(Place{source.file, source.line}.to_string());
}

Json bytes_json(const traces::Bytes& bytes) {
  return {{"space", name_of(bytes.space)},
          {"tensor", bytes.tensor.empty() ? Json() : Json(bytes.tensor)},
          {"first", bytes.first},
          {"end", bytes.end}};
}

Json op_json(const Job& job) { return job.op ? Json(job.op->name) : Json(); }

Json kernels_json(const Run& run) {
  Json kernels = Json::array();
  if (run.plan.on_ai_cpu()) {
    kernels.push_back({{"name", run.job.op->name},
                       {"op", run.job.op->name},
                       {"engine", "ai_cpu"},
                       {"cycles", run.totals.cycles}});
  }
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

Json coverage_json(const traces::Coverage& coverage) {
  return {{"complete", coverage.is_complete()},
          {"budget", coverage.budget},
          {"records", coverage.records_kept},
          {"records_left_out", coverage.records_seen - coverage.records_kept},
          {"cores_left_out", coverage.cores_left_out}};
}

}  // namespace

Json pipe_totals_json(const Totals& totals) {
  Json pipes;
  for (size_t i = 0; i < kPipeCount; ++i) {
    pipes[std::string(kPipeNames[i])] = {{"busy_cycles", totals.pipes[i].busy_cycles},
                                         {"ratio", totals.ratio(static_cast<Pipe>(i))},
                                         {"instructions", totals.pipes[i].instructions},
                                         {"conflict_cycles", totals.pipes[i].conflict_cycles}};
  }
  return pipes;
}

Json comparisons_json(const Job& job, const std::vector<RunOutput>& outputs) {
  Json json = Json::object();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (const std::optional<Comparison>& comparison = outputs[i].comparison)
      add_member(json, outputs[i].name, comparison_json(*comparison, job.outputs[i]));
  }
  return json;
}

Json memory_json(const Totals& totals, const configs::Chip& chip) {
  Json paths = Json::object();
  Json peaks{{"HBM", chip.hbm.bytes_per_cycle}, {"L2", chip.l2.bytes_per_cycle}};
  for (size_t from = 0; from < kSpaceCount; ++from) {
    for (size_t to = 0; to < kSpaceCount; ++to) {
      const uint64_t bytes = totals.memory.path_bytes[from][to];
      if (bytes == 0) continue;
      const std::string path = fmt::format("{}_to_{}", kSpaceNames[from], kSpaceNames[to]);
      double peak = 0;
      for (const configs::CoreKind& kind : chip.core_kinds) {
        peak += kind.count * kind.bandwidth(static_cast<Space>(from), static_cast<Space>(to));
      }
      paths[path] = bytes;
      peaks[path] = peak;
    }
  }
  return {{"gm_read_bytes", totals.gm_read_bytes()},
          {"gm_write_bytes", totals.gm_write_bytes()},
          {"l2_hit_rate", totals.l2_hit_rate()},
          {"l2_read_hit_rate", totals.l2_read_hit_rate()},
          {"hbm_read_bytes", totals.memory.hbm_read_bytes},
          {"hbm_write_bytes", totals.memory.hbm_write_bytes},
          {"paths", paths},
          {"peak_bytes_per_cycle", peaks}};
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

Json findings_json(const std::vector<traces::Finding>& all) {
  Json findings = Json::array();
  for (const traces::Finding& finding : all) {
    findings.push_back({{"kind", finding.kind},
                        {"severity", severity_name(finding.severity)},
                        {"message", finding.message},
                        {"core", or_null(finding.core)},
                        {"pipe", finding.pipe ? Json(name_of(*finding.pipe)) : Json()},
                        {"source", source_json(finding.source)},
                        {"other_source", source_json(finding.other_source)},
                        {"bytes", finding.bytes ? bytes_json(*finding.bytes) : Json()},
                        {"instruction", finding.instruction},
                        {"cycle", finding.cycle},
                        {"count", finding.count}});
  }
  return findings;
}

Json outputs_json(const Job& job, bool has_files) {
  Json outputs = Json::object();
  const std::vector<std::string> files = files_of_outputs(job);
  for (size_t i = 0; i < files.size(); ++i) {
    const JobOutput& output = job.outputs[i];
    add_member(outputs, output.name,
               {{"dtype", name_of(output.desc.dtype)},
                {"shape", output.desc.shape},
                {"file", has_files ? Json(files[i]) : Json()}});
  }
  return outputs;
}

Json wall_json(const WallSeconds& wall, double write_seconds) {
  return {{"inputs", wall.inputs},
          {"compile", wall.compile},
          {"simulate", wall.simulate},
          {"reference", wall.reference},
          {"write", write_seconds}};
}

std::string summary_json(const Run& run, const Analysis& analysis,
                         const std::optional<Timelines>& timelines,
                         std::optional<double> write_seconds) {
  const Roofline roofline = roofline_of(run);
  const Verdict& verdict = analysis.verdict;
  Json summary{
      {"format_version", kSummaryFormatVersion},
      {"aicsim_version", AICSIM_VERSION},
      {"job", run.job.name},
      {"title", describe_run(run)},
      {"chip", run.job.chip.name},
      {"calibrated", !run.job.chip.calibrated.empty()},
      {"mhz", run.job.chip.mhz},
      {"op", op_json(run.job)},
      {"passed", run.passed()},
      {"completed", run.completed},
      {"timing_only", run.timing_only},
      {"checkers", run.checkers},
      {"l2", run.job.warm_l2 ? "warm" : "cold"},
      {"seed", run.job.seed},
      {"cycles", run.totals.cycles},
      {"time_us", run.microseconds()},
      {"instructions", run.totals.instructions},
      {"algorithm", or_null(run.plan.algorithm)},
      {"tiling", run.plan.tiling},
      {"pipes", pipes_json(run.totals, analysis)},
      {"memory", memory_json(run.totals, run.job.chip)},
      {"arithmetic", arithmetic_json(analysis)},
      {"roofline_us", roofline.microseconds()},
      {"roofline",
       {{"cube_us", roofline.cube},
        {"vector_us", roofline.vector},
        {"l2_us", roofline.l2},
        {"hbm_us", roofline.hbm}}},
      {"verdict", verdict.text()},
      {"bound", {{"by", verdict.bound}, {"explanation", verdict.explanation}}},
      {"losses", losses_json(verdict)},
      {"critical_path", critical_path_json(analysis)},
      {"reference", reference_json(run)},
      {"findings", findings_json(run.findings)},
      {"kernels", kernels_json(run)},
      {"outputs", outputs_json(run.job, !run.outputs.empty())},
      {"trace", timelines ? coverage_json(timelines->trace) : Json()},
      {"report", timelines ? coverage_json(timelines->report) : Json()},
  };
  if (write_seconds) summary["wall_seconds"] = wall_json(run.wall, *write_seconds);
  return dump_json(summary);
}

}  // namespace aicsim::host
