// How a compiled Ascend C entry function becomes a kernel that a Device runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "isa/native_kernel.h"

namespace aicsim::configs {
struct Chip;
}  // namespace aicsim::configs

namespace aicsim::ascendc {

// Which cores take a block. On a chip with coupled cores they all mean one core.
enum class KernelType : uint8_t { Vector, Cube, Mixed1To1, Mixed1To2 };

struct KernelDefinition {
  // Calls the entry function. A launch's arguments are addresses in GM, or 0, and this gets the
  // GM_ADDR of each: a real pointer to the tensor's bytes, as Device::bytes_to_write() gives.
  using Body = std::function<void(std::span<void* const> arguments)>;

  std::string name;
  KernelType type = KernelType::Vector;
  isa::SourceLine source;  // of the entry function
  Body body;
  Body cube_body;  // if cube cores run a compilation of their own
  uint64_t tiling_key = 0;
  bool auto_sync = true;
  // That argument starts with the system's workspace, and the body gets what follows it.
  std::optional<size_t> workspace_argument;
  // Takes what printf and DumpTensor wrote, a block at a time. Empty means standard output.
  std::function<void(std::string_view)> print;
  // A block that computes for this much processor time without a call is taken to be endless.
  double patience_seconds = 10;
};

// Each block of a launch runs the body on a coroutine of its own. A crash or a misuse there is a
// finding. The code must stay loaded for as long as the kernel exists, which the body can see to.
std::shared_ptr<isa::NativeKernel> make_kernel(KernelDefinition definition,
                                               const configs::Chip& chip);

// While one exists, no kernel prints.
class Silence {
 public:
  Silence();
  ~Silence();
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;

  static bool is_kept();
};

}  // namespace aicsim::ascendc
