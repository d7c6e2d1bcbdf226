// DMA, L2 and HBM together, worked out by hand for round_chip.yaml. A transfer starts at cycle 1.
#include <gmock/gmock.h>

#include "tests/sim/rig.h"

namespace aicsim::testing {
namespace {

class TransferTiming : public ::testing::Test {
 protected:
  TransferTiming() { rig.tensor("X", 1 << 20); }

  Cycle warm(const std::string& text) {
    rig.run(text);
    return rig.run(text).cycles;
  }

  Rig rig;
};

TEST_F(TransferTiming, AMissWaitsForHbmAndAHitOnlyForThePort) {
  const std::string load = "copy_gm_to_ubuf 0, X, len_burst=32";
  const auto cold = rig.run(load);
  EXPECT_EQ(cold.cycles, 1 + 1024 / 32 + 200 + 100);
  EXPECT_EQ(cold.counters.memory.l2_read_misses, 2);
  EXPECT_EQ(cold.counters.memory.hbm_read_bytes, 1024);
  EXPECT_EQ(cold.counters.memory.path_bytes[index_of(Space::GM)][index_of(Space::UB)], 1024);
  EXPECT_EQ(rig.records.at(0).bytes, 1024);

  const auto hit = rig.run(load);
  EXPECT_EQ(hit.cycles, 1 + 4 + 1024 / 64 + 100);
  EXPECT_EQ(hit.counters.memory.l2_read_hits, 2);
  EXPECT_EQ(hit.counters.memory.hbm_read_bytes, 0);

  rig.device.flush_l2();
  EXPECT_EQ(rig.run(load).cycles, cold.cycles);
  rig.device.bytes_to_write(static_cast<uint64_t>(rig.defines["X"]));
  EXPECT_EQ(rig.run(load).cycles, cold.cycles);
}

TEST_F(TransferTiming, TransfersOverlapTheirLatencies) {
  warm("copy_gm_to_ubuf 0, X, len_burst=32\n copy_gm_to_ubuf 1024, X, len_burst=32");
  EXPECT_EQ(rig.spans_of(Pipe::MTE2), (Rig::Spans{{1, 121}, {21, 141}}));
}

TEST_F(TransferTiming, AnEmptyOneTakesNoTime) {
  EXPECT_EQ(rig.run("copy_gm_to_ubuf 0, 0, len_burst=0").cycles, 1);
}

TEST_F(TransferTiming, ShortBurstsPayForTheirRequests) {
  EXPECT_EQ(warm("copy_gm_to_ubuf 0, X, n_burst=8, len_burst=1, src_gap=15"), 1 + 4 + 8 * 2 + 100);
  // Each of these straddles two lines.
  EXPECT_EQ(warm("copy_gm_to_ubuf 0, X + 480, n_burst=8, len_burst=2, src_gap=14"),
            1 + 4 + 16 * 2 + 100);
}

TEST_F(TransferTiming, UnalignedBurstsAreCutIntoSlowRequestsUnlessThereIsOne) {
  EXPECT_EQ(warm("copy_gm_to_ubuf 0, X + 2, n_burst=2, len_burst=32, src_gap=32"),
            1 + 4 + 2 * 9 * 10 + 100);
  EXPECT_EQ(warm("copy_gm_to_ubuf 0, X + 2, len_burst=32"), 1 + 4 + 1024 / 64 + 100);
}

TEST_F(TransferTiming, EachUnalignedBurstPaysOnce) {
  Rig slow(round_chip({"cores.vector.pipes.MTE2.unaligned_burst_cycles=90"}));
  slow.tensor("X", 16384);
  const auto cycles = [&](const std::string& load) {
    slow.run(load);
    return slow.run(load).cycles;
  };
  // Of these rows of 48 bytes, the second and the fourth start off a block.
  EXPECT_EQ(cycles("copy_gm_to_ubuf_align_b8 0, X, n_burst=4, len_burst=48"),
            1 + 4 + 2 * 2 + 2 * (90 + 10) + 100);
  // Only the first of its two chunks, which touches 9 lines.
  EXPECT_EQ(cycles("copy_gm_to_ubuf 0, X + 2, len_burst=256"),
            1 + 4 + (90 + 9 * 2) + 4096 / 64 + 100);
}

TEST_F(TransferTiming, BytesInFlightBoundALongTransfer) {
  const std::string load = "copy_gm_to_ubuf 0, X, len_burst=512";
  EXPECT_EQ(warm(load), 1 + 4 + 4 * 64 + 100);

  Rig narrow(round_chip({"cores.vector.pipes.MTE2.bytes_in_flight=4096"}));
  narrow.tensor("X", 16384);
  narrow.run(load);
  EXPECT_EQ(narrow.run(load).cycles, 1 + 4 + 4 * (64 + 100));
}

TEST_F(TransferTiming, OnlyAPartLineWriteFetches) {
  const auto whole = rig.run("copy_ubuf_to_gm X, 0, len_burst=32");
  EXPECT_EQ(whole.cycles, 1 + 4 + 16 + 50);
  EXPECT_EQ(whole.counters.memory.l2_write_misses, 2);
  EXPECT_EQ(whole.counters.memory.hbm_read_bytes, 0);
  EXPECT_EQ(whole.counters.memory.hbm_write_bytes, 0);

  const auto part = rig.run("copy_ubuf_to_gm X + 4096 + 32, 0, len_burst=32");
  EXPECT_EQ(part.counters.memory.l2_write_misses, 3);
  EXPECT_EQ(part.counters.memory.hbm_read_bytes, 1024);
  EXPECT_EQ(part.cycles, 1 + 1024 / 32 + 50);
}

TEST_F(TransferTiming, DirtyLinesAreWrittenBackWhenPushedOut) {
  rig.run("copy_ubuf_to_gm X, 0, len_burst=2048");  // fills L2
  const auto result = rig.run("copy_gm_to_ubuf 0, X + 65536, len_burst=32");
  EXPECT_EQ(result.counters.memory.hbm_write_bytes, 1024);
  EXPECT_EQ(result.cycles, 1 + (2 * (512 + 512) + 1024) / 32 + 200 + 100);
}

TEST_F(TransferTiming, ACyclicReadHitsOnlyIfItFits) {
  const auto hits = [&](int bytes) {
    const std::string load = "copy_gm_to_ubuf 0, X, len_burst=" + std::to_string(bytes / 32);
    rig.device.flush_l2();
    rig.run(load);
    return rig.run(load).counters.memory.l2_read_hits;
  };
  EXPECT_EQ(hits(65536), 128);
  EXPECT_EQ(hits(98304), 0);
}

TEST_F(TransferTiming, TheBypassBitGoesRoundL2) {
  const std::string load = "copy_gm_to_ubuf 0, X + (1 << 48), len_burst=4";
  EXPECT_EQ(warm(load), 1 + 6 + 200 + 100);
  const auto store = rig.run("st_ub.s32 0, 5\n copy_ubuf_to_gm X + (1 << 48), 0, len_burst=4");
  EXPECT_EQ(store.counters.memory.hbm_write_bytes, 128);
  EXPECT_EQ(rig.read<int32_t>("X")[0], 5);
}

TEST_F(TransferTiming, CoresQueueForHbmAndL2InTheirOrder) {
  const std::string load = R"(
      get_block_idx r1
      shl r1, r1, 12
      add r1, r1, X
      copy_gm_to_ubuf 0, r1, len_burst=128)";
  const auto cold = rig.run(load, 4);
  const auto hit = rig.run(load, 4);
  for (Cycle core = 0; core < 4; ++core) {
    EXPECT_EQ(cold.counters.cores[core].end, 4 + 128 * (core + 1) + 300);
    EXPECT_EQ(hit.counters.cores[core].end, 4 + std::max<Cycle>(68, 32 * (core + 1)) + 100);
  }
}

Cycle cycles_with(const std::vector<std::string>& settings, const std::string& text,
                  uint32_t blocks = 1) {
  Rig rig(round_chip(settings));
  rig.tensor("X", 1 << 20);
  return rig.run(text, blocks).cycles;
}

TEST_F(TransferTiming, RequestsForOneLineTakeTurns) {
  EXPECT_EQ(cycles_with({"l2.same_line_cycles=10"}, "copy_gm_to_ubuf 0, X, len_burst=32", 4),
            1 + 1024 / 32 + 200 + 3 * 10 + 100);
  EXPECT_EQ(cycles_with({"l2.same_line_cycles=1", "hbm.same_line_overhead_bytes=512"},
                        "copy_gm_to_ubuf 0, X + (1 << 48), len_burst=16", 4),
            1 + (4 * 512 + 3 * 512) / 32 + 200 + 100);
}

TEST_F(TransferTiming, ScatteredLinesOpenMorePages) {
  const auto with_gap = [](int gap) {
    return cycles_with({"hbm.pages={bytes: 2048, overhead_bytes: 64}"},
                       "copy_gm_to_ubuf 0, X, 8, 16, src_gap=" + std::to_string(gap));
  };
  EXPECT_EQ(with_gap(0), 1 + (4096 + 2 * 64) / 32 + 300);
  EXPECT_EQ(with_gap(112), 1 + (4096 + 8 * 64) / 32 + 300);
}

TEST_F(TransferTiming, OnlyWritesAmongReadsTurnTheBusRound) {
  const auto extra = [](const std::string& before, const std::string& window) {
    const std::string text =
        before + "\n pipe_barrier ALL\n copy_ubuf_to_gm X + (1 << 48), 0, len_burst=64";
    return cycles_with({"hbm.turnaround={overhead_bytes: 320, window: " + window + "}"}, text) -
           cycles_with({}, text);
  };
  const std::string load = "copy_gm_to_ubuf 8192, X + 8192, len_burst=";
  // The store has four lines. Of three that were read, ageing leaves two whole ones.
  EXPECT_EQ(extra("", "10000"), 0);
  EXPECT_EQ(extra(load + "48", "10000"), 2 * 320 / 32);
  EXPECT_EQ(extra(load + "256", "10000"), 4 * 320 / 32);
  EXPECT_EQ(extra(load + "256", "100"), 0);
}

TEST_F(TransferTiming, ABusyMemoryAnswersLater) {
  // The first core's 32 cycles are a quarter of the window. The port takes 20 for each.
  EXPECT_EQ(cycles_with({"hbm.loaded_latency={cycles: 400, window: 128}"},
                        "copy_gm_to_ubuf 0, X + (1 << 48), len_burst=32", 2),
            1 + 20 + 400 / 4 + 300);
}

TEST_F(TransferTiming, StreamingCoresShareHbmFairly) {
  const auto result = rig.run(R"(
      get_block_idx r1
      shl r1, r1, 18
      add r1, r1, X
      copy_gm_to_ubuf 0, r1, len_burst=6144)",
                              4);
  EXPECT_EQ(result.cycles, 4 + 4 * 196608 / 32 + 300);
  for (const auto& core : result.counters.cores) EXPECT_GE(core.end, result.cycles - 3 * 128);
}

}  // namespace
}  // namespace aicsim::testing
