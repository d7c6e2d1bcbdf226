#include "traces/chrome_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/container/flat_map.hpp>
#include <cstring>
#include <deque>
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

struct Microseconds {
  int64_t nanoseconds;
};

// The JSON text of the event array, sent on in large pieces.
class EventStream {
 public:
  explicit EventStream(std::ostream& out) : out_(out), buffer_(size_t{256} << 10) {}

  // Takes text, whole numbers and times.
  template <typename... Parts>
  void put(const Parts&... parts) {
    const size_t most = (most_bytes(parts) + ...);
    if (used_ + most > buffer_.size()) [[unlikely]] {
      flush();
      buffer_.resize(std::max(buffer_.size(), most));
    }
    char* at = buffer_.data() + used_;
    ((at = write(at, parts)), ...);
    used_ = at - buffer_.data();
  }

  // Opens an event's object.
  void begin(char phase, std::string_view track) {
    if (!std::exchange(is_first_, false)) put(",");
    put("\n{\"ph\":\"", std::string_view(&phase, 1), track);
  }

  void flush() {
    out_.write(buffer_.data(), static_cast<std::streamsize>(std::exchange(used_, 0)));
  }

 private:
  static constexpr size_t kLongestNumber = 32;
  [[gnu::always_inline]] static size_t most_bytes(std::string_view text) { return text.size(); }
  static size_t most_bytes(uint64_t /*number*/) { return kLongestNumber; }
  static size_t most_bytes(Microseconds /*time*/) { return kLongestNumber; }

  [[gnu::always_inline]] static char* write(char* at, std::string_view text) {
    std::memcpy(at, text.data(), text.size());
    return at + text.size();
  }

  // The last `count` of three digits, and a byte or more of junk.
  static char* write_digits(char* at, uint64_t below_1000, size_t count) {
    static constexpr auto kDigits = [] {
      std::array<char, 3 * 1000 + 4> digits{};
      for (size_t i = 0; i < 1000; ++i) {
        digits[3 * i] = static_cast<char>('0' + i / 100);
        digits[3 * i + 1] = static_cast<char>('0' + i / 10 % 10);
        digits[3 * i + 2] = static_cast<char>('0' + i % 10);
      }
      return digits;
    }();
    std::memcpy(at, &kDigits[3 * below_1000 + 3 - count], 4);
    return at + count;
  }

  // A trace is mostly numbers, for which std::to_chars is slow.
  static char* write(char* at, uint64_t number) {
    if (number >= 1000) return write_digits(write(at, number / 1000), number % 1000, 3);
    return write_digits(at, number, 1 + (number >= 10 ? 1 : 0) + (number >= 100 ? 1 : 0));
  }

  static char* write(char* at, Microseconds time) {
    const auto nanoseconds = static_cast<uint64_t>(time.nanoseconds);
    at = write_digits(write(write(at, nanoseconds / 1000), "."), nanoseconds % 1000, 3);
    // Perfetto multiplies by 1000 and truncates, so the number must not fall short by a bit.
    const double value = static_cast<double>(time.nanoseconds) / 1000;
    return write_digits(at, 1, static_cast<int64_t>(value * 1000) != time.nanoseconds ? 3 : 0);
  }

  std::ostream& out_;
  std::vector<char> buffer_;
  size_t used_ = 0;
  bool is_first_ = true;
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
        arrows_(arrows) {
    // Perfetto gives 0 to the idle task, and wants thread numbers that no other process uses.
    for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
      tracks_[pipe].ids =
          fmt::format(R"(","pid":{},"tid":{})", core + 1, (core + 1) * 1000 + pipe + 1);
    }
  }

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
    std::string ids;  // as they follow an event's phase
    TrackLayout layout;
    std::deque<Held> held;  // behind a wait whose set has not come yet
    bool is_named = false;
  };
  struct Tail {
    Pipe pipe;
    int64_t time;
  };

  void begin(char phase, Pipe pipe) { events_.begin(phase, tracks_[index_of(pipe)].ids); }

  void describe(std::string_view name, Pipe pipe, const std::string& member) {
    begin('M', pipe);
    events_.put(R"(,"name":")", name, R"(","args":{)", member, "}}");
  }

  bool awaits_its_set(const Record& record, size_t launch) const {
    return record.flag_serial != 0 && does(record, isa::Action::WaitFlag) &&
           !tails_.contains({launch, record.flag_serial});
  }

  void take(const Record& record, size_t launch) {
    Track& track = tracks_[index_of(record.pipe)];
    if (!track.held.empty() || awaits_its_set(record, launch)) {
      ++held_count_;
      track.held.push_back(
          {record, record.instruction ? *record.instruction : isa::Instruction{}, launch});
      return;
    }
    draw(record, launch);
    if (held_count_ > 0 && record.flag_serial != 0) draw_held(false);
  }

  void draw_held(bool is_last_call) {
    for (bool drew = true; std::exchange(drew, false);) {
      for (Track& track : tracks_) {
        for (; !track.held.empty(); track.held.pop_front(), --held_count_, drew = true) {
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
      if (const auto found = tails_.find({launch, record.flag_serial}); found != tails_.end()) {
        tail = found->second;
        tails_.erase(found);
      }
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
    begin('X', pipe);
    events_.put(R"(,"ts":)", Microseconds{slice.begin}, R"(,"dur":)",
                Microseconds{slice.end - slice.begin});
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

  void draw_arrow_end(char phase, Pipe pipe, int64_t time) {
    begin(phase, pipe);
    events_.put(R"(,"ts":)", Microseconds{time}, R"(,"cat":"flag","name":"flag","id":)", arrows_);
    if (phase == 'f') events_.put(R"(,"bp":"e")");
    events_.put("}");
  }

  int core_;
  const RunView& run_;
  double nanoseconds_per_cycle_;
  EventStream& events_;
  TextCache& texts_;
  uint64_t& arrows_;
  std::array<Track, kPipeCount> tracks_;
  size_t held_count_ = 0;
  boost::container::flat_map<std::pair<size_t, uint64_t>, Tail> tails_;  // by launch and serial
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
