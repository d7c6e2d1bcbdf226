#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>
#include <sstream>
#include <vector>

#include "isa/assembly.h"
#include "traces/chrome_trace.h"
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
    record.instruction = &instruction;
    record.pc = pc;
    recorder.on_record(record);
  }

  // At one cycle a nanosecond.
  static std::vector<nlohmann::json> events(const Recorder& recorder, const char* phase) {
    std::stringstream text;
    write_chrome_trace(recorder, 1000, text);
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
      recorder.on_record({.core = 2, .count = i, .start = i});
    } else {
      record(recorder, Add,
             {.core = 2, .pipe = Pipe::V, .start = i, .end = i * i, .bytes = i << 32});
    }
  }
  uint64_t i = 0;
  recorder.replay(2, [&](const Record& record, size_t launch) {
    ASSERT_EQ(record.start, i);
    ASSERT_EQ(launch, i / 1000);
    ASSERT_EQ(record.instruction == nullptr, i % 3 == 0);
    ASSERT_EQ(record.count, i % 3 == 0 ? i : 1);
    if (record.instruction) {
      ASSERT_EQ(record.bytes, i << 32);
      ASSERT_EQ(record.end, i * i);
      ASSERT_EQ(record.instruction->operands[2], 256);
    }
    ++i;
  });
  EXPECT_EQ(i, kRecords);
}

TEST_F(Tracing, KeepsWholeCoresWithinItsBudget) {
  Recorder recorder(250);
  recorder.begin_launch(*kernel, 0);
  for (uint16_t i = 0; i < 400; ++i) recorder.on_record({.core = static_cast<uint16_t>(3 - i % 4)});
  const Coverage coverage = recorder.coverage();
  EXPECT_THAT(coverage.cores_kept, ElementsAre(0, 1));
  EXPECT_THAT(coverage.cores_left_out, ElementsAre(2, 3));
  EXPECT_EQ(events(recorder, "X").size(), 200);
  EXPECT_THAT(describe_omissions(coverage), testing::HasSubstr("2 of the 4 cores"));
}

TEST_F(Tracing, KeepsTheBeginningOfOneCoreThatIsTooLong) {
  Recorder recorder(10);
  recorder.begin_launch(*kernel, 0);
  for (uint16_t i = 0; i < 100; ++i) recorder.on_record({.core = static_cast<uint16_t>(i % 2)});
  EXPECT_EQ(events(recorder, "X").size(), 10);
  EXPECT_THAT(describe_omissions(recorder.coverage()), testing::HasSubstr("beginning of core 0"));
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
