#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>
#include <sstream>
#include <vector>

#include "isa/assembly.h"
#include "traces/chrome_trace.h"
#include "traces/interval_union.h"
#include "traces/page/page.h"
#include "traces/profile/csv.h"
#include "traces/recorder.h"
#include "traces/track_layout.h"

namespace aicsim::traces {
namespace {

using testing::ElementsAre;

class Tracing : public testing::Test {
 protected:
  enum Statement : uint32_t { Add, Set, Wait };

  void record(Recorder& recorder, Statement pc, Record record) const {
    isa::Instruction instruction{.opcode = program.statements[pc].opcode, .pc = pc, .operands = {}};
    for (size_t i = 0; i < program.statements[pc].operands.size(); ++i) {
      instruction.operands[i] = program.statements[pc].operands[i].value;
    }
    instruction.control.mask_low = record.start / 4;
    record.instruction = &instruction;
    record.pc = pc;
    recorder.on_record(record);
  }

  // At one cycle a nanosecond.
  static std::vector<nlohmann::json> events(const Recorder& recorder, const char* phase) {
    const configs::Chip chip{.mhz = 1000, .core_kinds = {{.name = "vector", .count = 1}}};
    RunView run{.chip = &chip, .recorder = &recorder};
    for (const RecordedLaunch& launch : recorder.launches())
      run.launches.push_back({.offset = launch.offset});
    std::stringstream text;
    write_chrome_trace(run, {.budget = UINT64_MAX, .cores_kept = {0}}, text);
    const nlohmann::json trace = nlohmann::json::parse(text);
    std::vector<nlohmann::json> chosen;
    for (const nlohmann::json& event : trace["traceEvents"]) {
      if (event["ph"] == phase) chosen.push_back(event);
    }
    return chosen;
  }

