#include "traces/chrome_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <deque>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <ostream>
#include <span>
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
  explicit EventStream(std::ostream& out) : out_(out), buffer_(size_t{256} << 10) {}

  // Takes text and whole numbers.
  template <typename... Parts>
  void put(const Parts&... parts) {
    (put_one(parts), ...);
  }

  // Opens an event's object.
  void begin(std::string_view phase, int core, Pipe pipe) {
    // Perfetto gives 0 to the idle task, and wants thread numbers that no other process uses.
    const uint64_t pid = core + 1;
    put(std::exchange(separator_, ",\n"), R"({"ph":")", phase, R"(","pid":)", pid, R"(,"tid":)",
        pid * 1000 + index_of(pipe) + 1);
  }

  // Perfetto multiplies by 1000 and truncates, so the number must not fall short by a bit.
  void microseconds(std::string_view member, int64_t nanoseconds) {
    const double value = static_cast<double>(nanoseconds) / 1000;
    put(member, nanoseconds / 1000, 1000 + nanoseconds % 1000);
    buffer_[used_ - 4] = '.';  // in place of the 1 that kept the fraction's leading zeros
    if (static_cast<int64_t>(value * 1000) != nanoseconds) put("001");
  }

  void flush() {
    out_.write(buffer_.data(), static_cast<std::streamsize>(std::exchange(used_, 0)));
  }

 private:
  char* room_for(size_t bytes) {
    if (used_ + bytes > buffer_.size()) [[unlikely]] {
      flush();
      buffer_.resize(std::max(buffer_.size(), bytes));
    }
    return buffer_.data() + used_;
  }

  [[gnu::always_inline]] void put_one(std::string_view text) {
    std::memcpy(room_for(text.size()), text.data(), text.size());
    used_ += text.size();
  }

  void put_one(uint64_t number) {
    constexpr size_t kMostDigits = 20;
    char* at = room_for(kMostDigits);
    used_ += std::to_chars(at, at + kMostDigits, number).ptr - at;
  }

  std::ostream& out_;
  std::vector<char> buffer_;
  size_t used_ = 0;
  std::string_view separator_ = "\n";
};

// Text that loops would make over and over.
class TextCache {
 public:
  explicit TextCache(const std::vector<RecordedLaunch>& launches)
      : launches_(launches), origins_(launches.size()), instructions_(size_t{1} << kSlotBits) {}

  // The kernel and the source line, as JSON members.
  const std::string& origin(size_t launch, uint32_t pc) {
    if (pc >= origins_[launch].size()) origins_[launch].resize(pc + 1);
    std::optional<std::string>& members = origins_[launch][pc];
    if (members) return *members;
    const isa::Kernel& kernel = *launches_[launch].kernel;
    const isa::SourceLine source = kernel.source_of(pc);
    members = launches_.size() > 1 ? ",\"kernel\":" + json_string(kernel.name()) : "";
    if (!source.file.empty()) {
      *members += ",\"source\":" + json_string(fmt::format("{}:{}", source.file, source.line));
    }
    return *members;
  }

  const std::string& assembly(const isa::Instruction& instruction) {
    const std::span operands(instruction.operands.data(), instruction.opcode->operands.size());
    uint64_t hash = instruction.pc;
    for (const int64_t operand : operands) hash = (hash + operand) * 0x9E3779B97F4A7C15;
    Known& known = instructions_[hash >> (64 - kSlotBits)];
    if (known.opcode != instruction.opcode || !std::ranges::equal(known.operands, operands)) {
      known.opcode = instruction.opcode;
      known.operands.assign(operands.begin(), operands.end());
      known.text = isa::to_string(instruction);
    }
    return known.text;
  }

 private:
  static constexpr int kSlotBits = 12;
  struct Known {
    const isa::Opcode* opcode = nullptr;
    std::vector<int64_t> operands;
    std::string text;
  };

  const std::vector<RecordedLaunch>& launches_;
  std::vector<std::vector<std::optional<std::string>>> origins_;
  std::vector<Known> instructions_;
};

