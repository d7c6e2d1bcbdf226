// What the compiler takes and gives, whatever it compiles.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "isa/program.h"
#include "isa/support/input_error.h"

namespace aicsim::kernels {

// Bad input, with the dotted job key at fault ("inputs.scale", "attrs.axes", "tiling.tile"), from
// which the caller can tell the file and line.
class KeyError : public InputError {
 public:
  KeyError(std::string key, const std::string& cause) : InputError(cause), key_(std::move(key)) {}
  const std::string& key() const { return key_; }

 private:
  std::string key_;
};

struct Knob {
  std::string name;
  std::string description;
  int64_t min = 1;
  int64_t max = 1;
};

using Tiling = std::map<std::string, int64_t>;

struct CompiledLaunch {
  isa::Program program;  // its `core` says which kind runs it
  uint32_t blocks = 1;
  std::vector<std::string> arguments;  // the names of inputs, outputs and workspaces
  // Makes it a mixed launch: each block runs `program` on a cube core and this on the vector cores
  // of its group, with the same block index and arguments. They differ in get_subblockid.
  std::optional<isa::Program> partner;
};

struct Workspace {
  std::string name;
  int64_t bytes = 0;
};

struct Compiled {
  std::vector<CompiledLaunch> launches;  // to run one after another
  std::vector<Workspace> workspaces;
  Tiling tiling;  // every knob, as used
};

// Shown each kernel's IR as scheduled and after each pass.
using IrObserver =
    std::function<void(const std::string& kernel, std::string_view pass, const std::string& text)>;

}  // namespace aicsim::kernels