  isa::Program program =
      isa::assemble("vadd.f32 512, 0, 256\nset_flag MTE2, V, 3\nwait_flag MTE2, V, 3",
                    "a \"\xFF\".s")
          .front();
  std::unique_ptr<isa::Kernel> kernel = isa::interpret(program);
};

TEST_F(Tracing, ReplaysEveryRecordAcrossPagesAndLaunches) {
  constexpr uint64_t kRecords = 5000;
  Recorder recorder;
  for (uint64_t i = 0; i < kRecords; ++i) {
    if (i % 1000 == 0) recorder.begin_launch(*kernel, 0);
    if (i % 3 == 0) {
      recorder.on_record({.core = 2, .count = i, .start = i, .end = i});
    } else {
      record(recorder, Add,
             {.core = 2, .pipe = Pipe::V, .start = i, .end = i * i + i, .bytes = i << 32});
    }
  }
  uint64_t i = 0;
  for (size_t launch = 0; launch < recorder.launches().size(); ++launch) {
    recorder.replay(2, launch, [&](const Record& record) {
      ASSERT_EQ(record.start, i);
      ASSERT_EQ(launch, i / 1000);
      ASSERT_EQ(record.instruction == nullptr, i % 3 == 0);
      ASSERT_EQ(record.count, i % 3 == 0 ? i : 1);
      if (record.instruction) {
        ASSERT_EQ(record.bytes, i << 32);
        ASSERT_EQ(record.end, i * i + i);
        ASSERT_EQ(record.instruction->operands[2], 256);
        ASSERT_EQ(record.instruction->control.mask_low, i / 4);
      }
      ++i;
    });
  }
  EXPECT_EQ(i, kRecords);
}

TEST_F(Tracing, KeepsWholeCoresWithinItsLimitAndTalliesAll) {
  const auto kept = [&](const Retention& retention) {
    Recorder recorder(retention);
    recorder.begin_launch(*kernel, 0);
    for (uint16_t i = 0; i < 400; ++i) {
      recorder.on_record(
          {.core = static_cast<uint16_t>(3 - i % 4), .start = i, .end = i + Cycle{2}});
    }
    EXPECT_EQ(recorder.tally().statement(0, 0).calls, 400);
    EXPECT_EQ(recorder.tally().statement(0, 0).added_cycles, 800);
    std::vector<uint64_t> counts(4);
    for (int core = 0; core < 4; ++core)
      counts[core] = recorder.replay(core, 0, [](const Record&) {});
    return counts;
  };
  EXPECT_THAT(kept({400}), ElementsAre(100, 100, 100, 100));
  EXPECT_THAT(kept({250}), ElementsAre(100, 100, 0, 0));
  EXPECT_THAT(kept({250, {3}}), ElementsAre(100, 0, 0, 100));
  EXPECT_THAT(kept({10, {2, 1}}), ElementsAre(0, 0, 10, 0));
}

TEST_F(Tracing, GivesBackNumbersOfEverySizeOverManyPagesAndLaunches) {
  std::mt19937_64 random(1);
  const auto number = [&] { return (random() >> (random() % 8 == 0 ? 20 : 50)) + 1; };
  const auto key_of = [](const Record& record) {
    return std::array<uint64_t, 9>{record.pc,    record.block,       record.dispatched,
                                   record.start, record.end,         record.count,
                                   record.bytes, record.flag_serial, record.delays.latency};
  };
  Recorder recorder;
  std::array<std::vector<std::array<uint64_t, 9>>, 3> given;
  for (size_t launch = 0; launch < given.size(); ++launch) {
    recorder.begin_launch(*kernel, 0);
    for (uint32_t i = 0; i < (launch == 1 ? 0 : 40'000); ++i) {
      Record made{
          .pc = static_cast<uint32_t>(random() % 3), .block = i / 1000, .dispatched = number()};
      made.start = made.dispatched + number();
      made.end = made.start + number();
      const bool is_scalar_run = random() % 4 == 0;
      (is_scalar_run ? made.count : made.pc == Add ? made.bytes : made.flag_serial) = number();
      if (made.bytes != 0) made.delays.latency = static_cast<uint32_t>(number());
      given[launch].push_back(key_of(made));
      is_scalar_run ? recorder.on_record(made)
                    : record(recorder, static_cast<Statement>(made.pc), made);
    }
  }
  for (size_t launch = 0; launch < given.size(); ++launch) {
    std::vector<std::array<uint64_t, 9>> kept;
    recorder.replay(0, launch, [&](const Record& record) {
      kept.push_back(key_of(record));
      if (record.instruction == nullptr) return;
      ASSERT_EQ(record.instruction->operands[2], record.pc == Add ? 256 : 3);
    });
    EXPECT_TRUE(kept == given[launch]) << launch;
  }
}

TEST_F(Tracing, DescribesAnInstructionAndLaysLaunchesEndToEnd) {
  Recorder recorder;
  recorder.begin_launch(*kernel, 0);
  recorder.begin_launch(*kernel, 2000);
  record(recorder, Add, {.pipe = Pipe::V, .start = 500, .end = 750, .delays = {.conflict = 9}});
  const nlohmann::json slice = events(recorder, "X").at(0);
  EXPECT_EQ(slice["name"], "vadd.f32");
  EXPECT_EQ(slice["ts"], 2.5);
  EXPECT_EQ(slice["dur"], 0.25);
  EXPECT_EQ(slice["args"]["source"], "a \"\uFFFD\".s:1");
  EXPECT_EQ(slice["args"]["conflict_cycles"], 9);
}

TEST_F(Tracing, DrawsAnArrowForwardsEvenIfTheWaitIsReportedFirst) {
  Recorder recorder;
  recorder.begin_launch(*kernel, 0);
  record(recorder, Wait, {.pipe = Pipe::V, .start = 10, .end = 502, .flag_serial = 1});
  record(recorder, Add, {.pipe = Pipe::V, .start = 502, .end = 600});
  record(recorder, Set, {.pipe = Pipe::MTE2, .start = 20, .end = 501, .flag_serial = 1});
  std::vector<std::string> names;
  for (const auto& slice : events(recorder, "X")) names.push_back(slice["name"]);
  EXPECT_THAT(names, ElementsAre("set_flag", "waiting for MTE2", "wait_flag", "vadd.f32"));
  EXPECT_EQ(events(recorder, "s").at(0)["ts"], 0.5);
  EXPECT_EQ(events(recorder, "f").at(0)["ts"], 0.5);
}

TEST_F(Tracing, WritesTimesThatSurviveTruncationToNanoseconds) {
  Recorder recorder;
  recorder.begin_launch(*kernel, 0);
  for (Cycle i = 0; i < 3000; ++i) recorder.on_record({.start = i, .end = i + 1});
  int64_t expected = 0;
  for (const auto& slice : events(recorder, "X")) {
    ASSERT_EQ(static_cast<int64_t>(slice["ts"].get<double>() * 1000), expected++);
  }
}

TEST(IntervalUnion, AgreesWithABitmap) {
  std::mt19937 random(1);
  IntervalUnion intervals;
  std::vector<bool> covered(200'000);
  for (Cycle end = 100; end < 190'000; end += random() % 20) {
    const Cycle last = end + random() % 30;
    const Cycle first = last - (random() % 50 == 0 ? random() % 100 : random() % 6);
    Cycle fresh = 0;
    for (Cycle cycle = first; cycle < last; ++cycle) {
      fresh += covered[cycle] ? 0 : 1;
      covered[cycle] = true;
    }
    ASSERT_EQ(intervals.add(first, last), fresh);
  }
}

TEST(Csv, KeepsTextAsText) {
  EXPECT_EQ(csv_text("add.s:3"), "add.s:3");
  EXPECT_EQ(csv_text("=1+1"), "'=1+1");
  EXPECT_EQ(csv_text(" @x"), "' @x");
  EXPECT_EQ(csv_text("-a,\"b\""), "\"'-a,\"\"b\"\"\"");
  EXPECT_EQ(csv_text("a\nb"), "\"a\nb\"");
}

TEST(Page, GivesItsBlocksBackWhateverTheyHold) {
  using Kind = PageBlock::Kind;
  const nlohmann::json names = {"</script><!--", "<script>"};
  for (const size_t length : {0, 1, 2, 3, 200'000}) {
    std::string bytes(length, '\0');
    for (size_t i = 0; i < length; ++i) bytes[i] = static_cast<char>(251 * i + 200);
    std::ostringstream out;
    write_page(
        {"</title>", "shell.js", {}, {{"a", Kind::Json, names.dump()}, {"b", Kind::Bytes, bytes}}},
        out);
    const std::string html = out.str();
    EXPECT_EQ(nlohmann::json::parse(read_page_block(html, "a", Kind::Json).value()), names);
    EXPECT_EQ(read_page_block(html, "b", Kind::Bytes), bytes);
    EXPECT_EQ(read_page_block(html, "c", Kind::Bytes), std::nullopt);
    EXPECT_EQ(html.find("</title>"), html.rfind("</title>"));
  }
}

TEST(TrackLayout, ShowsWhatEachInstructionAddsAndNestsOneThatOvertakes) {
  TrackLayout layout;
  EXPECT_EQ(layout.place({0, 100}, false), (Slice{0, 100}));
  EXPECT_EQ(layout.place({10, 20}, true), (Slice{10, 20}));
  EXPECT_EQ(layout.place({30, 150}, false), (Slice{100, 150}));
  EXPECT_EQ(layout.place({200, 200}, true), (Slice{200, 201}));
}

TEST(TrackLayout, NeverOverlapsPartlyNorSharesAnAnchorsBeginning) {
  std::mt19937 random(1);
  TrackLayout layout;
  std::vector<Slice> open;
  int64_t start = 0;
  int64_t last_begin = -1;
  bool last_anchors = false;
  for (int i = 0; i < 20000; ++i) {
    start += random() % 8;
    const int64_t length = random() % 5 == 0 ? random() % 60 : random() % 3;
    const bool anchors = random() % 3 == 0;
    const Slice slice = layout.place({start, start + length}, anchors);
    ASSERT_GE(slice.begin, last_begin + (anchors || last_anchors ? 1 : 0));
    ASSERT_GE(slice.end, start + length);
    std::erase_if(open, [&](const Slice& earlier) { return earlier.end <= slice.begin; });
    for (const Slice& earlier : open) ASSERT_LE(slice.end, earlier.end);
    open.push_back(slice);
    last_begin = slice.begin;
    last_anchors = anchors;
  }
}

}  // namespace
}  // namespace aicsim::traces
