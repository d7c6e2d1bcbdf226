#include "host/results/analysis.h"

#include <algorithm>
#include <utility>

#include "host/runs/stopwatch.h"
#include "isa/native_kernel.h"
#include "traces/coverage.h"

namespace aicsim::host {
namespace {

traces::RunView view_of(const Run& run) {
  static const traces::Recorder kNothingRecorded;
  traces::RunView view{.chip = &run.job.chip,
                       .recorder = run.recorder ? run.recorder.get() : &kNothingRecorded};
  for (size_t i = 0; i < run.launches.size(); ++i) {
    const KernelLaunch& planned = run.plan.launches[i];
    traces::LaunchView launch{.name = planned.program.name,
                              .offset = view.cycles(),
                              .cycles = run.launches[i].cycles,
                              .blocks = planned.blocks,
                              .completed = run.launches[i].completed,
                              .counters = &run.launches[i].counters,
                              .first_statement = view.statement_count()};
    const auto add = [&](const isa::Program& program) {
      for (const isa::Statement& statement : program.statements)
        launch.statements.push_back(&statement);
    };
    add(planned.program);
    if (const auto* native = dynamic_cast<const isa::NativeKernel*>(run.kernels[i].get())) {
      for (const isa::Statement& statement : native->statements())
        launch.statements.push_back(&statement);
    }
    if (planned.partner) {  // laid out as isa::interpret() does
      static const isa::Statement kEnd{isa::find_opcode("end")};
      launch.statements.push_back(&kEnd);
      add(*planned.partner);
    }
    view.launches.push_back(std::move(launch));
  }
  return view;
}

}  // namespace

Analysis analyse(const Run& run) {
  const Stopwatch watch;
  Analysis analysis{.view = view_of(run)};
  analysis.tally = analysis.view.recorder->tally();
  analysis.path = traces::find_critical_path(analysis.view, analysis.tally);
  analysis.verdict = verdict_of(run, analysis);
  analysis.seconds = watch.seconds();
  return analysis;
}

void recover_dropped_cores(Run& run, RunOptions options, const std::vector<int>& wanted) {
  if (!run.recorder || !run.completed) return;
  std::vector<int>& cores = options.retention.first_cores;
  cores = traces::slowest_cores(view_of(run));
  cores.insert(cores.begin() + (cores.empty() ? 0 : 1), wanted.begin(), wanted.end());
  const auto is_lost = [&](int core) {
    return run.recorder->records_kept(core) == 0 && !run.recorder->is_whole(core);
  };
  if (std::ranges::none_of(cores, is_lost)) return;

  run.recorder.reset();
  options.reference = options.checkers = false;
  const auto record_again = [&](bool timing_only) {
    options.timing_only = timing_only;
    Run again = run_job(run.job, options);
    if (again.totals.cycles != run.totals.cycles) return;
    run.kernels = std::move(again.kernels);
    run.recorder = std::move(again.recorder);
  };
  try {
    record_again(true);
  } catch (const InputError&) {
    // Its timing depends on values.
  }
  if (!run.recorder) record_again(run.timing_only);
}

}  // namespace aicsim::host
