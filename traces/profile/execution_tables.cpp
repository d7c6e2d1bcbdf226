#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "isa/text/operand_text.h"
#include "traces/profile/csv.h"
#include "traces/profile/profile.h"

namespace aicsim::traces {
namespace {

// In the order of Pipe. The vendor names the vector pipe differently in a flag's detail.
constexpr std::array<std::string_view, kPipeCount + 1> kLaneNames{
    "SCALAR", "VECTOR", "CUBE", "MTE1", "MTE2", "MTE3", "FIXP", "ALL"};

std::string_view pipe_in_detail(int64_t pipe) {
  return static_cast<Pipe>(pipe) == Pipe::V ? "VEC" : kLaneNames[static_cast<size_t>(pipe)];
}

std::string vendor_mnemonic(const isa::Opcode& opcode) {
  if (opcode.action == isa::Action::Barrier) return "BAR";
  if (opcode.action == isa::Action::Matrix) return "MMAD";
  std::string name(opcode.family);
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
  return name;
}

std::string detail_of(const isa::Statement& statement) {
  const isa::Opcode& opcode = *statement.opcode;
  const auto& operands = statement.operands;
  const auto text = [&](size_t i) {
    return operands[i].is_register ? fmt::format("r{}", operands[i].value)
                                   : isa::operand_text(opcode.operands[i], operands[i].value);
  };
  if (opcode.action == isa::Action::SetFlag || opcode.action == isa::Action::WaitFlag) {
    return fmt::format("PIPE:{},TRIGGERPIPE:{},FLAGID:{},", pipe_in_detail(operands[0].value),
                       pipe_in_detail(operands[1].value), text(2));
  }
  if (opcode.action == isa::Action::Barrier) {
    return fmt::format("PIPE:{},", pipe_in_detail(operands[0].value));
  }
  std::string detail = fmt::format("opcode:{},", opcode.name);
  for (size_t i = 0; i < operands.size(); ++i) {
    detail += fmt::format("{}:{},", opcode.operands[i].name, text(i));
  }
  return detail;
}

struct ExecutionRow {
  std::string before;
  std::string after;
  uint64_t calls = 0;
  Cycle cycles = 0;
  Cycle running = 0;
};

std::string execution_text(std::string_view header, std::vector<ExecutionRow> rows,
                           const configs::Chip& chip) {
  std::ranges::stable_sort(rows, std::greater(), &ExecutionRow::cycles);
  std::string text = fmt::format("{}\n", header);
  for (const ExecutionRow& row : rows) {
    text += fmt::format("{},{},{},{:.2f}0000{}\n", row.before, row.calls, row.cycles,
                        chip.to_microseconds(row.running), row.after);
  }
  return text;
}

}  // namespace

std::vector<ProfileFile> execution_tables(const RunView& run, const Tally& tally,
                                          const std::string& prefix) {
  std::vector<ExecutionRow> instructions;
  std::map<std::pair<std::string, int>, ExecutionRow> by_line;
  for (size_t index = 0; index < run.launches.size(); ++index) {
    const LaunchView& launch = run.launches[index];
    for (uint32_t pc = 0; pc < launch.statements.size(); ++pc) {
      const StatementTally& sums = tally.statement(index, pc);
      if (sums.calls == 0) continue;
      const isa::Statement& statement = *launch.statements[pc];
      instructions.push_back(
          {fmt::format("{},{},{}", vendor_mnemonic(*statement.opcode), launch.first_statement + pc,
                       kLaneNames[index_of(sums.pipe)]),
           fmt::format(",\"{}\"", detail_of(statement)), sums.calls, sums.cycles,
           sums.union_cycles});
      if (statement.source.file.empty()) continue;
      ExecutionRow& line = by_line[{statement.source.file, statement.source.line}];
      line.calls += sums.calls;
      line.cycles += sums.cycles;
      line.running += sums.line_cycles;
    }
  }
  std::vector<ExecutionRow> lines;
  for (auto& [source, line] : by_line) {
    line.before = csv_text(fmt::format("{}:{}", source.first, source.second));
    lines.push_back(std::move(line));
  }
  return {{prefix + "_instr_exe.csv",
           execution_text("instr,addr,pipe,call_count,cycles,running_time(us),detail",
                          std::move(instructions), *run.chip)},
          {prefix + "_code_exe.csv",
           execution_text("code,call_count,cycles,running_time(us)", std::move(lines), *run.chip)}};
}

std::string vendor_core_name(const RunView& run, int core) {
  const configs::CoreKind& kind = run.kind_of(core);
  const int index = run.index_in_kind(core);
  if (kind.has(Pipe::M))
    return fmt::format("core{}{}", index, kind.has(Pipe::V) ? "" : ".cubecore0");
  const int group = kind.cross_core.group_size;
  return fmt::format("core{}.veccore{}", index / group, index % group);
}

}  // namespace aicsim::traces
