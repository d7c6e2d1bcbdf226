#include "traces/page/timeline_data.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "isa/assembly.h"
#include "isa/text/operand_text.h"

namespace aicsim::traces {
namespace {

using DataJson = nlohmann::json;

constexpr size_t kMostMappedCores = 4;
constexpr uint64_t kMostMappedAccesses = 200'000;  // of each

// Seven bits a byte, the lowest first.
class NumberStream {
 public:
  void put(uint64_t number) {
    constexpr size_t kLongest = 10;
    if (used_ + kLongest > bytes_.size()) [[unlikely]]
      bytes_.resize(2 * bytes_.size() + 1024);
    char* at = bytes_.data() + used_;
    for (; number >= 0x80; number >>= 7) *at++ = static_cast<char>(number | 0x80);
    *at++ = static_cast<char>(number);
    used_ = at - bytes_.data();
  }

  // The step from `last`, with its sign in the lowest bit.
  void put_step(uint64_t number, uint64_t& last) {
    const auto step = static_cast<int64_t>(number - std::exchange(last, number));
    put(static_cast<uint64_t>(step) << 1 ^ static_cast<uint64_t>(step >> 63));
  }

  // Returns where it begins.
  size_t append_to(std::string& all) const { return all.append(bytes_, 0, used_).size() - used_; }

 private:
  std::string bytes_;
  size_t used_ = 0;
};

std::string_view kind_of_opcode(const isa::Opcode& opcode) {
  switch (opcode.action) {
    case isa::Action::SetFlag:
      return "set";
    case isa::Action::WaitFlag:
      return "wait";
    case isa::Action::Barrier:
      return "barrier";
    case isa::Action::SignalCores:
      return "signal";
    case isa::Action::WaitCores:
      return "wait_cores";
    default:
      return is_pipe_work(opcode) ? "work" : "scalar";
  }
}

bool is_source_register(const isa::Statement& statement, size_t operand) {
  return statement.operands[operand].is_register &&
         statement.opcode->operands[operand].role != isa::OperandRole::Result;
}

class CoreEncoder {
 public:
  CoreEncoder(const RunView& run, bool maps_buffers)
      : run_(run), accesses_left_(maps_buffers ? kMostMappedAccesses : 0) {}

  void add(const Record& record, size_t launch_index) {
    const LaunchView& launch = run_.launches[launch_index];
    if (record.pc >= launch.statements.size()) return;
    Lane& lane = lanes_[index_of(record.pipe)];
    const bool is_new_block = std::exchange(lane.block, record.block) != record.block;
    lane.records.put(uint64_t{launch.first_statement + record.pc} << 2 | (is_new_block ? 2 : 0) |
                     (record.instruction ? 0 : 1));
    if (is_new_block) lane.records.put(record.block);
    lane.records.put_step(launch.offset + record.start, lane.start);
    lane.records.put(record.end - record.start);
    if (record.pipe != Pipe::S) lane.records.put(record.start - record.dispatched);
    if (record.instruction == nullptr) {
      lane.records.put(record.count);
    } else {
      add_details(record, lane);
      add_operands(*record.instruction, *launch.statements[record.pc], lane);
      if (accesses_left_ > 0) add_accesses(record, lane.count);
    }
    ++lane.count;
  }

  void finish(DataJson& core, std::string& bytes) const {
    for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
      const Lane& lane = lanes_[pipe];
      if (lane.count == 0) continue;
      core["lanes"][std::string(kPipeNames[pipe])] = {{"count", lane.count},
                                                      {"records", lane.records.append_to(bytes)},
                                                      {"operands", lane.operands.append_to(bytes)}};
    }
    if (access_count_ == 0) return;
    core["accesses"] = {
        {"count", access_count_}, {"at", accesses_.append_to(bytes)}, {"all", accesses_left_ > 0}};
  }

 private:
  struct Lane {
    NumberStream records;
    NumberStream operands;  // those that were in registers
    uint64_t count = 0;
    uint32_t block = 0;
    uint64_t start = 0;
    uint64_t flag_serial = 0;
  };

