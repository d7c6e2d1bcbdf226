#include "tests/isa/random_instruction.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "isa/element.h"
#include "tests/isa/bench_core.h"

namespace aicsim::isa {
namespace {

template <class T>
T one_of(std::mt19937_64& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

uint64_t awkward_element(DType dtype, std::mt19937_64& random) {
  if (random() % 4 == 0) return random() & element_mask(dtype);
  if (random() % 8 != 0)
    return encode_element(dtype, (static_cast<double>(random() % 801) - 400) / 4);
  const double sign = random() % 2 == 0 ? 1 : -1;
  return encode_element(
      dtype, sign * one_of<double>(random, {0, 0, INFINITY, NAN, 65504, 65520, 0x1p31, 0x1p-24,
                                            0x1p-149, 0x1p-127, 0x1.FFFFFEp127, 0x1.01p0}));
}

int64_t random_operand_value(const OperandSpec& spec, std::mt19937_64& random) {
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  if (spec.is_address()) return 32 * one_of<int64_t>(random, {16, below(128), below(128)});
  if (spec.role == OperandRole::Element)
    return static_cast<int64_t>(awkward_element(spec.dtype, random));
  if (spec.fallback && below(3) == 0) return *spec.fallback;
  return below(std::min<int64_t>(spec.max, spec.name.ends_with("_rep") ? 17 : 4) + 1);
}

ControlRegisters random_control(std::mt19937_64& random) {
  ControlRegisters control{.deq_scale = random() & ~uint64_t{0x3F80}};
  for (const uint64_t bit : {kCtrlKeepInfinity, kCtrlSaturateIntegers, kCtrlWrapConversions}) {
    if (random() % 4 == 0) control.ctrl ^= bit;
  }
  const __uint128_t prefix = ~__uint128_t{0} >> random() % 128;
  switch (random() % 5) {
    case 0:
      control.ctrl |= kCtrlCounterMask;
      control.mask_low = random() % 400;
      break;
    case 1:
      control.mask_low = static_cast<uint64_t>(prefix);
      control.mask_high = static_cast<uint64_t>(prefix >> 64);
      break;
    case 2:
      control.mask_low = random() >> random() % 64;
      control.mask_high = random() << random() % 64;
      break;
    default:
      break;
  }
  return control;
}

// Readable memory that ends where an unreadable page begins.
std::byte* fence() {
  constexpr size_t kLargestPage = 65536;
  static std::byte* const end = [] {
    auto* pages = static_cast<std::byte*>(mmap(nullptr, 2 * kLargestPage, PROT_READ | PROT_WRITE,
                                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (pages == MAP_FAILED || mprotect(pages + kLargestPage, kLargestPage, PROT_NONE) != 0) {
      throw std::runtime_error("cannot map a guard page");
    }
    return pages + kLargestPage;
  }();
  return end;
}

}  // namespace

std::string RandomInstruction::description() const {
  const ControlRegisters& control = instruction.control;
  return fmt::format("{} with CTRL {:#x} and MASK {:#x}, {:#x}", to_string(instruction),
                     control.ctrl, control.mask_high, control.mask_low);
}

RandomInstruction random_instruction(const Opcode& opcode, std::mt19937_64& random) {
  for (int attempt = 0; attempt < 1000; ++attempt) {
    RandomInstruction trial{.instruction = {.opcode = &opcode, .control = random_control(random)}};
    for (size_t i = 0; i < opcode.operands.size(); ++i) {
      trial.instruction.operands.at(i) = random_operand_value(opcode.operands[i], random);
    }
    trial.registers.compare_mask = {random() << 32 | 32 * (random() % 128), random()};
    const uint64_t spacing = random() % 4;
    for (size_t i = 0; i < 64; ++i) {
      trial.block_addresses[i / 8][i % 8] =
          32 *
          (spacing == 0 ? random() % 128 : i + (spacing == 1 ? 0 : i / (spacing == 2 ? 2 : 8)));
    }
    try {
      opcode.footprint(trial.instruction,
                       {.block_addresses = trial.block_addresses, .vector = trial.registers},
                       trial.footprint);
      check_footprint(trial.footprint, kRandomUbBytes, 0);
      return trial;
    } catch (const Fault&) {
      continue;
    }
  }
  throw std::runtime_error("found no legal " + opcode.name);
}

std::vector<std::byte> awkward_elements(DType dtype, std::mt19937_64& random) {
  std::vector<std::byte> bytes(kRandomUbBytes);
  for (size_t at = 0; at < bytes.size(); at += bytes_of(dtype)) {
    const uint64_t bits = awkward_element(dtype, random);
    std::memcpy(&bytes[at], &bits, bytes_of(dtype));
  }
  return bytes;
}

Outcome outcome_of(const RandomInstruction& trial, ExecuteFunction execute,
                   std::vector<std::byte> ub, bool fenced) {
  size_t size = fenced ? 0 : ub.size();
  for (const Access& access : trial.footprint)
    size = std::max<size_t>(size, access.base + access.extent);
  CoreState state{.block_addresses = trial.block_addresses, .vector = trial.registers};
  const std::span<std::byte> memory = state.buffers[index_of(Space::UB)] = {fence() - size, size};
  std::copy_n(ub.begin(), size, memory.begin());
  Outcome outcome;
  try {
    execute(trial.instruction, state);
  } catch (const Fault&) {
    outcome.faulted = true;
  }
  std::copy(memory.begin(), memory.end(), ub.begin());
  outcome.ub = std::move(ub);
  const VectorRegisters& registers = state.vector;
  outcome.registers = {registers.compare_mask[0], registers.compare_mask[1],
                       registers.accumulator,     registers.extreme,
                       registers.kept_count,      registers.merge_status};
  return outcome;
}

}  // namespace aicsim::isa
