// Tuning, with its trials in local processes or wherever a Python function takes them.
#include "host/graphs/compile.h"
#include "host/python/bindings.h"
#include "host/tuning/bank.h"
#include "host/tuning/results.h"
#include "host/tuning/tune.h"

namespace aicsim::host {
namespace {

using Texts = std::vector<std::string>;

// What a worker of a cluster holds.
struct TrialJobs {
  std::vector<Job> jobs;
};

TrialJobs jobs_for_trials(const Job& job) {
  const InLibrary inside;
  return {job.network ? graphs::jobs_to_tune(job) : std::vector{job}};
}

std::string run_trial_for_python(const TrialJobs& all, const std::string& text) {
  const InLibrary inside;
  const Trial trial = parse_trial(text);
  return to_text(run_trial(all.jobs.at(trial.job), trial));
}

std::vector<TrialResult> evaluate_in_python(py::handle evaluate, const std::vector<Trial>& batch) {
  Texts trials;
  for (const Trial& trial : batch) trials.push_back(to_text(trial));
  const py::gil_scoped_acquire held;
  std::vector<TrialResult> results;
  for (const py::handle text : evaluate(trials)) {
    results.push_back(text.is_none() ? TrialResult{.status = TrialStatus::Crashed,
                                                   .reason = "each worker that took it died"}
                                     : parse_trial_result(text.cast<std::string>()));
  }
  return results;
}

Tuning tune_for_python(const Job& job, const py::dict& settings) {
  const py::object evaluate = settings["evaluate"];
  const py::object progress = settings["progress"];
  const auto bank = settings["bank"].cast<std::optional<std::string>>();
  TuneOptions options{.workers = settings["workers"].cast<size_t>(),
                      .seconds = settings["seconds"].cast<std::optional<double>>(),
                      .folder = settings["folder"].cast<std::optional<std::string>>()};
  options.search.exhaustive = settings["exhaustive"].cast<bool>();
  if (!settings["trials"].is_none()) options.search.trials = settings["trials"].cast<uint64_t>();
  const std::vector<Job> jobs = jobs_for_trials(job).jobs;

  InLibrary inside;
  if (!evaluate.is_none()) {
    options.evaluate = [&](const std::vector<Trial>& batch) {
      // The cluster's workers may be threads of this process.
      const InLibrary::Pause pause;
      return evaluate_in_python(evaluate, batch);
    };
  }
  options.on_progress = [&](const TuneProgress& now) {
    if (!progress.is_none()) {
      const py::gil_scoped_acquire held;
      progress(now.done, now.planned, now.best);
    }
    return inside.may_continue();
  };
  if (bank) check_bank(jobs, *bank);
  Tuning tuning = tune(jobs, options);
  inside.check_not_interrupted();
  if (bank) add_to_bank(tuning, *bank);
  return tuning;
}

py::list cases_of(const Tuning& tuning) {
  py::list cases;
  for (const TunedCase& tuned : tuning.cases) {
    py::list rows;
    for (const TrialRow& row : tuned.rows) {
      rows.append(py::make_tuple(row.knobs, name_of(row.result.status), row.result.cycles,
                                 to_python_text(row.result.reason)));
    }
    Settings settings = tuned.point;
    for (const auto& [key, value] : tuned.best_settings) settings[key] = value;
    cases.append(py::make_tuple(to_python_text(describe_case(tuned)), rows, tuned.best, settings));
  }
  return cases;
}

std::string tuning_page_for_python(const Tuning& tuning) {
  const InLibrary inside;
  return tuning_page(tuning);
}

Texts write_tuning_for_python(const Tuning& tuning, const std::string& folder) {
  const InLibrary inside;
  const Written written = write_tuning(tuning, folder);
  return {written.set_aside.begin(), written.set_aside.end()};
}

}  // namespace

void bind_tuning(py::module_& module) {
  py::class_<TrialJobs>(module, "Trials")
      .def(py::init(&jobs_for_trials))
      .def("run", run_trial_for_python);
  py::class_<Tuning>(module, "Tuning")
      .def(py::init(&tune_for_python))
      .def("cases", cases_of)
      .def("summary", tuning_json)
      .def("report",
           [](const Tuning& self) { return to_python_text(tuning_page_for_python(self)); })
      .def("write", write_tuning_for_python)
      .def("text", [](const Tuning& self) { return to_python_text(tuning_text(self)); })
      .def("diagnostics",
           [](const Tuning& self) { return to_python_lines(tuning_diagnostics(self)); });
}

}  // namespace aicsim::host
