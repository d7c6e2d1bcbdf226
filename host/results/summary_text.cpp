#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "host/results/roofline.h"
#include "host/results/summary.h"

namespace aicsim::host {
namespace {

std::string pipes_text(const Totals& totals) {
  std::vector<std::string> shares;
  for (size_t i = 0; i < kPipeCount; ++i) {
    if (totals.pipes[i].instructions == 0) continue;
    shares.push_back(
        fmt::format("{} {:.0f}%", kPipeNames[i], 100 * totals.ratio(static_cast<Pipe>(i))));
  }
  return shares.empty() ? "none" : fmt::format("{}", fmt::join(shares, ", "));
}

std::string memory_text(const Run& run) {
  const auto reads = static_cast<double>(run.totals.gm_read_bytes());
  const auto writes = static_cast<double>(run.totals.gm_write_bytes());
  if (reads + writes == 0 || run.totals.cycles == 0) return "no transfers";
  return fmt::format("{} read, {} written, {}/s; {:.0f}% of reads hit L2", describe_bytes(reads),
                     describe_bytes(writes),
                     describe_bytes((reads + writes) / run.microseconds() * 1e6),
                     100 * run.totals.l2_read_hit_rate());
}

std::string roofline_text(const Run& run) {
  const Roofline roofline = roofline_of(run);
  return fmt::format("{:.4g} us at the {} peak; the run takes {:.2f} times that",
                     roofline.microseconds(), roofline.limit(),
                     run.microseconds() / roofline.microseconds());
}

std::string values_text(const Run& run) {
  if (run.timing_only) return "not computed (timing only)";
  if (!run.matches_reference().has_value()) return "not compared";
  std::vector<std::string> compared;
  std::vector<std::string> wrong;
  double worst = 0;
  for (const RunOutput& output : run.outputs) {
    if (!output.comparison) continue;
    const Comparison& comparison = *output.comparison;
    (comparison.passed() ? compared : wrong).push_back(output.name);
    worst = std::max(worst, comparison.max_scaled_error);
  }
  if (!wrong.empty()) return fmt::format("FAILED: {} not as expected", fmt::join(wrong, ", "));
  const std::string subject = compared.size() == 1
                                  ? compared.front() + " matches"
                                  : fmt::format("{} outputs match", compared.size());
  return fmt::format("passed: {} the reference, largest relative error {:.1e}", subject, worst);
}

std::string path_text(const traces::CyclesByCause& parts) {
  std::vector<size_t> causes;
  for (size_t i = 0; i < traces::kCauseCount; ++i) {
    if (parts.cycles[i] > 0) causes.push_back(i);
  }
  std::ranges::stable_sort(causes, std::greater(), [&](size_t i) { return parts.cycles[i]; });
  std::vector<std::string> terms;
  terms.reserve(causes.size());
  for (const size_t i : causes) {
    terms.push_back(
        fmt::format("{} {}", fmt::group_digits(parts.cycles[i]), traces::kCauseNames[i].label));
  }
  return fmt::format("{}", fmt::join(terms, " + "));
}

std::string verdict_rows(const Verdict& verdict, Cycle cycles) {
  std::string rows = summary_row("verdict", verdict.explanation);
  int rank = 0;
  for (const Advice& advice : verdict.advice) {
    rows += summary_row(
        fmt::format("loss {}", ++rank),
        fmt::format("{}, {} ({:.0f}%). {} {}", advice.title, plural(advice.loss.cycles, "cycle"),
                    100 * share(advice.loss.cycles, cycles), advice.cause, advice.remedy));
  }
  return rows;
}

std::string omissions_text(const Timelines& timelines) {
  std::string text;
  for (const auto& [file, coverage] :
       {std::pair("report.html", &timelines.report), std::pair("trace.json", &timelines.trace)}) {
    if (!coverage->is_complete())
      text += fmt::format("{} shows {}. ", file, describe_coverage(*coverage));
  }
  return text.empty() ? "" : summary_row("trace", text + "The counters cover everything.");
}

}  // namespace

std::string findings_text(const std::vector<traces::Finding>& findings, bool checkers) {
  std::vector<std::string> kinds;
  for (const traces::Finding& finding : findings) {
    const std::string kind = fmt::format("{} ({})", finding.kind, severity_name(finding.severity));
    if (std::find(kinds.begin(), kinds.end(), kind) == kinds.end()) kinds.push_back(kind);
  }
  return fmt::format("{}{}{}", kinds.empty() ? "none" : "", fmt::join(kinds, ", "),
                     checkers ? "" : ", but the checkers were off");
}

std::string plural(uint64_t count, std::string_view noun, std::string_view ending) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : ending);
}