class CoreWriter {
 public:
  CoreWriter(int core, const RunView& run, EventStream& events, TextCache& texts, uint64_t& arrows)
      : core_(core),
        run_(run),
        nanoseconds_per_cycle_(1000 / run.chip->mhz),
        events_(events),
        texts_(texts),
        arrows_(arrows) {}

  void write(const Coverage& coverage) {
    const std::string name = fmt::format("core {} ({})", core_, run_.kind_of(core_).name);
    describe("process_name", Pipe::S, R"("name":)" + json_string(name));
    describe("process_sort_index", Pipe::S, fmt::format(R"("sort_index":{})", core_));
    replay_covered(run_, coverage, core_,
                   [this](const Record& record, size_t launch) { take(record, launch); });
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
    events_.begin("M", core_, pipe);
    events_.put(R"(,"name":")", name, R"(","args":{)", member, "}}");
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
    const Cycle offset = run_.launches[launch].offset;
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
      draw_arrow_end("s", tail->pipe, tail->time);
      draw_arrow_end("f", record.pipe, slice.begin);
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
    events_.begin("X", core_, pipe);
    events_.microseconds(R"(,"ts":)", slice.begin);
    events_.microseconds(R"(,"dur":)", slice.end - slice.begin);
  }

  void draw_stall(Pipe pipe, Pipe awaited, Slice slice) {
    if (slice.begin == slice.end) return;
    begin_slice(pipe, slice);
    events_.put(R"(,"cat":"stall","name":"waiting for )", name_of(awaited), "\"}");
  }

  void draw_instruction(const Record& record, size_t launch, Slice slice) {
    const Cycle offset = run_.launches[launch].offset;
    const std::string_view name =
        record.instruction ? std::string_view(record.instruction->opcode->name) : "scalar";
    begin_slice(record.pipe, slice);
    events_.put(R"(,"cat":")", name_of(record.pipe), R"(","name":")", name, R"(","args":{"pc":)",
                record.pc, R"(,"block":)", record.block, R"(,"start":)", offset + record.start,
                R"(,"end":)", offset + record.end, texts_.origin(launch, record.pc));
    if (record.instruction) {
      // Assembly holds nothing that JSON would need escaped.
      events_.put(R"(,"instruction":")", texts_.assembly(*record.instruction), "\"");
    } else {
      events_.put(R"(,"instructions":)", record.count);
    }
    if (record.bytes != 0) events_.put(R"(,"bytes":)", record.bytes);
    if (record.delays.conflict != 0) events_.put(R"(,"conflict_cycles":)", record.delays.conflict);
    events_.put("}}");
  }

  void draw_arrow_end(std::string_view phase, Pipe pipe, int64_t time) {
    events_.begin(phase, core_, pipe);
    events_.microseconds(R"(,"ts":)", time);
    events_.put(R"(,"cat":"flag","name":"flag","id":)", arrows_,
                phase == "f" ? R"(,"bp":"e"})" : "}");
  }

  int core_;
  const RunView& run_;
  double nanoseconds_per_cycle_;
  EventStream& events_;
  TextCache& texts_;
  uint64_t& arrows_;
  std::array<Track, kPipeCount> tracks_;
  std::map<std::pair<size_t, uint64_t>, Tail> tails_;  // by launch and serial
};

}  // namespace

void write_chrome_trace(const RunView& run, const Coverage& coverage, std::ostream& out) {
  EventStream events(out);
  TextCache texts(run.recorder->launches());
  uint64_t arrows = 0;
  events.put("{\"traceEvents\":[");
  for (const int core : coverage.cores_kept) {
    CoreWriter(core, run, events, texts, arrows).write(coverage);
  }
  events.put(fmt::format(
      "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{{\"mhz\":{},\"left_out\":{}}}}}\n",
      run.chip->mhz,
      json_string(coverage.is_complete() ? "" : "It shows " + describe_coverage(coverage))));
  events.flush();
}

}  // namespace aicsim::traces
