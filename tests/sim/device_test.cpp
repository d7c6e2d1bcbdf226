#include <gmock/gmock.h>
#include <malloc.h>
#include <sys/mman.h>

#include <stdexcept>

#include "isa/support/input_error.h"
#include "tests/sim/rig.h"

namespace aicsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Scheduling, CoresStartOneAfterAnother) {
  const configs::Chip chip =
      round_chip({"launch={task_cycles: 1000, core_cycles: 100, first_block_cycles: 10, "
                  "next_block_cycles: 0}"});
  Rig rig(chip);
  for (const int cores : {1, 2, 4}) {
    const auto result = rig.run("mov r1, 0", static_cast<uint32_t>(cores));
    EXPECT_EQ(result.cycles, 1000 + 100 * (cores - 1) + 10 + 1);
    EXPECT_EQ(result.cycles, chip.launch_overhead(cores) + 1);
    ASSERT_EQ(result.counters.cores.size(), cores);
    EXPECT_EQ(result.counters.cores.back().start, 1000 + 100 * (cores - 1));
  }
}

TEST(Scheduling, TheNextBlockGoesToTheFirstFreeCore) {
  Rig rig(round_chip({"cores.vector.count=2", "launch.next_block_cycles=5"}));
  rig.tensor("CORES", 4 * 5);
  // Block 0 takes as long as several others.
  const auto result = rig.run(R"(
      get_block_idx r1
      select r2, r1, 10, 120
      vabs.f32 0, 0, repeat=r2)",
                              6);
  std::vector<int> cores(6);
  for (const auto& record : rig.records) cores.at(record.block) = record.core;
  // Core 1 is free at 33, 71, 109 and 147, and core 0 at 143.
  EXPECT_THAT(cores, ElementsAre(0, 1, 1, 1, 1, 0));
  EXPECT_EQ(result.cycles, 143 + 5 + 33);
  EXPECT_EQ(result.instructions, 18);
  EXPECT_TRUE(result.completed);
}

TEST(Scheduling, AKernelRunsOnItsOwnKindOfCore) {
  configs::Chip chip = round_chip();
  chip.core_kinds.push_back(chip.core_kinds[0]);
  chip.core_kinds[0].name = "other";
  Rig rig(chip);
  const auto result = rig.run("ffts_cross_core_sync V, 1\n wait_flag_dev 0", 2);
  EXPECT_TRUE(result.completed);
  EXPECT_EQ(result.counters.cores.at(0).core, 4);

  chip.core_kinds.pop_back();
  EXPECT_TRUE(Rig(chip).run("end").completed) << "any kind with a vector unit will do";
  EXPECT_THROW(Rig(chip).run(".core cube\n end"), InputError);
  EXPECT_THROW(rig.run("end", 0), InputError);
}

TEST(TimingOnly, KnowsWhatTheHostWroteUntilAKernelWritesThere) {
  Rig rig;
  rig.options.timing_only = true;
  rig.tensor("N", std::vector<int32_t>{50, 0});
  const std::string text = "ld_gm.s32 r1, N\n vabs.f32 0, 0, repeat=r1";
  EXPECT_EQ(rig.run(text).cycles, 318 + 1 + 50 + 20);
  rig.run("st_dev.s32 N + 4, 1");
  EXPECT_THROW(rig.run(text), InputError);
}

TEST(TimingOnly, RefusesToBranchOnAValueAndSaysWhere) {
  Rig rig;
  rig.options.timing_only = true;
  rig.tensor("UNSET", 4);
  for (const std::string load : {"ld_ub.s32 r1, 0", "get_acc_val r1", "ld_dev.s32 r1, UNSET"}) {
    EXPECT_TRUE(rig.run(load + "\n vadds.s32 0, 0, r1, repeat=1").completed);
    try {
      rig.run(load + "\n here: bne r1, 0, here");
      ADD_FAILURE() << load;
    } catch (const InputError& error) {
      EXPECT_EQ(error.place().line, 2);
      EXPECT_THAT(error.cause(), HasSubstr("timing-only"));
    }
  }
}

