// Random vector instructions, for property tests.
#pragma once

#include <optional>
#include <random>
#include <vector>

#include "isa/opcode.h"

namespace aicsim::isa {

struct RandomInstruction {
  Instruction instruction;
  VectorRegisters registers;
  BlockAddresses block_addresses{};
  Footprint footprint;

  // The instruction and its control registers.
  std::string description() const;
};

inline constexpr size_t kRandomUbBytes = 8192;

// Strides, masks and modes of every kind, with operands that often overlap. Its footprint is legal.
RandomInstruction random_instruction(const Opcode& opcode, std::mt19937_64& random);

// Elements of the type, many of them zeros, ties, subnormals, infinities and NaNs.
std::vector<std::byte> awkward_elements(DType dtype, std::mt19937_64& random);

struct Outcome {
  std::vector<std::byte> ub;
  std::vector<uint64_t> registers;
  bool faulted = false;

  bool operator==(const Outcome&) const = default;
};

// Runs it on a copy of `ub`. If `fenced`, the host memory after the footprint cannot be touched.
Outcome outcome_of(const RandomInstruction& trial, ExecuteFunction execute,
                   std::vector<std::byte> ub, bool fenced);

}  // namespace aicsim::isa
