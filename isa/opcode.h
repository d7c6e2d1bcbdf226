// The instruction table. The assembler, the disassembler, the compiler, the cores and the manual
// all read it. Cycle counts are not here but in the chip files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/dtype.h"
#include "isa/footprint.h"
#include "isa/instruction.h"

namespace aicsim::isa {

enum class OperandRole : uint8_t {
  Result,   // the register that receives the result; always the first operand
  Integer,  // a count, stride, mode or scalar value
  Element,  // the raw bits of one element
  Pipe,     // a Pipe, as its number
  Label,    // a program counter
  Reads,    // addresses
  Writes,
  Updates,
};

struct OperandSpec {
  std::string_view name;
  OperandRole role = OperandRole::Integer;
  Space space = Space::UB;  // of an address
  int64_t min = INT64_MIN;
  int64_t max = INT64_MAX;
  std::optional<int64_t> fallback;  // when assembly leaves the operand out
  DType dtype = DType::Int64;       // of an Element
  bool is_data = false;  // timing never depends on it, so a timing-only run need not know it
  bool is_bits = false;  // reads best in hexadecimal

  bool is_address() const { return role >= OperandRole::Reads; }
  bool accepts(int64_t value) const { return value >= min && value <= max; }
};

// What a core must do about an instruction.
enum class Action : uint8_t {
  Compute,  // registers and branches: an InstructionSource runs these itself
  Control,  // execute at once, on the scalar unit
  Load,     // a scalar read of memory, through the data cache if it is GM
  Store,    // a scalar write
  LoadUncached,
  StoreUncached,
  CleanCache,   // dcci
  Fence,        // dsb
  ReadTimer,    // get_sys_cnt
  ReadCoreId,   // get_coreid
  Vector,       // queue, then execute
  Transfer,     // queue, then move in chunks to or from GM
  Move,         // queue, then execute: from one of the core's buffers to another, or a fill
  Matrix,       // queue, then execute on the cube
  SetFlag,      // from, to, id
  WaitFlag,     // from, to, id
  Barrier,      // pipe
  SignalCores,  // pipe, message
  WaitCores,    // id
};

// Which of ScalarCosts an Action::Compute instruction pays, and where it leads.
enum class ScalarWork : uint8_t { Alu, Multiply, Divide, Floating, Branch, End };

struct BlockContext;

using FootprintFunction = void (*)(const Instruction&, const CoreState&, Footprint&);
using ExecuteFunction = uint64_t (*)(const Instruction&, CoreState&);
using MoveFunction = void (*)(const Instruction&, CoreState&, std::byte* global, uint64_t first,
                              uint64_t bytes);
using ComputeFunction = uint64_t (*)(uint64_t, uint64_t, uint64_t, const BlockContext&);

// A table row narrowed to one type and variant.
struct Opcode {
  std::string name;         // unique: "vadd.f32", "vconv_f322f16r", "vcmpv_lt.f16", "add"
  std::string_view family;  // the row, which chip files give timing for: "vadd", "vconv", "vcmpv"
  Action action = Action::Compute;
  Pipe pipe = Pipe::S;          // flags and barriers name theirs in an operand instead
  DType dtype = DType::Int64;   // of the sources
  DType result = DType::Int64;  // of the destination
  std::vector<OperandSpec> operands;
  // Reads or writes VectorRegisters that hold values, which a timing-only run does not have.
  bool uses_vector_results = false;
  // Sets addresses that later footprints depend on, so even a timing-only run executes it.
  bool steers_addresses = false;
  bool uses_cube_registers = false;

  // Null if the instruction touches no memory. Where addresses come from data (the gathers) it
  // lists what is known beforehand, and `execute` checks the rest. Both may throw Fault.
  FootprintFunction footprint = nullptr;
  // Adds to a footprint the span of UB that the data now there leads it to, which may be out of
  // bounds. Null unless its addresses can come from data.
  FootprintFunction indirect_footprint = nullptr;
  // Control, Vector, Move and Matrix. The caller has checked the footprint. Returns the Result
  // operand's value.
  ExecuteFunction execute = nullptr;
  // The row's own definition. `execute` is this, or a SIMD kernel that gives the same bits.
  ExecuteFunction execute_plain = nullptr;
  // Transfer. Moves `bytes` of the GM access from its `first` byte on, counted through the runs of
  // each repeat in order; both are whole elements. `global` points at the base of that access.
  MoveFunction move = nullptr;
  // Compute. Takes the sources in order. Returns the result, or whether a branch is taken.
  ComputeFunction compute = nullptr;
  ScalarWork work = ScalarWork::Alu;

  bool has_result() const { return !operands.empty() && operands[0].role == OperandRole::Result; }
  std::optional<size_t> find_operand(std::string_view operand) const;
};

// What a core does as it dispatches an instruction, so that later writes do not reach it.
inline void latch_registers(Instruction& instruction, const CoreState& state) {
  instruction.control = state.control;
  if (instruction.opcode->uses_cube_registers) instruction.cube = state.cube;
}

std::span<const Opcode> all_opcodes();
const Opcode* find_opcode(std::string_view name);  // null if there is none

}  // namespace aicsim::isa
