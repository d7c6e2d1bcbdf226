#include "host/runs/run.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>

#include "host/results/roofline.h"
#include "host/runs/host_memory.h"
#include "host/tensors/convert.h"
#include "tests/host/scratch_folder.h"

namespace aicsim::host {
namespace {

using ::testing::HasSubstr;

Job relu_job(int64_t elements, std::vector<std::string> settings = {}) {
  return parse_job(
      fmt::format("{{op: Relu, inputs: {{x: {{shape: [{}], dtype: float32}}}}}}", elements),
      {.settings = std::move(settings)});
}

Run run_assembly(const std::string& assembly, const std::string& rest_of_job,
                 const RunOptions& options = {}) {
  const ScratchFolder folder;
  folder.write("k.s", assembly);
  return run_job(
      parse_job("kernel: {source: k.s, args: [x]}\n" + rest_of_job, {}, folder.path() / "j.yaml"),
      options);
}

TEST(RunJob, GivesOutputsAndCountersWithoutFiles) {
  const host::Run run = run_job(relu_job(1024, {"inputs.x.fill=2.5"}));
  EXPECT_TRUE(run.passed());
  EXPECT_THAT(widen(run.output("y").tensor).reals, ::testing::Each(2.5));
  EXPECT_EQ(run.totals.gm_read_bytes(), 4096);
  EXPECT_EQ(run.totals.gm_write_bytes(), 4096);
}

TEST(RunJob, TakesTheSameCyclesWithoutValuesOrATrace) {
  for (const char* l2 : {"l2=cold", "l2=warm"}) {
    const host::Run bare = run_job(relu_job(50'000, {l2}), {.timing_only = true, .trace = false});
    EXPECT_EQ(bare.totals.cycles, run_job(relu_job(50'000, {l2})).totals.cycles);
    EXPECT_TRUE(bare.outputs.empty());
  }
}

TEST(RunJob, FindsItsInputsInAWarmL2) {
  const host::Run cold = run_job(relu_job(200'000));
  const host::Run warm = run_job(relu_job(200'000, {"l2=warm"}));
  EXPECT_TRUE(warm.passed());
  EXPECT_GE(cold.totals.memory.hbm_read_bytes, 800'000);
  EXPECT_EQ(warm.totals.memory.hbm_read_bytes, 0);
  EXPECT_LT(warm.totals.cycles, cold.totals.cycles);
}

TEST(RunJob, StopsWhenProgressSaysSo) {
  const RunOptions options{
      .on_progress = [](const RunProgress& now) { return now.stage != "simulate"; }};
  const host::Run run =
      run_assembly("top: blt 0, 1, top", "inputs: {x: {shape: [8], dtype: int8}}", options);
  EXPECT_FALSE(run.completed);
  EXPECT_LT(run.totals.cycles, default_cycle_limit(8, 1));
}

TEST(RunJob, RefusesWhatCannotFitInMemory) {
  const Job job = relu_job(1000);  // 8 kB of tensors, and 16 kB more for the reference
  EXPECT_NO_THROW(check_host_memory(job, true, 24'000));
  EXPECT_NO_THROW(check_host_memory(job, false, 8'000));
  EXPECT_THAT([&] { check_host_memory(job, true, 23'999); },
              ::testing::ThrowsMessage<InputError>(HasSubstr("--no-reference")));
}

TEST(Roofline, CountsColdReadsAtHbmAndAllBytesAtL2) {
  const RunOptions timing{.timing_only = true, .trace = false};
  const host::Run cold = run_job(relu_job(1'000'000), timing);
  const configs::Chip& chip = cold.job.chip;
  EXPECT_DOUBLE_EQ(roofline_of(cold).hbm, 4e6 / chip.hbm.bytes_per_cycle / chip.mhz);
  EXPECT_DOUBLE_EQ(roofline_of(cold).l2, 8e6 / chip.l2.bytes_per_cycle / chip.mhz);
  EXPECT_EQ(roofline_of(cold).limit(), "HBM");
  const host::Run warm = run_job(relu_job(1'000'000, {"l2=warm"}), timing);
  EXPECT_EQ(roofline_of(warm).hbm, 0);
  EXPECT_LT(roofline_of(warm).microseconds(), warm.microseconds());
}

TEST(Roofline, HoldsForAKernelThatTouchesLittleOfItsTensor) {
  const host::Run run =
      run_assembly("get_arg r1, 0\ncopy_gm_to_ubuf 0, r1, len_burst=8",
                   "inputs: {x: {shape: [1e9], dtype: int8}}", {.timing_only = true});
  EXPECT_GT(roofline_of(run).microseconds(), 0);
  EXPECT_LT(roofline_of(run).microseconds(), run.microseconds());
}

}  // namespace
}  // namespace aicsim::host
