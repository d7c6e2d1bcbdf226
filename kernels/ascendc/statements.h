// Gives each pair of a call's line and an instruction a program counter.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "isa/program.h"
#include "kernels/ascendc/include/ascend_c/calls.h"

namespace aicsim::ascendc {

// A set of pipes and buffers.
using Parts = uint32_t;
constexpr Parts part(Pipe pipe) { return 1U << index_of(pipe); }
constexpr Parts part(Space space) { return 0x100U << index_of(space); }

// What is worked out once for each mnemonic at each site.
struct Call {
  static constexpr uint32_t kNoPc = UINT32_MAX;
  static constexpr size_t kFewOperands = 3;

  bool is(Site at, const Mnemonic& named, bool implied) const {
    return site.line == at.line && mnemonic.name == named.name && site.file == at.file &&
           mnemonic.type == named.type && mnemonic.result == named.result &&
           mnemonic.rounding == named.rounding && is_implied == implied;
  }

  Site site;
  Mnemonic mnemonic;
  bool is_implied = false;
  bool is_short = false;      // it has few operands, and none is an address
  uint8_t first_source = 0;   // among the operands
  Parts needs = ~Parts{0};    // which no core has, if there is no opcode
  Call* successor = nullptr;  // the last time
  std::span<const isa::OperandSpec> specs;
  const isa::Opcode* opcode = nullptr;  // null if the row has none for those types
  uint32_t pc = kNoPc;                  // until it is first issued
  uint32_t scalar_pc = kNoPc;
  std::array<int64_t, isa::kMaxOperands> defaults{};
};

// "vadd has no form for bfloat16"
std::string explain_absence(const Mnemonic& mnemonic);

class Statements {
 public:
  Statements() = default;
  Statements(const Statements&) = delete;
  Statements& operator=(const Statements&) = delete;

  // A loop makes its calls in the same order each time.
  Call& find(Site site, const Mnemonic& mnemonic, bool is_implied) {
    Call*& expected = *successor_;
    if (expected == nullptr || !expected->is(site, mnemonic, is_implied)) {
      expected = &look_up(site, mnemonic, is_implied);
    }
    successor_ = &expected->successor;
    return *expected;
  }

  // Gives a call its program counter, at its first instruction.
  void number(Call& call, std::span<const int64_t> operands);
  // The statement that stands for all the scalar code of a line.
  uint32_t scalar_pc(const isa::SourceLine& source);
  uint32_t scalar_pc(Site site) { return scalar_code(site).pc; }
  const Call& scalar_code(Site site);

  std::span<const isa::Statement> all() const { return statements_; }
  bool is_implied(uint32_t pc) const { return pc < is_implied_.size() && is_implied_[pc]; }

 private:
  Call& look_up(Site site, const Mnemonic& mnemonic, bool is_implied);
  Call& add(Site site, const Mnemonic& mnemonic, bool is_implied);
  void place(Call& call);
  uint32_t pc_of(isa::Statement statement, const Call* call);

  std::deque<Call> calls_;
  std::vector<Call*> slots_ = std::vector<Call*>(256);
  Call* first_ = nullptr;
  Call** successor_ = &first_;  // of the last call found
  std::vector<isa::Statement> statements_;
  std::vector<bool> is_implied_;
  // By the text of names, so that numbers do not depend on which literals a compiler merges.
  std::map<std::tuple<std::string, int, std::string, bool>, uint32_t> numbers_;
};

}  // namespace aicsim::ascendc
