// Gives each pair of a call's line and an instruction a program counter.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "isa/program.h"
#include "kernels/ascendc/include/ascend_c/calls.h"
#include "kernels/ascendc/reach.h"

namespace aicsim::ascendc {

// A set of pipes and buffers.
using Parts = uint32_t;
constexpr Parts part(Pipe pipe) { return 1U << index_of(pipe); }
constexpr Parts part(Space space) { return 0x100U << index_of(space); }

// A bit for each of an opcode's operands.
using OperandSet = uint16_t;
static_assert(isa::kMaxOperands <= std::numeric_limits<OperandSet>::digits);

// What tells one of a kernel's calls from the others.
struct CallName {
  CallName(Site at, const Mnemonic& mnemonic, size_t operands, bool is_implied)
      : file(at.file), row(mnemonic.name), line(at.line) {
    form = static_cast<uint32_t>(mnemonic.type) | static_cast<uint32_t>(mnemonic.result) << 8 |
           static_cast<uint32_t>(mnemonic.rounding) << 16 | static_cast<uint32_t>(operands) << 24 |
           static_cast<uint32_t>(is_implied) << 31;
  }
  bool operator==(const CallName&) const = default;

  const char* file;
  const char* row;
  int line;
  uint32_t form;  // all the rest, to be compared at once
};

// What is worked out once for each mnemonic at each site. A loop changes few of its operands.
struct Call {
  static constexpr uint32_t kNoPc = UINT32_MAX;
  static constexpr size_t kFewOperands = 3;

  CallName name;
  Call* successor = nullptr;            // the last time
  const isa::Opcode* opcode = nullptr;  // null if the row has none for those types
  uint32_t pc = kNoPc;                  // until it is first issued
  uint32_t scalar_pc = kNoPc;
  Parts needs = ~Parts{0};  // which no core has, if there is no opcode
  bool has_usual = false;
  bool is_short = false;     // it has few operands, and none is an address
  uint8_t first_source = 0;  // among the operands
  OperandSet shaping = 0;    // the operands that are neither addresses nor data
  std::span<const isa::OperandSpec> specs;
  // The operands of its first instruction; before that, the defaults.
  std::array<int64_t, isa::kMaxOperands> usual{};
  std::optional<Reach> usual_reach;
  Mnemonic mnemonic;
  bool is_implied = false;
};

// "vadd has no form for bfloat16"
std::string explain_absence(const Mnemonic& mnemonic);

class Statements {
 public:
  Statements() = default;
  Statements(const Statements&) = delete;
  Statements& operator=(const Statements&) = delete;

  // A loop makes its calls in the same order each time. Null if this one is not next in it.
  Call* predict(const CallName& name) const {
    Call* expected = *successor_;
    return expected != nullptr && expected->name == name ? expected : nullptr;
  }
  void go_on_from(Call& call) { successor_ = &call.successor; }

  Call& find(Site site, const Mnemonic& mnemonic, size_t operands, bool is_implied) {
    Call* call = predict({site, mnemonic, operands, is_implied});
    if (call == nullptr) call = *successor_ = &look_up(site, mnemonic, operands, is_implied);
    go_on_from(*call);
    return *call;
  }

  // Gives a call its program counter, at its first instruction.
  void number(Call& call);
  // The statement that stands for all the scalar code of a line.
  uint32_t scalar_pc(const isa::SourceLine& source);
  uint32_t scalar_pc(Site site) { return scalar_code(site).pc; }
  const Call& scalar_code(Site site);

  std::span<const isa::Statement> all() const { return statements_; }
  bool is_implied(uint32_t pc) const { return pc < is_implied_.size() && is_implied_[pc]; }

 private:
  Call& look_up(Site site, const Mnemonic& mnemonic, size_t operands, bool is_implied);
  Call& add(const CallName& name, const Mnemonic& mnemonic, bool is_implied);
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
