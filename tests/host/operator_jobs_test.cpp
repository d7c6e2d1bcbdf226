#include <gtest/gtest.h>

#include "host/runs/run.h"
#include "isa/assembly.h"

namespace aicsim::host {
namespace {

TEST(OperatorJobs, EveryExampleCompiles) {
  int examples = 0;
  for (const auto& file : std::filesystem::directory_iterator(AICSIM_SOURCE_DIR "/configs/jobs")) {
    if (file.path().extension() != ".yaml") continue;
    EXPECT_FALSE(make_plan(load_job(file.path())).launches.empty()) << file.path();
    ++examples;
  }
  EXPECT_GT(examples, 10);
}

TEST(OperatorJobs, AWarmRunUpdatesAnInputOnce) {
  const auto run = run_job(parse_job(R"(
op: BNTrainingUpdate
l2: warm
inputs:
  x: {shape: [9, 3], dtype: float16}
  sum: &channels {shape: [3], dtype: float32}
  square_sum: *channels
  scale: *channels
  offset: *channels
  mean: *channels
  variance: *channels
)"));
  EXPECT_EQ(run.matches_reference(), true);
}

TEST(OperatorJobs, TheTilingThatWasUsedChoosesTheSameAlgorithmAndKernel) {
  for (const auto& [shape, algorithm] :
       {std::pair("[4, 96, 256]", "resident"), std::pair("[32, 96, 3136]", "streamed")}) {
    Job job = parse_job(R"(
op: BatchNorm
inputs: {x: {dtype: float16}, scale: &channels {shape: [96], dtype: float32}, offset: *channels}
)",
                        {.settings = {std::string("inputs.x.shape=") + shape}});
    const Plan first = make_plan(job);
    job.tiling = first.tiling;
    const Plan again = make_plan(job);
    EXPECT_EQ(first.algorithm, algorithm);
    EXPECT_EQ(again.algorithm, algorithm);
    EXPECT_EQ(isa::disassemble(again.launches.at(0).program),
              isa::disassemble(first.launches.at(0).program));
  }
}

}  // namespace
}  // namespace aicsim::host
