#include "isa/table/manual.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "isa/table/row.h"
#include "isa/text/operand_text.h"

namespace aicsim::isa {
namespace {

constexpr std::string_view kManualPreface = R"(# Instruction reference

[assembly.md](assembly.md) explains the syntax, how vector operands are addressed and masked, and
the numerics. Operands are listed in order, as `name=default` where there is a default. A range or
default with alternatives depends on the type. Addresses are in bytes, in UB unless marked.

This page is generated from the table in `isa/instructions/`, by `./dev docs`.
)";

// What `describe` says of an operand in each of a row's opcodes, without repeats.
template <class Describe>
std::string alternatives(const std::vector<Opcode>& opcodes, size_t operand, Describe describe) {
  std::vector<std::string> texts;
  for (const Opcode& opcode : opcodes) {
    std::string text = describe(opcode.operands[operand]);
    if (std::find(texts.begin(), texts.end(), text) == texts.end())
      texts.push_back(std::move(text));
  }
  return fmt::to_string(fmt::join(texts, " or "));
}

std::string default_cell(const OperandSpec& spec) {
  return spec.fallback ? fmt::to_string(*spec.fallback) : "";
}

std::string range_cell(const OperandSpec& spec) {
  if (spec.is_address()) return spec.space == Space::UB ? "" : std::string(name_of(spec.space));
  if (spec.role == OperandRole::Pipe) return range_text(spec);
  if (spec.max == INT64_MAX) return "";
  return spec.min < 0 ? range_text(spec) : fmt::format("{}-{}", spec.min, spec.max);
}

std::string operands_cell(const std::vector<Opcode>& opcodes) {
  std::vector<std::string> operands;
  for (size_t i = 0; i < opcodes[0].operands.size(); ++i) {
    const std::string fallback = alternatives(opcodes, i, default_cell);
    const std::string range = alternatives(opcodes, i, range_cell);
    operands.push_back(fmt::format("`{}{}{}`{}", opcodes[0].operands[i].name,
                                   fallback.empty() ? "" : "=", fallback,
                                   range.empty() ? "" : " (" + range + ")"));
  }
  return fmt::to_string(fmt::join(operands, ", "));
}

std::string section_text(const Section& section) {
  constexpr size_t kLongestRepeated = 60;
  std::string text = fmt::format(
      "\n## {}\n\n{}\n\n| Instruction | Pipe | Operands | Meaning |\n|---|---|---|---|\n",
      section.title, section.introduction);
  std::map<std::string, std::string> first_with_operands;
  for (const Row& row : section.rows) {
    std::vector<Opcode> opcodes;
    std::vector<std::string> names;
    for (const Variant& variant : row.variants) {
      names.push_back(opcodes.emplace_back(expand(row, variant)).name);
    }
    std::string operands = operands_cell(opcodes);
    const auto [first, is_new] = first_with_operands.emplace(operands, names[0]);
    if (!is_new && operands.size() > kLongestRepeated)
      operands = fmt::format("As `{}`", first->second);
    const bool names_its_pipe =
        !row.operands.empty() && row.operands[0].spec.role == OperandRole::Pipe;
    text += fmt::format("| `{}` | {} | {} | {} |\n", fmt::join(names, "` `"),
                        names_its_pipe ? "as named" : name_of(row.pipe), operands, row.summary);
  }
  return text;
}

}  // namespace

std::string instruction_manual() {
  std::string text(kManualPreface);
  for (const Section& section : all_sections()) text += section_text(section);
  return text;
}

}  // namespace aicsim::isa