  static void add_details(const Record& record, Lane& lane) {
    const isa::Opcode& opcode = *record.instruction->opcode;
    if (opcode.action == isa::Action::SetFlag || opcode.action == isa::Action::WaitFlag) {
      lane.records.put_step(record.flag_serial, lane.flag_serial);
    }
    if (!is_pipe_work(opcode)) return;
    const Delays& delays = record.delays;
    const std::array<uint64_t, 6> details{record.bytes,    delays.blocked,    delays.conflict,
                                          delays.overhead, delays.contention, delays.latency};
    uint64_t present = 0;
    for (size_t i = 0; i < details.size(); ++i) present |= (details[i] != 0 ? 1U : 0U) << i;
    lane.records.put(present);
    for (const uint64_t detail : details) {
      if (detail != 0) lane.records.put(detail);
    }
  }

  static void add_operands(const isa::Instruction& instruction, const isa::Statement& statement,
                           Lane& lane) {
    for (size_t i = 0; i < statement.operands.size(); ++i) {
      if (is_source_register(statement, i)) lane.operands.put(instruction.operands[i]);
    }
  }

  void add_accesses(const Record& record, uint64_t index) {
    isa::Footprint footprint;
    find_footprint(*record.instruction, footprint);
    for (const isa::Access& access : footprint) {
      // Some instructions take their addresses from registers that a record does not hold.
      const auto& operands = record.instruction->opcode->operands;
      const bool is_known =
          access.operand < operands.size() && operands[access.operand].is_address();
      if (access.space == Space::GM || !is_known || accesses_left_ == 0) continue;
      accesses_.put(index_of(access.space) << 4 | index_of(record.pipe) << 1 |
                    (access.kind == isa::AccessKind::Read ? 0 : 1));
      accesses_.put(index);
      accesses_.put(access.base);
      accesses_.put(access.extent);
      ++access_count_;
      --accesses_left_;
    }
  }

