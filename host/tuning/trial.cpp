#include "host/tuning/trial.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <new>

#include "host/runs/run.h"
#include "host/runs/stopwatch.h"
#include "host/tensors/convert.h"
#include "host/tuning/settings.h"
#include "kernels/schedule/movement/memo.h"
#include "sim/lower_bound.h"

namespace aicsim::host {
namespace {

// The arguments of a launch, with each tensor at an address of its own.
std::vector<uint64_t> stand_in_arguments(const KernelLaunch& launch) {
  constexpr int kTensorBits = 41;
  std::vector<uint64_t> words;
  for (const Argument& argument : launch.arguments) {
    const auto* scalar = std::get_if<uint64_t>(&argument);
    words.push_back(scalar ? *scalar : uint64_t{words.size() + 1} << kTensorBits);
  }
  return words;
}

Cycle plan_bound(const Plan& plan, const configs::Chip& chip) {
  Cycle bound = 0;
  for (const KernelLaunch& launch : plan.launches) {
    // Native code runs only on a device, whose memory it addresses.
    bound += launch.native ? chip.launch_overhead(1)
                           : sim::lower_bound(*isa::interpret(launch.program, launch.partner),
                                              launch.blocks, stand_in_arguments(launch), chip);
  }
  return bound;
}

const traces::Finding* first_error(const Run& run) {
  const traces::Finding* first = nullptr;
  for (const traces::Finding& finding : run.findings) {
    if (finding.severity != traces::Severity::Error) continue;
    if (first == nullptr || finding.cycle < first->cycle) first = &finding;
  }
  return first;
}

std::string describe_error(const traces::Finding& finding) {
  return fmt::format("{}: {}", finding.kind, finding.message);
}

void time_plan(const Job& job, const Plan& plan, Cycle cutoff, TrialResult& result) {
  RunOptions options{.timing_only = true, .reference = false, .trace = false};
  bool was_stopped = false;
  if (cutoff != kAnyCycles && !job.warm_l2) options.max_cycles = cutoff;
  // The launch that warms L2 is slower than the one that counts, and must run to its end.
  if (job.warm_l2) {
    options.on_progress = [&](const RunProgress& progress) {
      was_stopped = progress.stage == "simulate" && progress.simulated.cycles > cutoff;
      return !was_stopped;
    };
  }
  const Run run = [&] {
    try {
      return run_plan(job, plan, options);
    } catch (const InputError& error) {
      if (error.cause().find("timing-only") == std::string::npos) throw;
    }
    options.timing_only = false;
    return run_plan(job, plan, options);
  }();
  result.simulate_seconds += run.wall.simulate;
  result.cycles = run.totals.cycles;
  const traces::Finding* error = first_error(run);
  if (error != nullptr && !(error->kind == "max_cycles" && options.max_cycles)) {
    result.status = TrialStatus::Failed;
    result.cycles = error->cycle;
    result.reason = describe_error(*error);
  } else if (error != nullptr || was_stopped) {
    result.status = TrialStatus::Stopped;
    result.cycles = cutoff;
  }
}

// For a kernel that has no reference. Returns whether there was anything to compare with.
bool compare_with_default(const Job& original, Run& run) {
  const Run usual = run_job(original, {.reference = false, .trace = false});
  if (!usual.passed() || usual.outputs.empty()) return false;
  for (RunOutput& output : run.outputs) {
    output.comparison =
        compare(output.tensor, widen(usual.output(output.name).tensor), run.job.tolerance);
  }
  return true;
}

std::string describe_fault(const Run& run) {
  if (const traces::Finding* error = first_error(run)) return describe_error(*error);
  for (const RunOutput& output : run.outputs) {
    if (!output.comparison || !output.comparison->first_mismatch) continue;
    const Mismatch& first = *output.comparison->first_mismatch;
    return fmt::format("{} of the {} elements of {} are wrong; {} is {}, not {}",
                       output.comparison->mismatches, output.comparison->elements, output.name,
                       kernels::to_string(first.index), first.got, first.expected);
  }
  return "it did not complete";
}

// `original` is null for the default itself.
void verify_plan(const Job& job, const Plan& plan, const Job* original, TrialResult& result) {
  Run run = run_plan(job, plan, {.trace = false});
  result.simulate_seconds += run.wall.simulate;
  result.verified_against = run.matches_reference() ? "the reference" : "nothing";
  if (!run.matches_reference() && run.passed() && original != nullptr &&
      compare_with_default(*original, run)) {
    result.verified_against = "the default's outputs";
  }
  if (run.passed()) {
    result.cycles = run.totals.cycles;
  } else {
    result.status = TrialStatus::Wrong;
    result.reason = describe_fault(run);
  }
}

void try_candidate(const Job& original, const Trial& trial, TrialResult& result) {
  const Job job = with_settings(original, trial.knobs);
  const Plan plan = make_plan(job);
  result.bound = plan_bound(plan, job.chip);
  if (result.bound > trial.cutoff) {
    result.status = TrialStatus::Pruned;
    return;
  }
  time_plan(job, plan, trial.cutoff, result);
  if (result.status == TrialStatus::Ok && result.cycles <= trial.cutoff &&
      result.cycles < trial.verify_below) {
    verify_plan(job, plan, trial.knobs.empty() ? nullptr : &original, result);
  }
}

// The job's own lines are left out, as the candidate's values are on none of them.
std::string describe_refusal(const InputError& error, const Job& job) {
  const bool is_elsewhere =
      error.place().line > 0 && (job.files.empty() || error.place().file != job.files.front());
  return is_elsewhere ? error.what() : error.cause();
}

}  // namespace

std::string_view name_of(TrialStatus status) {
  constexpr std::array<std::string_view, 8> kNames{"ok",     "rejected", "pruned",  "stopped",
                                                   "failed", "wrong",    "crashed", "hung"};
  return kNames.at(static_cast<size_t>(status));
}

struct TrialRunner::Case {
  Job job;
  kernels::movement::Memo movements;
};

TrialResult TrialRunner::run(const Trial& trial) {
  constexpr size_t kMostCasesKept = 256;
  const Stopwatch watch;
  TrialResult result;
  try {
    if (cases_.size() >= kMostCasesKept && !cases_.contains(trial.point)) cases_.clear();
    std::shared_ptr<Case>& kept = cases_[trial.point];
    if (!kept) kept = std::make_shared<Case>(Case{with_settings(job_, trial.point), {}});
    const kernels::movement::Memo::Use use(kept->movements);
    try_candidate(kept->job, trial, result);
  } catch (const InputError& error) {
    result = {.status = TrialStatus::Rejected, .reason = describe_refusal(error, job_)};
  } catch (const std::bad_alloc&) {
    result = {.status = TrialStatus::Crashed, .reason = "out of memory"};
  } catch (const std::exception& error) {
    result = {.status = TrialStatus::Crashed,
              .reason = fmt::format("internal error, please report it: {}", error.what())};
  }
  result.seconds = watch.seconds();
  return deduce_result(result, trial).value_or(result);
}

TrialResult run_trial(const Job& job, const Trial& trial) { return TrialRunner(job).run(trial); }

std::optional<TrialResult> deduce_result(const TrialResult& earlier, const Trial& trial) {
  const TrialStatus status = earlier.status;
  if (status == TrialStatus::Hung && trial.timeout > 2 * earlier.seconds) return std::nullopt;
  if (status == TrialStatus::Rejected || status == TrialStatus::Crashed ||
      status == TrialStatus::Hung) {
    return earlier;
  }
  TrialResult result{.bound = earlier.bound,
                     .seconds = earlier.seconds,
                     .simulate_seconds = earlier.simulate_seconds};
  if (earlier.bound > trial.cutoff) {
    result.status = TrialStatus::Pruned;
    return result;
  }
  if (status == TrialStatus::Pruned) return std::nullopt;
  if (earlier.cycles + (status == TrialStatus::Stopped ? 1 : 0) > trial.cutoff) {
    result.status = TrialStatus::Stopped;
    result.cycles = trial.cutoff;
    return result;
  }
  if (status == TrialStatus::Stopped) return std::nullopt;
  if (status == TrialStatus::Failed) return earlier;
  if (earlier.cycles < trial.verify_below) {
    return earlier.verified_against.empty() ? std::nullopt : std::optional(earlier);
  }
  result.cycles = earlier.cycles;
  return result;
}

}  // namespace aicsim::host
