// Expands the rows into opcodes.
#include <fmt/format.h>

#include <stdexcept>
#include <unordered_map>

#include "isa/opcode.h"
#include "isa/simd/kernels.h"
#include "isa/table/row.h"

namespace aicsim::isa {
namespace {

struct OpcodeTable {
  std::vector<Opcode> opcodes;
  std::unordered_map<std::string_view, Opcode*> by_name;

  OpcodeTable() {
    for (const Section& section : all_sections()) {
      for (const Row& row : section.rows) {
        for (const Variant& variant : row.variants) opcodes.push_back(expand(row, variant));
      }
    }
    for (Opcode& opcode : opcodes) {
      if (!by_name.emplace(opcode.name, &opcode).second) {
        throw std::logic_error("two instructions are named " + opcode.name);
      }
    }
    if (const std::vector<simd::Target> targets = simd::supported_targets(); !targets.empty()) {
      for (const auto& [name, execute] : targets.front().kernels)
        by_name.at(name)->execute = execute;
    }
  }
};

const OpcodeTable& opcode_table() {
  static const OpcodeTable table;
  return table;
}

}  // namespace

std::vector<Variant> typed(std::initializer_list<DType> dtypes) {
  std::vector<Variant> variants;
  for (const DType dtype : dtypes)
    variants.push_back({fmt::format(".{}", suffix_of(dtype)), dtype});
  return variants;
}

std::vector<Variant> sized(char separator, std::initializer_list<int> widths) {
  std::vector<Variant> variants;
  for (const int width : widths) {
    const DType dtype = width == 8 ? DType::UInt8 : width == 16 ? DType::UInt16 : DType::UInt32;
    variants.push_back({fmt::format("{}b{}", separator, width), dtype});
  }
  return variants;
}

std::span<const Section> all_sections() {
  static const std::array sections{
      scalar_section(),          scalar_memory_section(), control_section(),
      synchronisation_section(), copy_section(),          elementwise_section(),
      conversion_section(),      comparison_section(),    reduction_section(),
      movement_section(),        transpose_section(),     sort_section(),
      cube_load_section(),       img2col_section(),       matrix_section(),
      fixpipe_section(),         result_move_section()};
  return sections;
}

Opcode expand(const Row& row, const Variant& variant) {
  const ExecuteFunction execute = variant.execute != nullptr ? variant.execute : row.execute;
  Opcode opcode{.name = row.mnemonic + variant.suffix,
                .family = row.family.empty() ? std::string_view(row.mnemonic) : row.family,
                .action = row.action,
                .pipe = row.pipe,
                .dtype = variant.dtype,
                .result = variant.result,
                .uses_vector_results = row.uses_vector_results,
                .steers_addresses = row.steers_addresses,
                .uses_cube_registers = row.uses_cube_registers,
                .footprint = variant.footprint != nullptr ? variant.footprint : row.footprint,
                .indirect_footprint = row.indirect_footprint,
                .execute = execute,
                .execute_plain = execute,
                .move = row.move,
                .compute = row.compute,
                .work = row.work};
  opcode.operands.reserve(row.operands.size());
  for (RowOperand operand : row.operands) {
    if (operand.specialise != nullptr) operand.specialise(operand.spec, opcode);
    opcode.operands.push_back(operand.spec);
  }
  return opcode;
}

std::optional<size_t> Opcode::find_operand(std::string_view operand) const {
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].name == operand) return i;
  }
  return std::nullopt;
}

std::span<const Opcode> all_opcodes() { return opcode_table().opcodes; }

const Opcode* find_opcode(std::string_view name) {
  const auto& by_name = opcode_table().by_name;
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace aicsim::isa
