// Random cases for the operators on the cube.
#pragma once

#include <algorithm>
#include <numeric>
#include <ostream>
#include <string>
#include <vector>

#include "host/checker/checker.h"
#include "tests/kernels/harness.h"
#include "tests/kernels/order_oracle.h"

namespace aicsim::kernels::testing {

struct CubeTarget {
  std::string chip;
  DType dtype;
};

inline std::ostream& operator<<(std::ostream& out, const CubeTarget& target) {
  return out << target.chip << "_" << name_of(target.dtype);
}

inline std::vector<CubeTarget> cube_targets() {
  std::vector<CubeTarget> targets{{"ascend910b1", DType::BFloat16},
                                  {"ascend910b1", DType::Float32}};
  for (const char* chip : {"ascend910b1", "ascend310p", "ascend910a", "ascend310"}) {
    targets.insert(targets.end(), {{chip, DType::Float16}, {chip, DType::Int8}});
  }
  return targets;
}

inline uint64_t seed_of(const CubeTarget& target) {
  return std::accumulate(target.chip.begin(), target.chip.end(),
                         static_cast<uint64_t>(target.dtype) << 16);
}

inline Checker cube_checker(const std::string& op, const CubeTarget& target) {
  Checker checker(op);
  checker.set_program_check([](const isa::Program& program, uint32_t blocks, size_t arguments) {
    std::vector<uint64_t> addresses;
    while (addresses.size() < arguments) addresses.push_back((addresses.size() + 1) << 40);
    // A mixed launch writes its slots in GM again and again.
    const bool signals = std::any_of(
        program.statements.begin(), program.statements.end(),
        [](const isa::Statement& s) { return s.opcode->action == isa::Action::SignalCores; });
    return find_ordering_fault(program, blocks, addresses, {.stores_once = !signals});
  });
  checker.set_chip(target.chip).set_dtype(target.dtype);
  if (target.dtype == DType::Int8) checker.set_dtype("bias", DType::Int32);
  return checker;
}

// Small tiles, so that small shapes have several of them and a tail along every axis.
inline Checker::Knobs random_cube_tiling(Dice& dice) {
  Checker::Knobs tiling;
  if (dice.one_in(4)) return tiling;
  const auto maybe = [&](const char* knob, const std::vector<int64_t>& values) {
    if (!dice.one_in(4)) tiling[knob] = dice.pick(values);
  };
  maybe("cores", {1, 2});
  maybe("buffers", {1, 2, 3, 4});
  maybe("tile_m", {16, 32, 48, 64});
  maybe("tile_n", {16, 32, 48, 64});
  maybe("l1_k", {32, 64, 96, 160});
  maybe("l0_k", {16, 32, 64});
  maybe("l2_tile", {1, 2, 3});
  maybe("block_order", {0, 1});
  maybe("unit_flag", {0, 1});
  maybe("repack", {0, 0, 1, 2, 3});
  return tiling;
}

}  // namespace aicsim::kernels::testing
