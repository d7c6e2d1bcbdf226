// What the files in isa/instructions/ write the table with.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/opcode.h"

namespace aicsim::isa {

// An operand of a row. `specialise` completes what depends on the opcode's types.
struct RowOperand {
  OperandSpec spec;
  void (*specialise)(OperandSpec&, const Opcode&) = nullptr;

  RowOperand otherwise(int64_t fallback) const {
    RowOperand operand = *this;
    operand.spec.fallback = fallback;
    return operand;
  }
};

namespace operand {

inline RowOperand result() { return {{.name = "rd", .role = OperandRole::Result}}; }
inline RowOperand label(std::string_view name) {
  return {{.name = name, .role = OperandRole::Label}};
}
inline RowOperand integer(std::string_view name) { return {{.name = name}}; }
inline RowOperand up_to(std::string_view name, int64_t max) {
  return {{.name = name, .min = 0, .max = max}};
}
inline RowOperand between(std::string_view name, int64_t min, int64_t max) {
  return {{.name = name, .min = min, .max = max}};
}
inline RowOperand flag(std::string_view name) { return up_to(name, 1).otherwise(0); }
inline RowOperand bits(std::string_view name) { return {{.name = name, .is_bits = true}}; }
inline RowOperand pipe(std::string_view name, Pipe first, Pipe last) {
  return {{.name = name,
           .role = OperandRole::Pipe,
           .min = static_cast<int64_t>(first),
           .max = static_cast<int64_t>(last)}};
}
inline RowOperand reads(std::string_view name, Space space = Space::UB) {
  return {{.name = name, .role = OperandRole::Reads, .space = space, .is_bits = true}};
}
inline RowOperand writes(std::string_view name, Space space = Space::UB) {
  return {{.name = name, .role = OperandRole::Writes, .space = space, .is_bits = true}};
}
inline RowOperand updates(std::string_view name, Space space = Space::UB) {
  return {{.name = name, .role = OperandRole::Updates, .space = space, .is_bits = true}};
}
// A 64-bit integer that is only computed with.
inline RowOperand data(std::string_view name) { return {{.name = name, .is_data = true}}; }
// One element of the opcode's source type.
inline RowOperand element(std::string_view name) {
  return {{.name = name, .role = OperandRole::Element, .is_data = true},
          [](OperandSpec& spec, const Opcode& opcode) { spec.dtype = opcode.dtype; }};
}

}  // namespace operand

// One opcode of a row, named by the row's mnemonic and this suffix.
struct Variant {
  std::string suffix;
  DType dtype = DType::Int64;
  DType result = dtype;
  // Where the row's do not serve every variant.
  ExecuteFunction execute = nullptr;
  FootprintFunction footprint = nullptr;
};

// ".f16" and so on, for a row whose semantics read the type from the opcode.
std::vector<Variant> typed(std::initializer_list<DType> dtypes);
// "b16" and so on after `separator`, for a row that only moves bits. The types are unsigned.
std::vector<Variant> sized(char separator, std::initializer_list<int> widths);

struct Row {
  std::string mnemonic;
  std::string_view family;  // the mnemonic, if empty
  Action action = Action::Vector;
  Pipe pipe = Pipe::V;
  std::vector<RowOperand> operands;
  std::vector<Variant> variants{Variant{}};
  bool uses_vector_results = false;
  bool steers_addresses = false;
  bool uses_cube_registers = false;
  FootprintFunction footprint = nullptr;
  FootprintFunction indirect_footprint = nullptr;
  ExecuteFunction execute = nullptr;
  MoveFunction move = nullptr;
  ComputeFunction compute = nullptr;
  ScalarWork work = ScalarWork::Alu;
  std::string_view summary;  // Markdown
};

// One file of isa/instructions/, and one section of the manual.
struct Section {
  std::string_view title;
  std::string_view introduction;  // Markdown
  std::vector<Row> rows;
};

Section scalar_section();
Section scalar_memory_section();
Section control_section();
Section synchronisation_section();
Section copy_section();
Section elementwise_section();
Section conversion_section();
Section comparison_section();
Section reduction_section();
Section movement_section();
Section transpose_section();
Section sort_section();
Section cube_load_section();
Section img2col_section();
Section matrix_section();
Section fixpipe_section();
Section result_move_section();

std::span<const Section> all_sections();
Opcode expand(const Row& row, const Variant& variant);

}  // namespace aicsim::isa
