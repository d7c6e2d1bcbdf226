#include "traces/chrome_trace.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <ostream>
#include <unordered_map>
#include <utility>

#include "traces/track_layout.h"

namespace aicsim::traces {
namespace {

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

bool does(const Record& record, isa::Action action) {
  return record.instruction != nullptr && record.instruction->opcode->action == action;
}

// The JSON text of the event array, sent on in large pieces.
class EventStream {
 public:
  explicit EventStream(std::ostream& out) : out_(out) {}

  template <typename Format, typename... Args>
  void print(const Format& format, const Args&... args) {
    fmt::format_to(fmt::appender(buffer_), format, args...);
  }

  // Opens an event's object.
  void begin(char phase, int core, Pipe pipe) {
    constexpr size_t kPieceBytes = size_t{256} << 10;
    if (buffer_.size() > kPieceBytes) flush();
    // Perfetto gives 0 to the idle task, and wants thread numbers that no other process uses.
    const int pid = core + 1;
    const size_t tid = pid * 1000 + index_of(pipe) + 1;
    print(FMT_COMPILE("{}\n{{\"ph\":\"{}\",\"pid\":{},\"tid\":{}"), std::exchange(separator_, ","),
          phase, pid, tid);
  }

  // Perfetto multiplies by 1000 and truncates, so the number must not fall short by a bit.
  void microseconds(std::string_view key, int64_t nanoseconds) {
    const double value = static_cast<double>(nanoseconds) / 1000;
    if (static_cast<int64_t>(value * 1000) == nanoseconds) {
      print(FMT_COMPILE(",\"{}\":{}.{:03}"), key, nanoseconds / 1000, nanoseconds % 1000);
    } else {
      print(FMT_COMPILE(",\"{}\":{}"), key, std::nextafter(value, HUGE_VAL));
    }
  }

  void flush() {
    out_.write(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
    buffer_.clear();
  }

 private:
  std::ostream& out_;
  fmt::memory_buffer buffer_;
  std::string_view separator_;
};

// Each program counter's kernel and source line, as JSON members.
class OriginCache {
 public:
  explicit OriginCache(const std::vector<RecordedLaunch>& launches) : launches_(launches) {}

  const std::string& get(size_t launch, uint32_t pc) {
    const auto [entry, is_new] = members_.try_emplace(uint64_t{launch} << 32 | pc);
    if (is_new) {
      const isa::Kernel& kernel = *launches_[launch].kernel;
      const isa::SourceLine source = kernel.source_of(pc);
      if (launches_.size() > 1) entry->second = ",\"kernel\":" + json_string(kernel.name());
      if (!source.file.empty()) {
        entry->second +=
            ",\"source\":" + json_string(fmt::format("{}:{}", source.file, source.line));
      }
    }
    return entry->second;
  }

 private:
  const std::vector<RecordedLaunch>& launches_;
  std::unordered_map<uint64_t, std::string> members_;
};

class CoreWriter {
 public:
  CoreWriter(int core, const Recorder& recorder, double mhz, EventStream& events,
             OriginCache& origins, uint64_t& arrows)
      : core_(core),
        recorder_(recorder),
        nanoseconds_per_cycle_(1000 / mhz),
        events_(events),
        origins_(origins),
        arrows_(arrows) {}

  void write() {
    describe("process_name", Pipe::S, fmt::format(R"("name":"core {}")", core_));
    describe("process_sort_index", Pipe::S, fmt::format(R"("sort_index":{})", core_));
    recorder_.replay(core_, [this](const Record& record, size_t launch) { take(record, launch); });
    draw_held(true);
  }

 private:
  struct Held {
    Record record;
    isa::Instruction instruction;
    size_t launch;
  };
  struct Track {
    TrackLayout layout;
    std::deque<Held> held;  // behind a wait whose set has not come yet
    bool is_named = false;
  };
  struct Tail {
    Pipe pipe;
    int64_t time;
  };

  void describe(std::string_view name, Pipe pipe, const std::string& member) {
    events_.begin('M', core_, pipe);
    events_.print(FMT_COMPILE(R"(,"name":"{}","args":{{{}}}}})"), name, member);
  }

  bool awaits_its_set(const Record& record, size_t launch) const {
    return record.flag_serial != 0 && does(record, isa::Action::WaitFlag) &&
           !tails_.contains({launch, record.flag_serial});
  }

  void take(const Record& record, size_t launch) {
    Track& track = tracks_[index_of(record.pipe)];
    if (!track.held.empty() || awaits_its_set(record, launch)) {
      track.held.push_back(
          {record, record.instruction ? *record.instruction : isa::Instruction{}, launch});
      return;
    }
    draw(record, launch);
    if (record.flag_serial != 0) draw_held(false);
  }

  void draw_held(bool is_last_call) {
    for (bool drew = true; std::exchange(drew, false);) {
      for (Track& track : tracks_) {
        for (; !track.held.empty(); track.held.pop_front(), drew = true) {
          Held& held = track.held.front();
          if (held.record.instruction) held.record.instruction = &held.instruction;
          if (!is_last_call && awaits_its_set(held.record, held.launch)) break;
          draw(held.record, held.launch);
        }
      }
    }
  }

  int64_t to_nanoseconds(Cycle cycle) const {
    return static_cast<int64_t>(static_cast<double>(cycle) * nanoseconds_per_cycle_);
  }

