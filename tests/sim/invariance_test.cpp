// How a launch is watched or hurried must not change what happens in it.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "tests/sim/rig.h"

namespace aicsim::testing {
namespace {

// Races freely, but its timing depends on no value.
std::string random_kernel(std::mt19937& random) {
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  const std::vector<std::string> pairs{"MTE2, V", "V, MTE2", "V, MTE3",
                                       "MTE3, V", "V, S",    "S, MTE3"};
  const std::vector<std::string> pipes{"V", "MTE2", "MTE3", "ALL"};
  std::string text = "get_block_idx r1\n shl r1, r1, 12\n add r1, r1, X\n again:\n";
  for (int i = 0; i < 30; ++i) {
    const uint32_t local = 32 * below(3000);
    text += fmt::format("add r2, r1, {}\n", 4 * below(20000));
    switch (below(10)) {
      case 0:
      case 1:
        text += fmt::format("copy_gm_to_ubuf {}, r2, {}, {}, {}\n", local, below(4), below(300),
                            below(9));
        break;
      case 2:
        text += fmt::format("copy_ubuf_to_gm r2, {}, {}, {}\n", local, below(4), below(300));
        break;
      case 3:
      case 4:
        text += fmt::format("vadds.s32 {}, {}, 1, repeat={}\n", local, 32 * below(3000), below(20));
        break;
      case 5:
      case 6:
        text += fmt::format("set_flag {0}, {1}\n wait_flag {0}, {1}\n", pairs[below(6)], below(4));
        break;
      case 7:
        text += fmt::format("pipe_barrier {}\n", pipes[below(4)]);
        break;
      case 8:
        text += below(2) == 0 ? "st_gm.s32 r2, r9\n" : "ld_dev.s32 r3, r2\n";
        break;
      default:
        text += fmt::format("ffts_cross_core_sync {}, 0x11\n wait_flag_dev 0\n", pipes[below(3)]);
    }
  }
  // Some end in a deadlock.
  return text + "add r9, r9, 1\n blt r9, 5, again\n" + (below(4) == 0 ? "wait_flag V, S, 0" : "");
}

std::string summary_of(const sim::LaunchResult& result) {
  const traces::MemoryCounters& memory = result.counters.memory;
  std::string text =
      fmt::format("{} {} {} {} {}\n", result.cycles, result.instructions, memory.l2_read_hits,
                  memory.hbm_read_bytes, memory.hbm_write_bytes);
  for (const auto& core : result.counters.cores) {
    text += fmt::format("core ends at {}:", core.end);
    for (const auto& pipe : core.pipes) {
      text += fmt::format(" {}/{}/{}", pipe.instructions, pipe.busy_cycles, pipe.conflict_cycles);
    }
  }
  for (const auto& finding : result.findings) {
    // Where several race on the same bytes, which pairs are named depends on the host's order.
    if (finding.kind == "race") continue;
    text += fmt::format("\n{} x{} {}", finding.cycle, finding.count, finding.message);
  }
  return text;
}

TEST(Invariance, ListenersCheckersValuesAndHistoryChangeNothing) {
  const configs::Chip chip = round_chip({"mhz=1850", "launch.core_cycles=37"});
  std::mt19937 random(5);
  Rig used(chip);
  used.tensor("X", 1 << 18);
  for (int trial = 0; trial < 30; ++trial) {
    const std::string text = random_kernel(random);
    SCOPED_TRACE(text);
    const auto run = [&](bool listen, bool timing_only) {
      Rig rig(chip);
      rig.tensor("X", std::vector<int32_t>(1 << 16, 3));
      rig.listen = listen;
      rig.options.checks.races = listen;
      rig.options.timing_only = timing_only;
      const std::string summary = summary_of(rig.run(text, 4));
      return std::pair{summary, rig.read<int32_t>("X")};
    };
    const auto plain = run(false, false);
    ASSERT_TRUE(run(true, false) == plain);
    ASSERT_EQ(run(false, true).first, plain.first);
    ASSERT_EQ(run(true, true).first, plain.first);
    used.device.flush_l2();
    ASSERT_EQ(summary_of(used.run(text, 4)), plain.first);
  }
}

TEST(Invariance, ASecondThreadGivesTheSameBitsEvenWithRaces) {
  const auto run = [](bool second_thread) {
    Rig rig;
    rig.tensor("X", std::vector<int32_t>(1 << 12, 3));
    rig.options.second_thread = second_thread;
    // Every 500th round the scalar unit reads a value, and it steers the later copies.
    rig.run(R"(
      again:
        add r2, r2, X
        copy_gm_to_ubuf 0, r2, len_burst=16
        vadds.s32 256, 128, 1, repeat=2
        copy_ubuf_to_gm r2, 320, len_burst=16
        add r1, r1, 1
        rem r3, r1, 500
        bne r3, 0, next
        ld_ub.s32 r4, 256
      next:
        add r2, r1, r4
        and r2, r2, 63
        shl r2, r2, 5
        blt r1, 2000, again)",
            4);
    return rig.read<int32_t>("X");
  };
  const std::vector<int32_t> alone = run(false);
  EXPECT_GT(std::ranges::max(alone), 50);
  EXPECT_EQ(run(true), alone);
}

TEST(Invariance, ThreadsGiveTheSameBitsWhenCoresMeetOnlyNowAndThen) {
  const auto run = [](bool second_thread) {
    Rig rig;
    std::vector<int32_t> start(1 << 11);
    std::iota(start.begin(), start.end(), 0);
    rig.tensor("X", start);
    rig.options.second_thread = second_thread;
    // Each block works on its own 256 bytes, and in every 300th round reads the next block's.
    rig.run(R"(
        get_block_idx r5
        shl r5, r5, 8
        add r5, r5, X
      again:
        add r1, r1, 1
        mov r2, r5
        rem r3, r1, 300
        bne r3, 0, own
        add r2, r2, 256
      own:
        copy_gm_to_ubuf 0, r2, len_burst=8
        pipe_barrier ALL
        vadds.s32 256, 0, 1
        pipe_barrier ALL
        copy_ubuf_to_gm r5, 256, len_burst=8
        pipe_barrier ALL
        blt r1, 700, again)",
            9);
    return rig.read<int32_t>("X");
  };
  const std::vector<int32_t> alone = run(false);
  EXPECT_GT(alone[0], 700);
  EXPECT_EQ(run(true), alone);
}

