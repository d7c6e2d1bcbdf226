#include "host/runs/run.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <numeric>
#include <string>

#include "host/results/roofline.h"
#include "host/runs/host_memory.h"
#include "host/runs/reference.h"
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

// Any slice that was misplaced, missed or repeated would show as a mismatch, a wrong count or a
// different figure.
TEST(RunJob, ComparesInSlicesAsItDoesWhole) {
  const auto tensor = [](const char* name, const char* shape, const char* more = "") {
    return fmt::format("{}: {{shape: [{}], dtype: float16{}}}, ", name, shape, more);
  };
  const auto per_channel = [](std::initializer_list<const char*> names, const char* shape) {
    std::string text;
    for (const char* name : names)
      text += fmt::format("{}: {{shape: [{}], dtype: float32, fill: {{uniform: [1, 2]}}}}, ", name,
                          shape);
    return text;
  };
  const std::vector<std::array<std::string, 3>> cases{
      {"Add", "", tensor("x1", "3, 1, 70") + tensor("x2", "5, 1")},
      {"Less", "", tensor("x1", "7, 100") + tensor("x2", "100")},
      {"Cast", "dst_type: int32", tensor("x", "999")},
      {"Softmax", "axes: [1]", tensor("x", "3, 5, 70")},
      {"ReduceSum", "axes: [1]", tensor("x", "3, 5, 70")},
      {"ReduceMax", "axes: [0], keep_dims: true", tensor("x", "3, 5, 70")},
      {"Transpose", "perm: [2, 0, 1]", tensor("x", "3, 37, 70")},
      {"LayerNorm", "",
       tensor("x", "5, 3, 70") + tensor("gamma", "1, 70") + tensor("beta", "1, 70")},
      {"GroupNorm", "num_groups: 2",
       tensor("x", "5, 6, 70") + tensor("gamma", "6") + tensor("beta", "6")},
      {"DynamicQuant", "", tensor("x", "5, 3, 70")},
      {"SwiGlu", "dim: 1", tensor("x", "5, 4, 70")},
      {"RmsNorm", "", tensor("x", "5, 3, 70") + tensor("gamma", "3, 70")},
      {"BatchNorm", "data_format: NCHW",
       tensor("x", "3, 5, 4, 9") + per_channel({"scale", "offset"}, "5")},
      {"BatchNorm", "", tensor("x", "3, 2, 4, 70") + per_channel({"scale", "offset"}, "1, 70")},
      {"BatchNorm", "",
       tensor("x", "2, 3, 2, 5, 16", ", format: NC1HWC0") +
           per_channel({"scale", "offset"}, "1, 3, 1, 1, 16")},
      {"BNTrainingUpdate", "data_format: NCHW",
       tensor("x", "3, 5, 4, 9") +
           per_channel({"sum", "square_sum", "scale", "offset", "mean", "variance"}, "5")},
      {"MatMul", "transpose_x1: true",
       tensor("x1", "20, 70") + tensor("x2", "20, 90") + tensor("bias", "90")},
      {"BatchMatMul", "adj_x2: true", tensor("x1", "3, 1, 40, 20") + tensor("x2", "2, 50, 20")},
      {"Conv2D", "", tensor("x", "3, 6, 6, 16") + tensor("filter", "4, 3, 3, 16")},
      {"MaxPool", "ksize: [1, 2, 2, 1], strides: [1, 2, 2, 1], padding: VALID",
       tensor("x", "3, 6, 6, 16")}};
  constexpr int64_t kSliceElements = 64;
  for (const auto& [op, attrs, inputs] : cases) {
    SCOPED_TRACE(fmt::format("{} {}", op, inputs));
    const std::string text =
        fmt::format("{{op: {}, attrs: {{{}}}, inputs: {{{}}}}}", op, attrs, inputs);
    // A tolerance that some elements miss, so that the mismatches are compared too.
    const host::Run run = run_job(parse_job(text, {.settings = {"tolerance=1e-4"}}),
                                  {.trace = false, .checkers = false});
    EXPECT_GT(Slices(run.job, kSliceElements).count(), 1);
    sim::Device device(run.job.chip);
    DeviceTensors tensors(run.job, run.plan, false, device);
    tensors.load_inputs();
    std::vector<RunOutput> sliced = run.outputs;
    compare_outputs(run.job, {run.job, run.plan, tensors}, sliced, kSliceElements);
    for (size_t i = 0; i < sliced.size(); ++i) {
      const Comparison& whole = run.outputs[i].comparison.value();
      const Comparison& parts = sliced[i].comparison.value();
      EXPECT_EQ(parts.mismatches, whole.mismatches);
      EXPECT_EQ(parts.max_abs_error, whole.max_abs_error);
      EXPECT_NEAR(parts.max_scaled_error, whole.max_scaled_error, 1e-12);
      if (!whole.passed()) {
        EXPECT_EQ(describe_mismatch("y", parts), describe_mismatch("y", whole));
      }
    }
  }
}

// The device maps its memory lazily, so this touches only the last row of x.
TEST(RunJob, AddressesATensorPastFourGibibytes) {
  constexpr int64_t kColumns = 4096;
  constexpr int64_t kRows = (int64_t{1} << 31) / kColumns + 2;
  const std::string x = fmt::format("x: {{shape: [{}, {}], dtype: int16}}", kRows, kColumns);
  std::vector<int64_t> row(kColumns);
  std::iota(row.begin(), row.end(), 1);
  for (const std::string& text :
       {fmt::format("{{op: Slice, attrs: {{offsets: [-1, 0], size: [1, -1]}}, inputs: {{{}}}}}", x),
        fmt::format(
            "{{op: Gather, inputs: {{{}, indices: {{shape: [1], dtype: int32, fill: {}}}}}}}", x,
            kRows - 1)}) {
    const Job job = parse_job(text);
    const Plan plan = make_plan(job);
    sim::Device device(job.chip);
    DeviceTensors tensors(job, plan, true, device);
    tensors.load_inputs();  // just the indices
    narrow(DType::Int16, row,
           device.bytes_to_write(tensors.address_of("x")).last(2 * kColumns).data());
    for (const KernelLaunch& planned : plan.launches) {
      const auto kernel = make_kernel(planned);
      sim::Launch launch{.kernel = kernel.get(), .blocks = planned.blocks};
      for (const Argument& argument : planned.arguments)
        launch.arguments.push_back(tensors.address_of(std::get<std::string>(argument)));
      EXPECT_THAT(device.run(launch).findings, ::testing::IsEmpty());
    }
    EXPECT_EQ(widen(tensors.view("y", job.outputs[0].desc)).integers, row) << text;
  }
}

TEST(Slices, ReachTheEndOfATensorPastTwoBillionElements) {
  constexpr int64_t kElements = (int64_t{1} << 32) + 5;
  const Job job = relu_job(kElements);
  const Slices slices(job);
  size_t end = 0;
  for_each_run(job.outputs[0].desc.shape, slices.box(slices.count() - 1, 1),
               [&](size_t position, size_t count) { end = position + count; });
  EXPECT_EQ(end, kElements);
}

TEST(RunJob, NeedsLittleMemoryForTheReferenceOfALargeTensor) {
  EXPECT_NO_THROW(check_host_memory(relu_job(1'000'000'000), true, 8'020'000'000));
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