TEST(TimingOnly, TouchesNoTensor) {
  Rig rig;
  rig.options.timing_only = true;
  const uint64_t address = rig.tensor("X", 65536);
  rig.run(
      "copy_gm_to_ubuf 0, X, len_burst=2048\n copy_ubuf_to_gm X, 0, len_burst=2048\n"
      "st_gm.s32 X, 1");
  std::vector<unsigned char> resident(16);
  void* bytes = const_cast<std::byte*>(rig.device.bytes_to_read(address).data());
  ASSERT_EQ(mincore(bytes, 65536, resident.data()), 0);
  EXPECT_THAT(resident, ::testing::Each(0));
}

TEST(DeviceTest, ReachesPastFourGibibytes) {
  Rig rig;
  const uint64_t far = (uint64_t{5} << 30) + 64;
  const uint64_t address = rig.tensor("X", far + 32);
  rig.defines["FAR"] = static_cast<int64_t>(far);
  EXPECT_TRUE(rig.run("st_ub.s8 0, 9\n copy_ubuf_to_gm X + FAR, 0, len_burst=1").completed);
  EXPECT_EQ(rig.device.bytes_to_read(address)[far], std::byte{9});
  EXPECT_EQ(rig.device.bytes_to_read(address)[far & UINT32_MAX], std::byte{0});
}

TEST(DeviceTest, ProgressCanAbandonAnEndlessLaunch) {
  Rig rig;
  rig.listen = false;
  rig.tensor("X", 65536);
  for (const std::string body : {"", "vabs.f32 0, 0, repeat=1", "ld_gm.s32 r1, X",
                                 "copy_gm_to_ubuf 0, X + (1 << 48), len_burst=2048"}) {
    std::vector<Cycle> seen;
    rig.options.on_progress = [&](const sim::Progress& progress) {
      seen.push_back(progress.cycles);
      return seen.size() < 3;
    };
    const auto result = rig.run("again: " + body + "\n jump again", 4);
    EXPECT_FALSE(result.completed);
    EXPECT_TRUE(std::ranges::is_sorted(seen));
    EXPECT_EQ(result.cycles, seen.back());
  }
  rig.device.flush_l2();
  EXPECT_EQ(rig.run("copy_gm_to_ubuf 0, X, len_burst=32").cycles, 333);  // no backlog is left
}

TEST(DeviceTest, PassesOnAListenersExceptionAndSurvives) {
  struct Thrower : traces::Listener {
    void on_record(const traces::Record& /*record*/) override { throw std::range_error("full"); }
  } thrower;
  Rig rig;
  rig.options.listeners = {&thrower};
  EXPECT_THROW(rig.run("vabs.f32 0, 0, repeat=10"), std::range_error);
  rig.options.listeners.clear();
  EXPECT_EQ(rig.run("vabs.f32 0, 0, repeat=10").cycles, 31);
}

TEST(DeviceTest, SeveralLiveSideBySideInSilence) {
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  auto first = std::make_unique<Rig>();
  const Cycle before = first->run("vabs.f32 0, 0, repeat=10").cycles;
  Rig second(round_chip({"mhz=1850"}));
  const Cycle between = second.run("vabs.f32 0, 0, repeat=20").cycles;
  const Cycle again = first->run("vabs.f32 0, 0, repeat=10").cycles;
  first.reset();
  const Cycle after = second.run("vabs.f32 0, 0, repeat=20").cycles;
  EXPECT_EQ(::testing::internal::GetCapturedStdout() + ::testing::internal::GetCapturedStderr(),
            "");
  EXPECT_THAT((std::vector{before, between, again, after}), ElementsAre(31, 41, 31, 41));
}

TEST(DeviceTest, LeaksNothing) {
  const configs::Chip chip = round_chip();
  const auto heap_after = [&](int devices) {
    for (int i = 0; i < devices; ++i) Rig(chip).run("vabs.f32 0, 0, repeat=10", 4);
    return static_cast<int64_t>(mallinfo2().uordblks);
  };
  const int64_t settled = heap_after(20);
  EXPECT_LT(heap_after(1000) - settled, 1000 * 16);  // less than one malloc a device
}

}  // namespace
}  // namespace aicsim::testing
