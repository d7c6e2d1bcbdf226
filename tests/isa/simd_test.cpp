// Every SIMD target that this host can run, against the plain rows.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <map>

#include "isa/element.h"
#include "isa/simd/kernels.h"
#include "tests/isa/random_instruction.h"

namespace aicsim::isa {
namespace {

class Simd : public testing::Test {
 protected:
  Simd() {
    for (const simd::Target& target : simd::supported_targets()) {
      for (const auto& [name, execute] : target.kernels) {
        if (find_opcode(name)->action == Action::Vector)
          kernels[name].emplace_back(target.name, execute);
      }
    }
  }

  void SetUp() override {
    if (kernels.empty()) GTEST_SKIP() << "this host runs only the plain rows";
  }

  testing::AssertionResult targets_agree(const RandomInstruction& trial,
                                         const std::vector<std::byte>& ub) {
    const Opcode& opcode = *trial.instruction.opcode;
    const Outcome plain = outcome_of(trial, opcode.execute_plain, ub, true);
    for (const auto& [target, execute] : kernels[opcode.name]) {
      if (outcome_of(trial, execute, ub, true) != plain) {
        return testing::AssertionFailure() << target << " differs on " << trial.description();
      }
    }
    return testing::AssertionSuccess();
  }

  // 16 repeats from the upper half of UB into the lower, with default operands otherwise.
  static RandomInstruction contiguous(const Opcode& opcode) {
    RandomInstruction trial{.instruction = {.opcode = &opcode}};
    for (size_t i = 0; i < opcode.operands.size(); ++i) {
      const OperandSpec& spec = opcode.operands[i];
      trial.instruction.operands.at(i) = spec.role == OperandRole::Reads ? 4096
                                         : spec.name == "repeat"         ? 16
                                         : spec.name == "scalar"         ? 0x3555
                                                                 : spec.fallback.value_or(0);
    }
    opcode.footprint(trial.instruction, {}, trial.footprint);
    return trial;
  }

  std::map<std::string, std::vector<std::pair<std::string, ExecuteFunction>>> kernels;
  std::mt19937_64 random{6};
};

TEST_F(Simd, TheTableRunsTheBestTarget) {
  for (const auto& [name, versions] : kernels)
    EXPECT_EQ(find_opcode(name)->execute, versions[0].second);
}

TEST_F(Simd, AgreesForRandomStridesMasksModesAndOverlaps) {
  for (const auto& [name, versions] : kernels) {
    const Opcode& opcode = *find_opcode(name);
    for (int fill = 0; fill < 2; ++fill) {
      const std::vector<std::byte> ub = awkward_elements(opcode.dtype, random);
      for (int i = 0; i < 50; ++i)
        ASSERT_TRUE(targets_agree(random_instruction(opcode, random), ub));
    }
  }
}

// Random data almost never makes all lanes tie, with each other or with a disabled lane's stand-in.
TEST_F(Simd, AgreesWhenEveryElementIsTheSameSpecialValue) {
  std::vector<std::byte> ub(kRandomUbBytes);
  for (const auto& [name, versions] : kernels) {
    const Opcode& opcode = *find_opcode(name);
    const size_t size = bytes_of(opcode.dtype);
    for (const double value : std::initializer_list<double>{0.0, -0.0, INFINITY, -INFINITY, NAN}) {
      const uint64_t bits = encode_element(opcode.dtype, value);
      for (size_t at = 0; at < ub.size(); at += size) std::memcpy(&ub[at], &bits, size);
      for (int i = 0; i < 12; ++i)
        ASSERT_TRUE(targets_agree(random_instruction(opcode, random), ub));
    }
  }
}

// For 32-bit sources, every pattern of the upper half, over lower halves that include the ties.
TEST_F(Simd, AgreesOnAll65536Halves) {
  std::vector<std::byte> ub(kRandomUbBytes);
  for (const auto& [name, versions] : kernels) {
    const Opcode& opcode = *find_opcode(name);
    const bool is_function = opcode.find_operand("src_blk") && !opcode.find_operand("scalar");
    if (bits_of(opcode.dtype) != 16 && !is_function) continue;
    const RandomInstruction trial = contiguous(opcode);
    const size_t size = bytes_of(opcode.dtype);
    const size_t count = 16 * 256 / std::max<size_t>(size, bytes_of(opcode.result));
    for (uint32_t half = 0; half < 0x10000;) {
      for (size_t i = 0; i < count; ++i, ++half) {
        const uint32_t low = random() & (half % 3 == 0 ? 0xF000 : 0xFFFF);
        const uint32_t bits = size == 2 ? half : half << 16 | low;
        std::memcpy(&ub[4096 + i * size], &bits, size);
      }
      ASSERT_TRUE(targets_agree(trial, ub)) << "below " << half;
    }
  }
}

}  // namespace
}  // namespace aicsim::isa
