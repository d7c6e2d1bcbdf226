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

  Site site;
  Mnemonic mnemonic;
  bool is_implied = false;
  const isa::Opcode* opcode = nullptr;  // null if the row has none for those types
  Parts needs = 0;
  uint32_t pc = kNoPc;  // until it is first issued
  uint32_t scalar_pc = kNoPc;
  std::array<int64_t, isa::kMaxOperands> defaults{};
};

// "vadd has no form for bfloat16"
std::string explain_absence(const Mnemonic& mnemonic);

class Statements {
 public:
  Call& find(Site site, const Mnemonic& mnemonic, bool is_implied) {
    for (size_t slot = hash_of(site, mnemonic);; ++slot) {
      Call* call = slots_[slot & (slots_.size() - 1)];
      if (call == nullptr) return add(site, mnemonic, is_implied);
      const Mnemonic& known = call->mnemonic;
      if (call->site.line == site.line && known.name == mnemonic.name &&
          call->site.file == site.file && known.type == mnemonic.type &&
          known.result == mnemonic.result && known.rounding == mnemonic.rounding &&
          call->is_implied == is_implied) {
        return *call;
      }
    }
  }

  // Gives a call its program counter, at its first instruction.
  void number(Call& call, const isa::Instruction& first);
  // The statement that stands for all the scalar code of a line.
  uint32_t scalar_pc(const isa::SourceLine& source);
  uint32_t scalar_pc(Site site);

  std::span<const isa::Statement> all() const { return statements_; }
  bool is_implied(uint32_t pc) const { return pc < is_implied_.size() && is_implied_[pc]; }

 private:
  static size_t hash_of(Site site, const Mnemonic& mnemonic) {
    const uint64_t key = reinterpret_cast<uintptr_t>(mnemonic.name) ^
                         reinterpret_cast<uintptr_t>(site.file) << 8 ^
                         static_cast<uint64_t>(site.line) << 24;
    return key * 0x9E3779B97F4A7C15 >> 40;
  }
  Call& add(Site site, const Mnemonic& mnemonic, bool is_implied);
  void place(Call& call);
  uint32_t pc_of(isa::Statement statement, const Call* call);

  std::deque<Call> calls_;
  std::vector<Call*> slots_ = std::vector<Call*>(256);
  std::vector<isa::Statement> statements_;
  std::vector<bool> is_implied_;
  // By the text of names, so that numbers do not depend on which literals a compiler merges.
  std::map<std::tuple<std::string, int, std::string, bool>, uint32_t> numbers_;
};

}  // namespace aicsim::ascendc
