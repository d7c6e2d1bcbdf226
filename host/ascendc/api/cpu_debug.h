// The launches of the vendor's CPU-debug builds. Here they run on the simulated chip too.
#pragma once

#include <cstddef>
#include <cstdint>

#include "host/ascendc/api/launch.h"

// NOLINTBEGIN: the vendor's names.
enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

namespace AscendC {
using ::KernelMode;

// Global memory that the host reads and writes in place.
void* GmAlloc(size_t bytes);
void GmFree(void* pointer);
// For the ICPU_RUN_KF launches that follow, of kernels that do not state their type.
void SetKernelMode(KernelMode mode);
}  // namespace AscendC
// NOLINTEND

namespace aicsim::abi {
void set_tiling_key(uint64_t key);
}  // namespace aicsim::abi

#define ICPU_SET_TILING_KEY(key) ::aicsim::abi::set_tiling_key(key)
#define ICPU_RUN_KF(kernel, ...) \
  ::aicsim::abi::run_for_debugging(AICSIM_CALLS(kernel), __FILE__, __LINE__, __VA_ARGS__)
