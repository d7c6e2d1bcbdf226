// SIMD versions of the hot rows. Each gives exactly the bits of its row's plain definition, which
// also serves hosts that have none of these targets.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/cube/results.h"
#include "isa/opcode.h"

namespace aicsim::isa::simd {

struct NamedKernel {
  std::string opcode;
  ExecuteFunction execute;
};

using KernelList = std::vector<NamedKernel>;

struct Target {
  std::string name;
  KernelList kernels;
  NarrowFunction narrow_sums = nullptr;
};

// Those that this host can run, the best first: as Highway numbers them, and with their kernels.
std::vector<int64_t> supported_target_ids();
std::vector<Target> supported_targets();

// One for each file of kernels. `target` is one of Highway's.
void add_arithmetic_kernels(int64_t target, KernelList& kernels);
void add_compound_kernels(int64_t target, KernelList& kernels);
void add_function_kernels(int64_t target, KernelList& kernels);
void add_matrix_kernels(int64_t target, KernelList& kernels);
void add_movement_kernels(int64_t target, KernelList& kernels);
void add_reduction_kernels(int64_t target, KernelList& kernels);

// Null if the target has no kernels.
NarrowFunction narrow_sums_for(int64_t target);

}  // namespace aicsim::isa::simd