TEST(Invariance, RecordsAgreeWithCounters) {
  std::mt19937 random(6);
  for (int trial = 0; trial < 10; ++trial) {
    Rig rig;
    rig.tensor("X", 1 << 18);
    const auto result = rig.run(random_kernel(random), 4);
    if (!result.completed) continue;
    uint64_t total = 0;
    for (const auto& core : result.counters.cores) {
      for (const Pipe pipe : {Pipe::S, Pipe::V, Pipe::MTE2, Pipe::MTE3}) {
        uint64_t instructions = 0;
        Cycle last_start = 0;
        for (const auto& record : rig.records_of(pipe, core.core)) {
          ASSERT_LE(record.dispatched, record.start);
          ASSERT_LE(last_start, record.start);
          ASSERT_LE(record.start, record.end);
          ASSERT_LE(record.end, core.end);
          last_start = record.start;
          instructions += record.count;
        }
        EXPECT_EQ(instructions, core.pipes[index_of(pipe)].instructions);
        total += instructions;
      }
    }
    EXPECT_EQ(total, result.instructions);
  }
}

// Tiles that overlap in L0C, and that leave it for GM or L1, whole or a column of fractals at a
// time.
std::vector<std::string> random_tiles(std::mt19937& random) {
  const auto from_one_to = [&](uint32_t most) {
    return static_cast<uint32_t>(1 + random() % most);
  };
  std::vector<std::string> lines;
  for (int tile = 0; tile < 4; ++tile) {
    const uint32_t m = from_one_to(48);
    const uint32_t rows = (m + 15) / 16 * 16;
    const uint32_t columns = from_one_to(4);
    const uint32_t c = 1024 * from_one_to(4);
    const uint32_t steps = from_one_to(3);
    for (uint32_t step = 1; step <= steps; ++step) {
      lines.push_back(fmt::format(
          "mad.s8 {}, {}, 0, m={}, k={}, n={}, init={:d}, unit_flag={} * ON", c, 512 * tile, m,
          from_one_to(200), 16 * columns, step == 1, step == steps ? 3 : 2));
    }
    const uint32_t width = from_one_to(2) == 1 ? 1 : columns;
    const char* target = from_one_to(2) == 1 ? "gm.s32 Y +" : "cbuf.s32";
    for (uint32_t column = 0; column < columns; column += width) {
      lines.push_back(fmt::format(
          "copy_matrix_cc_to_{} {}, {}, n={}, m={}, dst_stride={}, src_stride={}, unit_flag=3 * ON",
          target, 12288 * tile + 64 * rows * column, c + 64 * rows * column, 16 * width, m,
          2 * rows, rows));
    }
  }
  return lines;
}

TEST(Invariance, UnitFlagsGiveTheValuesOfBarriersInLessTime) {
  std::mt19937 random(7);
  std::vector<uint8_t> operands(16384);
  for (uint8_t& value : operands) value = static_cast<uint8_t>(random());
  for (int trial = 0; trial < 40; ++trial) {
    const configs::Chip chip =
        round_cube_chip({fmt::format("cores.cube.cube.latency={}", trial % 3 * 40),
                         fmt::format("cores.cube.cube.unit_flag_latency={}", trial % 2),
                         fmt::format("cores.cube.cube.step_cycles.int8={}", 1 + trial % 5 * 4),
                         fmt::format("cores.cube.paths.L0C_to_L1.latency={}", trial % 7 * 30)});
    const std::vector<std::string> tiles = random_tiles(random);
    const auto run = [&](bool unit_flags, bool timing_only) {
      Rig rig(chip);
      rig.tensor("X", operands);
      rig.tensor("Y", 2 * 49152);
      rig.defines["ON"] = unit_flags ? 1 : 0;
      rig.options.checks.races = false;  // small results are added to without a barrier
      rig.listen = rig.options.timing_only = timing_only;
      const auto result = rig.run(fmt::format(
          ".core cube\n load_gm_to_ca 0, X, repeat=32\n load_gm_to_cb 0, X, repeat=32\n"
          "pipe_barrier ALL\n {}\n pipe_barrier ALL\n copy_cbuf_to_gm Y + 49152, 0, len_burst=1536",
          fmt::join(tiles, unit_flags ? "\n" : "\n pipe_barrier ALL\n")));
      EXPECT_TRUE(result.findings.empty()) << summary_of(result);
      for (const traces::Record& record : rig.records) {
        const auto [blocked, conflict, overhead, contention, latency] = record.delays;
        EXPECT_LE(uint64_t{blocked} + conflict + overhead + contention + latency,
                  record.end - record.start);
      }
      return std::pair{result, rig.read<int32_t>("Y")};
    };
    SCOPED_TRACE(fmt::format("{}", fmt::join(tiles, "\n")));
    const auto [flagged, values] = run(true, false);
    const auto [serial, serial_values] = run(false, false);
    ASSERT_TRUE(values == serial_values);
    ASSERT_LT(flagged.cycles, serial.cycles);
    ASSERT_EQ(summary_of(run(true, true).first), summary_of(flagged));
  }
}

}  // namespace
}  // namespace aicsim::testing
