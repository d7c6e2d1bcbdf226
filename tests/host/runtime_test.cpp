#include "host/runtime/runtime.h"

#include <gmock/gmock.h>
#include <malloc.h>

#include "isa/support/input_error.h"
#include "tests/sim/rig.h"

namespace aicsim::host {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

// Four cores. A cycle is a nanosecond, and the link moves 10 bytes in each.
configs::Chip hosted_chip(const std::string& submit_us = "0") {
  return testing::round_chip(
      {"mhz=1000",
       "host={gb_per_s: 10, copy_us: 1, event_us: 0.05, sync_us: 2, submit_us: " + submit_us + "}",
       "ai_cpu={cores: 2, task_us: 3, operations_per_us: 500, gb_per_s: 4}"});
}

class RuntimeTest : public ::testing::Test {
 protected:
  TaskHooks noted() {
    return {.on_end = [this](const TaskRecord& record) { ended.push_back(record); }};
  }

  void launch(StreamId stream, const std::string& text, uint32_t blocks = 1) {
    kernels.push_back(isa::interpret(isa::assemble(text, "test.s", defines).at(0)));
    runtime.launch(stream, sim::Launch{.kernel = kernels.back().get(), .blocks = blocks}, noted());
  }

  uint64_t tensor(const std::string& name, uint64_t bytes) {
    return defines[name] = static_cast<int64_t>(runtime.allocate(bytes, name));
  }

  std::vector<std::pair<Cycle, Cycle>> spans() const {
    std::vector<std::pair<Cycle, Cycle>> all;
    all.reserve(ended.size());
    for (const TaskRecord& record : ended) all.emplace_back(record.start, record.end);
    return all;
  }

  // A core's own 64 KB of the tensor, sixteen times.
  static std::string loads_from(const std::string& name) {
    std::string text = "get_block_idx r1\n mul r1, r1, 1048576\n add r1, r1, " + name + "\n";
    for (int i = 0; i < 16; ++i) {
      text += "copy_gm_to_ubuf 0, r1, len_burst=2048\n add r1, r1, 65536\n";
    }
    return text;
  }

