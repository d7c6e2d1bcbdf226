// What the compiler takes and gives, whatever it compiles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "isa/program.h"
#include "isa/support/input_error.h"

namespace aicsim::isa {
class Kernel;
}  // namespace aicsim::isa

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
  // A kernel in the host's own code, which runs in place of the programs. `program` then holds only
  // its name.
  std::shared_ptr<const isa::Kernel> native;
};

struct Workspace {
  std::string name;
  int64_t bytes = 0;
  std::vector<std::byte> initial;  // what the host puts at its start, such as tiling data
};

class TilingModel;  // kernels/tiling_model.h

struct Compiled {
  std::vector<CompiledLaunch> launches;  // to run one after another
  std::vector<Workspace> workspaces;
  Tiling tiling;                             // every knob, as used
  std::shared_ptr<const TilingModel> model;  // for the tuner; null if the algorithm has none
};

// Shown each kernel's IR as scheduled and after each pass.
using IrObserver =
    std::function<void(const std::string& kernel, std::string_view pass, const std::string& text)>;

}  // namespace aicsim::kernels
