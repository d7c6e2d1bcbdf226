#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <random>

#include "host/tuning/settings.h"
#include "host/tuning/space.h"
#include "host/tuning/surrogate.h"
#include "host/tuning/trials_table.h"
#include "host/tuning/tune.h"

namespace aicsim::host {
namespace {

using ::testing::HasSubstr;

std::vector<std::string> jobs_of_every_template() {
  const auto half = [](const char* shape) {
    return fmt::format("{{shape: [{}], dtype: float16}}", shape);
  };
  return {
      fmt::format("{{op: Add, inputs: {{x1: {}, x2: {}}}}}", half("70, 333"), half("333")),
      fmt::format("{{op: Softmax, l2: warm, inputs: {{x: {}}}}}", half("9, 2100")),
      fmt::format("{{op: BatchNorm, attrs: {{data_format: NCHW}}, inputs: {{x: {0}, scale: {1},"
                  " offset: {1}}}}}",
                  half("3, 10, 7, 7"), "{shape: [10], dtype: float32}"),
      fmt::format("{{op: MatMul, inputs: {{x1: {}, x2: {}}}}}", half("80, 288"), half("288, 112")),
      fmt::format("{{op: Conv2D, attrs: {{data_format: NCHW, pads: [1, 1, 1, 1]}}, inputs: "
                  "{{x: {}, filter: {}}}}}",
                  half("1, 32, 8, 8"), half("32, 32, 3, 3")),
      fmt::format("{{op: Transpose, attrs: {{perm: [1, 0]}}, inputs: {{x: {}}}}}", half("64, 96"))};
}

// Checks what the search takes on trust, against the simulation of random candidates.
void check_forecasts(const Job& job, std::mt19937_64& random) {
  const Space space(job, read_tune_request(job));
  TrialRunner runner(job);
  std::optional<Cycle> earlier;
  Candidate candidate = space.usual(0);
  std::string kernel;
  int timed = 0;
  for (int draw = 0; draw < 300 && timed < 8; ++draw) {
    // Often a neighbour of the last, which may well be the same kernel.
    const Candidate other = space.at(random() % space.size());
    const size_t axis = random() % other.picks.size();
    if (draw % 3 == 2 || other.branch != candidate.branch) candidate = other;
    if (draw > 0) candidate.picks[axis] = other.picks[axis];
    const Settings knobs = space.settings(candidate);
    SCOPED_TRACE(describe(knobs));
    const Outlook outlook = space.look(candidate);
    const bool is_dropped = !outlook.refusal.empty() || !space.overflow(candidate).empty();
    const TrialResult result = runner.run({.knobs = knobs});
    ASSERT_LE(result.status, TrialStatus::Rejected) << result.reason;
    if (result.status == TrialStatus::Rejected) continue;
    ++timed;
    EXPECT_FALSE(is_dropped);
    EXPECT_LE(result.bound, result.cycles);
    EXPECT_GT(result.bound, job.chip.launch_overhead(1));
    if (std::exchange(kernel, outlook.kernel) == outlook.kernel) {
      EXPECT_EQ(result.cycles, earlier);
    }
    earlier = result.cycles;
  }
  EXPECT_EQ(timed, 8);
}

TEST(Tuning, BoundsRefusalsAndTwinsAreTrueFullSize) {
  std::mt19937_64 random(1);
  for (const char* chip : {"ascend910b1", "ascend310"}) {
    for (const std::string& text : jobs_of_every_template()) {
      SCOPED_TRACE(chip + (" " + text));
      check_forecasts(parse_job(text, {.chip = chip}), random);
    }
  }
}

// Adds as Add does, but `mischief` sees each tiling first and may name another operator to compile.
Job mischievous_add(const std::function<const char*(int64_t cores)>& mischief) {
  static kernels::Operator op;
  op = *kernels::find_operator("Add");
  op.algorithms.resize(1);
  op.algorithms[0].compile = [=](const kernels::OpCall& call, const configs::Chip& chip,
                                 const kernels::Tiling& tiling, const kernels::IrObserver& watch) {
    const char* name = mischief(tiling.contains("cores") ? tiling.at("cores") : 0);
    return kernels::find_operator(name)->algorithms[0].compile(call, chip, tiling, watch);
  };
  Job job = parse_job(R"(
      op: Add
      inputs: {x1: {shape: [65536], dtype: float16}, x2: {shape: [65536], dtype: float16}}
      tiling: {cores: 1, buffers: 2, tile: 1024, outer_tile: 1, split: 1, expand: 0, pack: 0}
      tune: {cores: {min: 1, max: 12}})");
  job.op = &op;
  return job;
}

const TrialResult& result_with_cores(const TunedCase& tuned, const std::string& cores) {
  return std::ranges::find(tuned.rows, cores,
                           [](const TrialRow& row) { return row.knobs.at("tiling.cores"); })
      ->result;
}

TEST(Tuning, AWrongWinnerGivesWayEvenToThoseThatItCutOff) {
  const Job honest = mischievous_add([](int64_t) { return "Add"; });
  const TunedCase all = tune({honest}, {.search = {.prune = false}, .workers = 1}).cases[0];
  const Job job = mischievous_add([](int64_t cores) { return cores > 2 ? "Sub" : "Add"; });
  const TunedCase tuned = tune({job}, {.search = {.margin = 0}, .workers = 2}).cases[0];

  EXPECT_EQ(tuned.best_settings.at("tiling.cores"), "2");
  EXPECT_EQ(tuned.rows[tuned.best.value()].result.cycles, result_with_cores(all, "2").cycles);
  const TrialResult& fastest = result_with_cores(tuned, all.best_settings.at("tiling.cores"));
  EXPECT_EQ(fastest.status, TrialStatus::Wrong);
  EXPECT_THAT(fastest.reason, HasSubstr("elements of y are wrong"));
}

TEST(Tuning, AWorkerThatCrashesOrHangsCostsOneTrialFullSize) {
  const Job job = mischievous_add([](int64_t cores) {
    if (cores == 3) raise(SIGKILL);
    if (cores == 4) pause();
    if (cores == 5) _exit(7);
    return "Add";
  });
  const TunedCase tuned = tune({job}, {.search = {.timeout = 2}, .workers = 2}).cases[0];
  EXPECT_THAT(result_with_cores(tuned, "3").reason, HasSubstr("signal 9"));
  EXPECT_EQ(result_with_cores(tuned, "4").status, TrialStatus::Hung);
  EXPECT_THAT(result_with_cores(tuned, "5").reason, HasSubstr("status 7"));
  const auto is_lost = [](const TrialRow& row) { return row.result.status >= TrialStatus::Failed; };
  EXPECT_EQ(std::ranges::count_if(tuned.rows, is_lost), 3);
  EXPECT_EQ(tuned.rows.size(), 12);
  EXPECT_TRUE(tuned.best);
}

TEST(Tuning, TheOrderOfResultsMakesNoDifference) {
  const Job job = parse_job("{op: Softmax, inputs: {x: {shape: [40, 100], dtype: float32}}}");
  const SearchOptions options{.trials = 14, .margin = 5};
  Tuner tuner({job}, options);
  for (std::vector<Trial> out; !tuner.is_done();) {
    while (const std::optional<Trial> trial = tuner.ask()) out.push_back(*trial);
    if (out.empty()) continue;
    const std::string reply = to_text(run_trial(job, parse_trial(to_text(out.back()))));
    tuner.tell(out.back(), parse_trial_result(reply));
    out.pop_back();
  }
  const auto one_by_one = [&](const std::vector<Trial>& batch) {
    return std::vector{run_trial(job, batch.at(0))};
  };
  EXPECT_EQ(trials_csv(tuner.result()),
            trials_csv(tune({job}, {.search = options, .workers = 1, .evaluate = one_by_one})));
}

TEST(Surrogate, LearnsWhereThePriorIsOut) {
  EXPECT_NEAR(octaves(1000), std::log2(1000.0), 1e-6);
  Surrogate surrogate(0.5);
  for (const double place : {0.0, 0.2, 8.0}) surrogate.add_point({place}, 10);
  for (const auto& [point, cost] : {std::pair<size_t, double>(0, 12), {2, 11}}) {
    surrogate.begin(point);
    surrogate.end(cost);
  }
  surrogate.add_point({0.2}, 10);
  surrogate.add_point({4}, 10);
  EXPECT_NEAR(surrogate.mean(1), 12, 0.05);
  EXPECT_DOUBLE_EQ(surrogate.mean(3), surrogate.mean(1));
  EXPECT_NEAR(surrogate.mean(4), 11.5, 0.01);  // the prior still pulls a little
  EXPECT_GT(surrogate.deviation(4), 3 * surrogate.deviation(1));
}

}  // namespace
}  // namespace aicsim::host