  void draw(const Record& record, size_t launch) {
    Track& track = tracks_[index_of(record.pipe)];
    if (!std::exchange(track.is_named, true)) name_track(record.pipe);
    const Cycle offset = recorder_.launches()[launch].offset;
    Slice wanted{to_nanoseconds(offset + record.start), to_nanoseconds(offset + record.end)};

    std::optional<Tail> tail;
    if (does(record, isa::Action::WaitFlag)) {
      if (auto found = tails_.extract({launch, record.flag_serial})) tail = found.mapped();
    }
    // Perfetto points an arrow at whichever of its slices begins later, so the part of a wait
    // before its set is a slice of its own.
    if (tail && wanted.begin < tail->time) {
      draw_stall(record.pipe, tail->pipe, track.layout.place({wanted.begin, tail->time}, false));
      wanted.begin = tail->time;
    }
    const bool is_set = record.flag_serial != 0 && does(record, isa::Action::SetFlag);
    if (is_set) wanted.begin = std::max(wanted.begin, wanted.end - 1);

    const Slice slice = track.layout.place(wanted, is_set || tail);
    draw_instruction(record, launch, slice);
    if (is_set) tails_[{launch, record.flag_serial}] = {record.pipe, slice.begin};
    if (tail) {
      ++arrows_;
      draw_arrow_end('s', tail->pipe, tail->time);
      draw_arrow_end('f', record.pipe, slice.begin);
    }
  }

  void name_track(Pipe pipe) {
    // The order in which data flows through a core.
    constexpr std::array kOrder{Pipe::S,   Pipe::MTE2, Pipe::MTE1, Pipe::M,
                                Pipe::FIX, Pipe::V,    Pipe::MTE3};
    const auto position = std::find(kOrder.begin(), kOrder.end(), pipe) - kOrder.begin();
    describe("thread_name", pipe, fmt::format(R"("name":"{}")", name_of(pipe)));
    describe("thread_sort_index", pipe, fmt::format(R"("sort_index":{})", position));
  }

  void begin_slice(Pipe pipe, Slice slice) {
    events_.begin('X', core_, pipe);
    events_.microseconds("ts", slice.begin);
    events_.microseconds("dur", slice.end - slice.begin);
  }

  void draw_stall(Pipe pipe, Pipe awaited, Slice slice) {
    if (slice.begin == slice.end) return;
    begin_slice(pipe, slice);
    events_.print(FMT_COMPILE(R"(,"cat":"stall","name":"waiting for {}"}})"), name_of(awaited));
  }

  void draw_instruction(const Record& record, size_t launch, Slice slice) {
    const Cycle offset = recorder_.launches()[launch].offset;
    const std::string_view name =
        record.instruction ? std::string_view(record.instruction->opcode->name) : "scalar";
    begin_slice(record.pipe, slice);
    events_.print(
        FMT_COMPILE(R"(,"cat":"{}","name":"{}","args":{{"pc":{},"block":{},"start":{},"end":{}{})"),
        name_of(record.pipe), name, record.pc, record.block, offset + record.start,
        offset + record.end, origins_.get(launch, record.pc));
    if (record.instruction) {
      // Assembly holds nothing that JSON would need escaped.
      events_.print(FMT_COMPILE(R"(,"instruction":"{}")"), isa::to_string(*record.instruction));
    } else {
      events_.print(FMT_COMPILE(R"(,"instructions":{})"), record.count);
    }
    if (record.bytes != 0) events_.print(FMT_COMPILE(R"(,"bytes":{})"), record.bytes);
    if (record.delays.conflict != 0) {
      events_.print(FMT_COMPILE(R"(,"conflict_cycles":{})"), record.delays.conflict);
    }
    events_.print(FMT_COMPILE("}}}}"));
  }

  void draw_arrow_end(char phase, Pipe pipe, int64_t time) {
    events_.begin(phase, core_, pipe);
    events_.microseconds("ts", time);
    events_.print(FMT_COMPILE(R"(,"cat":"flag","name":"flag","id":{}{}}})"), arrows_,
                  phase == 'f' ? R"(,"bp":"e")" : "");
  }

  int core_;
  const Recorder& recorder_;
  double nanoseconds_per_cycle_;
  EventStream& events_;
  OriginCache& origins_;
  uint64_t& arrows_;
  std::array<Track, kPipeCount> tracks_;
  std::map<std::pair<size_t, uint64_t>, Tail> tails_;  // by launch and serial
};

}  // namespace

std::string describe_omissions(const Coverage& coverage) {
  if (coverage.is_complete()) return {};
  const std::string what =
      coverage.cut_short ? fmt::format("only the beginning of core {}", coverage.cores_kept.front())
                         : fmt::format("{} of the {} cores", coverage.cores_kept.size(),
                                       coverage.cores_kept.size() + coverage.cores_left_out.size());
  return fmt::format(
      "The trace shows {}, as the run's {} records pass its budget of {}. The counters cover "
      "everything.",
      what, coverage.records_seen, coverage.budget);
}

void write_chrome_trace(const Recorder& recorder, double mhz, std::ostream& out) {
  const Coverage coverage = recorder.coverage();
  EventStream events(out);
  OriginCache origins(recorder.launches());
  uint64_t arrows = 0;
  events.print(FMT_COMPILE("{{\"traceEvents\":["));
  for (const int core : coverage.cores_kept) {
    CoreWriter(core, recorder, mhz, events, origins, arrows).write();
  }
  events.print(
      FMT_COMPILE(
          "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{{\"mhz\":{},\"left_out\":{}}}}}\n"),
      mhz, json_string(describe_omissions(coverage)));
  events.flush();
}

}  // namespace aicsim::traces