  static constexpr StreamId kFirst = StreamId::Default;
  static constexpr const char* kWork = "vabs.f32 0, 0, repeat=200";  // 221 cycles
  std::vector<std::unique_ptr<isa::Kernel>> kernels;
  Runtime runtime{hosted_chip()};
  const StreamId second = runtime.create_stream();
  isa::Defines defines;
  std::vector<TaskRecord> ended;
};

TEST_F(RuntimeTest, CopiesTakeTheLinksTimeAndMoveTheBytes) {
  const uint64_t memory = tensor("X", 5000);
  const std::vector<std::byte> sent(3000, std::byte{7});
  std::vector<std::byte> got(1000);
  runtime.copy_to_device(kFirst, memory + 100, sent, noted());
  runtime.copy_to_host(kFirst, got, memory + 2600, noted());
  EXPECT_TRUE(runtime.synchronize());
  EXPECT_THAT(spans(), ElementsAre(Pair(0, 1300), Pair(1300, 2400)));
  EXPECT_EQ(runtime.host_time(), 2400 + 2000);
  EXPECT_EQ(got[499], std::byte{7});
  EXPECT_EQ(got[500], std::byte{0});
  EXPECT_THROW(runtime.copy_to_device(kFirst, memory + 2001, sent), InputError);
  EXPECT_THROW(runtime.copy_to_host(kFirst, got, 64), InputError);
}

TEST_F(RuntimeTest, CopiesOneWayShareTheLink) {
  const uint64_t memory = tensor("X", 1000);
  std::vector<std::byte> bytes(1000);
  runtime.copy_to_device(kFirst, memory, bytes, noted());
  runtime.copy_to_device(second, memory, bytes, noted());
  runtime.copy_to_host(runtime.create_stream(), bytes, memory, noted());
  runtime.synchronize();
  EXPECT_THAT(spans(), ElementsAre(Pair(0, 1100), Pair(0, 1100), Pair(1100, 2200)));
}

TEST_F(RuntimeTest, StreamsOverlapOnlyOnFreeCores) {
  launch(kFirst, kWork, 2);
  launch(second, kWork, 2);
  launch(kFirst, kWork, 3);
  launch(second, kWork, 2);
  runtime.synchronize();
  EXPECT_THAT(spans(), ElementsAre(Pair(0, 221), Pair(0, 221), Pair(221, 442), Pair(442, 663)));
  EXPECT_EQ(ended[1].result.counters.cores.at(0).core, 2);
}

TEST_F(RuntimeTest, OverlappingLaunchesShareHbmAndKeepTheirOwnCounters) {
  for (const char* name : {"A", "B", "C"}) tensor(name, 2 << 20);
  launch(kFirst, loads_from("A"), 2);
  runtime.synchronize();
  launch(kFirst, loads_from("B"), 2);
  launch(second, loads_from("C"), 2);
  runtime.synchronize();
  const double at_peak = (4 << 20) / runtime.device().chip().hbm.bytes_per_cycle;
  EXPECT_LT(ended[0].result.cycles, 0.6 * at_peak);
  EXPECT_EQ(ended[1].start, ended[2].start);
  for (const TaskRecord& record : {ended[1], ended[2]}) {
    EXPECT_GT(record.result.cycles, 0.95 * at_peak);
    EXPECT_EQ(record.result.counters.memory.hbm_read_bytes, 2 << 20);
  }
}

TEST_F(RuntimeTest, OverlappingLaunchesHaveTheirOwnBarriers) {
  const std::string barrier = "\n ffts_cross_core_sync V, 1\n wait_flag_dev 0";
  launch(kFirst, kWork + barrier, 2);
  launch(second, barrier, 2);
  EXPECT_TRUE(runtime.synchronize());
  EXPECT_EQ(ended[0].stream, second);
  EXPECT_GT(ended[1].end, 221);
}

TEST_F(RuntimeTest, L2KeepsWhatAKernelLoadedUntilTheHostWritesThere) {
  const uint64_t memory = tensor("A", 4096);
  const std::string load = "copy_gm_to_ubuf 0, A, len_burst=128";
  launch(kFirst, load);
  launch(kFirst, load);
  runtime.fill(kFirst, memory, std::byte{1}, 1024);
  launch(kFirst, load);
  runtime.synchronize();
  EXPECT_EQ(ended[0].result.counters.memory.hbm_read_bytes, 4096);
  EXPECT_EQ(ended[1].result.counters.memory.hbm_read_bytes, 0);
  EXPECT_EQ(ended[2].result.counters.memory.hbm_read_bytes, 1024);
}

TEST_F(RuntimeTest, AnEventOrdersTwoStreams) {
  const EventId event = runtime.create_event();
  runtime.wait(second, event);  // for nothing, since it has not been recorded
  launch(kFirst, kWork);
  runtime.record(kFirst, event);
  runtime.wait(second, event);
  launch(second, kWork);
  EXPECT_EQ(runtime.time_of(event), std::nullopt);
  runtime.synchronize();
  EXPECT_EQ(runtime.time_of(event), 221 + 50);
  EXPECT_THAT(spans(), ElementsAre(Pair(0, 221), Pair(321, 542)));
  runtime.destroy(event);
  EXPECT_THROW(runtime.record(kFirst, event), InputError);
}

TEST_F(RuntimeTest, ALaunchStartsInTheMiddleOfAnother) {
  launch(kFirst, kWork);
  runtime.wait(second, runtime.create_event());
  launch(second, "vabs.f32 0, 0, repeat=10");
  runtime.synchronize(second);
  EXPECT_THAT(spans(), ElementsAre(Pair(50, 81)));
  runtime.synchronize();
  EXPECT_THAT(spans().back(), Pair(0, 221));
}

TEST_F(RuntimeTest, TheAiCpuHasItsStatedCostAndItsCores) {
  int runs = 0;
  for (const StreamId stream : {kFirst, second, runtime.create_stream()}) {
    runtime.launch(stream, CpuTask{1000, 400, [&] { ++runs; }}, noted());
  }
  runtime.synchronize();
  EXPECT_EQ(runs, 3);
  EXPECT_THAT(spans(), ElementsAre(Pair(0, 5100), Pair(0, 5100), Pair(5100, 10200)));
  EXPECT_THROW(Runtime(testing::round_chip()).launch(kFirst, CpuTask{}), InputError);
}

TEST_F(RuntimeTest, AFailedLaunchDropsTheRestOfItsStreamOnly) {
  launch(kFirst, "copy_gm_to_ubuf 0, 64, len_burst=1");
  launch(kFirst, kWork);
  launch(second, kWork);
  EXPECT_FALSE(runtime.synchronize());
  ASSERT_EQ(ended.size(), 2);
  EXPECT_EQ(ended[0].result.findings.at(0).kind, "out_of_bounds");
  EXPECT_TRUE(ended[1].result.completed);
  launch(kFirst, kWork, 4);
  EXPECT_TRUE(runtime.synchronize());
}

TEST_F(RuntimeTest, WorksAgainAfterATaskThrows) {
  launch(second, "mov r1, 0\n again: add r1, r1, 1\n jump again");
  runtime.launch(kFirst, CpuTask{0, 0, [] { throw InputError("a bad index"); }});
  EXPECT_THROW(runtime.synchronize(), InputError);
  launch(second, kWork, 4);
  EXPECT_TRUE(runtime.synchronize());
  EXPECT_EQ(ended.at(0).result.cycles, 221);
}

TEST(Runtime, ASlowHostHoldsUpShortKernels) {
  Runtime runtime(hosted_chip("1"));
  const auto kernel = isa::interpret(isa::assemble("mov r1, 0", "test.s").at(0));
  std::vector<Cycle> starts;
  for (int i = 0; i < 3; ++i) {
    runtime.launch(StreamId::Default, sim::Launch{.kernel = kernel.get()},
                   {.on_start = [&](Cycle now) { starts.push_back(now); }});
  }
  runtime.synchronize();
  EXPECT_THAT(starts, ElementsAre(1000, 2000, 3000));
}

TEST(Runtime, MemoryDoesNotGrowWithLaunches) {
  Runtime runtime(hosted_chip());
  const auto kernel = isa::interpret(isa::assemble("vabs.f32 0, 0", "test.s").at(0));
  const auto heap_after = [&](int launches) {
    for (int i = 0; i < launches; ++i) {
      runtime.launch(StreamId::Default, sim::Launch{.kernel = kernel.get(), .blocks = 2});
    }
    return mallinfo2().uordblks;
  };
  const size_t early = heap_after(1500);
  EXPECT_LT(heap_after(5000), early + 5000 * 4);
}

}  // namespace
}  // namespace aicsim::host
