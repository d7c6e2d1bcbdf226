// A core with no timing, which runs each instruction to its end as it comes.
#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "isa/instruction_source.h"

namespace aicsim::isa {

using Numbers = std::vector<double>;

// first, first + step, ...
Numbers ramp(size_t count, double first = 0, double step = 1);
// Equal in every bit, except that any NaN matches any other.
testing::Matcher<Numbers> same_numbers(const Numbers& expected);

// Throws Fault as a core would.
void check_footprint(const Footprint& footprint, size_t buffer_bytes, size_t gm_bytes);
// Moves all of a transfer, `piece_bytes` at a time and the last piece first.
void move_in_pieces(const Instruction& in, CoreState& state, const Footprint& footprint,
                    std::byte* gm, uint64_t piece_bytes);
// Matches a function that throws such a Fault.
testing::Matcher<std::function<void()>> faults(Fault::Kind kind, const std::string& part);

class BenchCore : public testing::Test {
 protected:
  static constexpr size_t kUbBytes = size_t{128} * 1024;  // and the size of every other buffer

  BenchCore();

  // Each call starts with fresh registers, but memory and the special registers carry over.
  void run(std::string_view assembly);
  std::function<void()> running(std::string assembly);
  // What r0 holds at the end.
  uint64_t r0_after(const std::string& assembly);

  void put(DType dtype, uint64_t address, const Numbers& values, Space space = Space::UB);
  Numbers get(DType dtype, uint64_t address, size_t count, Space space = Space::UB);
  // Runs `mnemonic 0x0, 0x1000[, 0x2000]` and then `rest`, on as many lanes as `a` has.
  Numbers apply(const std::string& mnemonic, const Numbers& a, const Numbers& b = {},
                const std::string& rest = "");

  std::vector<std::byte> ub;
  std::vector<std::byte> gm;
  CoreState state;
  std::vector<uint64_t> arguments;
  Footprint footprint;                // of the last instruction that had one
  uint64_t piece_bytes = UINT64_MAX;  // transfers move this much at a time, last piece first

 private:
  std::byte* memory(Space space, uint64_t address);
  uint64_t perform(const Instruction& in);

  std::vector<std::byte> cube_buffers_;
};

}  // namespace aicsim::isa