std::string_view severity_name(traces::Severity severity) {
  constexpr std::array<std::string_view, 3> kNames{"advice", "warning", "error"};
  return kNames[static_cast<size_t>(severity)];
}

std::string describe_run(const Run& run) {
  const Job& job = run.job;
  std::string what = job.op ? job.op->name : run.plan.launches.front().program.name;
  if (job.op != nullptr && !job.inputs.empty()) {
    const kernels::InputSpec& spec = job.op->inputs.front();
    const JobInput* first = job.find_input(spec.variadic ? spec.name + "0" : spec.name);
    if (first != nullptr) what += " of " + describe(first->desc);
  }
  if (job.op != nullptr && job.has_own_kernel()) what += ", by the job's own kernel,";
  return fmt::format("{} on {} ({}){}", what, job.chip.name, job.chip.calibration_in_brief(),
                     job.warm_l2 ? ", L2 warm" : "");
}

std::string describe_tiling(const Plan& plan) {
  std::string text = plan.algorithm.value_or("") + ":";
  for (const auto& [name, value] : plan.tiling) text += fmt::format(" {}={}", name, value);
  return text;
}

std::string summary_row(std::string_view label, const std::string& text) {
  constexpr size_t kWidth = 100;
  constexpr size_t kIndent = 12;
  std::string row = fmt::format("  {:<{}}", label, kIndent - 3);
  size_t column = row.size();
  std::istringstream words(text);
  for (std::string word; words >> word; column += 1 + word.size()) {
    if (column > kIndent && column + 1 + word.size() > kWidth) {
      column = kIndent - 1;
      row += "\n" + std::string(column, ' ');
    }
    row += " " + word;
  }
  return row + "\n";
}

std::string summary_text(const Run& run, const Analysis& analysis,
                         const std::optional<Timelines>& timelines) {
  const Totals& totals = run.totals;
  std::string text = describe_run(run) + "\n";
  text += summary_row(
      "time",
      fmt::format("{:.2f} us: {}, {}, {}, {}", run.microseconds(), plural(totals.cycles, "cycle"),
                  plural(totals.instructions, "instruction"), plural(totals.cores, "core"),
                  plural(run.plan.on_ai_cpu() ? 1 : run.launches.size(), "launch", "es")));
  if (run.plan.algorithm && !run.plan.on_ai_cpu())
    text += summary_row("tiling", describe_tiling(run.plan));
  text += summary_row("busy", pipes_text(totals));
  text += summary_row("memory", memory_text(run));
  if (run.completed && roofline_of(run).microseconds() > 0)
    text += summary_row("roofline", roofline_text(run));
  if (!run.launches.empty() && totals.cycles > 0)
    text += summary_row("path", path_text(analysis.path.parts));
  text += verdict_rows(analysis.verdict, totals.cycles);
  text += summary_row("values", values_text(run));
  text += summary_row("findings", findings_text(run.findings, run.checkers));
  if (timelines) text += omissions_text(*timelines);
  return text;
}

std::vector<std::string> diagnostics(const Run& run) {
  return diagnostics(run.findings, run.outputs);
}

std::vector<std::string> diagnostics(const std::vector<traces::Finding>& findings,
                                     const std::vector<RunOutput>& outputs) {
  std::vector<std::string> lines;
  for (const traces::Finding& finding : findings) {
    const std::string place = Place{finding.source.file, finding.source.line}.to_string();
    lines.push_back(fmt::format("{}: {}: {}{} [{}]", finding.source.file.empty() ? "aicsim" : place,
                                severity_name(finding.severity), finding.message,
                                finding.count > 1 ? fmt::format(" ({} times)", finding.count) : "",
                                finding.kind));
  }
  for (const RunOutput& output : outputs) {
    if (!output.comparison || !output.comparison->first_mismatch) continue;
    lines.push_back("aicsim: error: " + describe_mismatch(output.name, *output.comparison));
  }
  return lines;
}

}  // namespace aicsim::host