  const RunView& run_;
  std::array<Lane, kPipeCount> lanes_;
  NumberStream accesses_;
  uint64_t access_count_ = 0;
  uint64_t accesses_left_;
};

DataJson describe_core(const RunView& run, int core) {
  const configs::CoreKind& kind = run.kind_of(core);
  DataJson json{{"id", core}, {"kind", kind.name}, {"spans", DataJson::array()}};
  std::array<Cycle, kPipeCount> busy{};
  for (const LaunchView& launch : run.launches) {
    for (const CoreCounters& counters : launch.counters->cores) {
      if (counters.core != core) continue;
      json["spans"].push_back({launch.offset + counters.start, launch.offset + counters.end});
      for (size_t pipe = 0; pipe < kPipeCount; ++pipe)
        busy[pipe] += counters.pipes[pipe].busy_cycles;
    }
  }
  for (size_t pipe = 0; pipe < kPipeCount; ++pipe) {
    json["busy"][std::string(kPipeNames[pipe])] = busy[pipe];
  }
  for (size_t space = 0; space < kSpaceCount; ++space) {
    json["buffers"][std::string(kSpaceNames[space])] = kind.buffers[space].bytes;
  }
  return json;
}

DataJson encode_cores(const RunView& run, const Coverage& coverage, std::string& bytes) {
  const auto is_kept = [&](int core) {
    return std::ranges::binary_search(coverage.cores_kept, core);
  };
  std::vector<int> mapped = slowest_cores(run);
  std::erase_if(mapped, std::not_fn(is_kept));
  if (mapped.empty()) mapped = coverage.cores_kept;
  mapped.resize(std::min(mapped.size(), kMostMappedCores));

  DataJson cores = DataJson::array();
  for (const int core : run.cores()) {
    cores.push_back(describe_core(run, core));
    if (!is_kept(core)) continue;
    CoreEncoder encoder(run, std::ranges::count(mapped, core) > 0);
    replay_covered(run, coverage, core,
                   [&](const Record& record, size_t launch) { encoder.add(record, launch); });
    encoder.finish(cores.back(), bytes);
  }
  return cores;
}

DataJson encode_path(const CriticalPath& path, std::string& bytes) {
  NumberStream stream;
  for (const Stretch& stretch : path.stretches) {
    stream.put(stretch.cycles);
    stream.put(uint64_t{stretch.core} << 7 | index_of(stretch.pipe) << 4 |
               static_cast<uint64_t>(stretch.cause));
  }
  return {{"count", path.stretches.size()}, {"at", stream.append_to(bytes)}};
}

DataJson describe_opcode(const isa::Opcode& opcode) {
  DataJson operands = DataJson::array();
  for (const isa::OperandSpec& spec : opcode.operands) {
    std::string_view form = spec.is_address() || spec.is_bits ? "hex" : "integer";
    if (spec.role == isa::OperandRole::Element && is_float(spec.dtype)) form = name_of(spec.dtype);
    if (spec.role == isa::OperandRole::Result) form = "result";
    operands.push_back({{"name", spec.name},
                        {"form", form},
                        {"space", spec.is_address() ? name_of(spec.space) : ""}});
  }
  return {{"kind", kind_of_opcode(opcode)},
          {"work", kCauseNames[static_cast<size_t>(work_of(opcode))].key},
          {"latency", kCauseNames[static_cast<size_t>(latency_of(opcode))].key},
          {"operands", operands}};
}

void describe_statements(const RunView& run, const Tally& tally, const CriticalPath& path,
                         const SourceReader& read_source, DataJson& data) {
  std::map<std::string, size_t> files;
  for (uint32_t number = 0; number < run.statement_count(); ++number) {
    const isa::Statement& statement = run.statement(number);
    const isa::Opcode& opcode = *statement.opcode;
    if (!data["opcodes"].contains(opcode.name))
      data["opcodes"][opcode.name] = describe_opcode(opcode);
    const auto [file, is_new] = files.try_emplace(statement.source.file, files.size());
    if (is_new) {
      data["files"].push_back(
          {{"name", file->first}, {"text", read_source(file->first).value_or("")}});
    }
    DataJson operands = DataJson::array();
    for (size_t i = 0; i < statement.operands.size(); ++i) {
      const isa::Operand& operand = statement.operands[i];
      operands.push_back(operand.is_register
                             ? "r" + std::to_string(operand.value)
                             : isa::operand_text(opcode.operands[i], operand.value));
    }
    const size_t launch = run.launch_of(number);
    const StatementTally& sums =
        tally.statement(launch, number - run.launches[launch].first_statement);
    data["statements"].push_back({isa::to_string(statement), operands, file->second,
                                  statement.source.line, name_of(sums.pipe), sums.calls,
                                  sums.added_cycles, path.by_statement[number].total()});
  }
}

}  // namespace

TimelineData make_timeline_data(const RunView& run, const Tally& tally, const CriticalPath& path,
                                const Coverage& coverage, const SourceReader& read_source) {
  TimelineData result;
  DataJson data{{"version", kTimelineDataVersion},
                {"mhz", run.chip->mhz},
                {"cycles", run.cycles()},
                {"shown", describe_coverage(coverage)},
                {"opcodes", DataJson::object()}};
  for (const char* list : {"launches", "files", "statements"}) data[list] = DataJson::array();
  for (const LaunchView& launch : run.launches) {
    data["launches"].push_back({{"name", launch.name},
                                {"start", launch.offset},
                                {"end", launch.offset + launch.cycles},
                                {"firstStatement", launch.first_statement}});
  }
  const std::vector<int> slowest = slowest_cores(run);
  data["slowest"] = slowest.empty() ? -1 : slowest.front();
  data["cores"] = encode_cores(run, coverage, result.bytes);
  data["path"] = encode_path(path, result.bytes);
  describe_statements(run, tally, path, read_source, data);
  result.json = data.dump(-1, ' ', false, DataJson::error_handler_t::replace);
  return result;
}

}  // namespace aicsim::traces
