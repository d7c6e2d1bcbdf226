// What a scheduler can tell the tuner about one call's tilings without compiling them.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "configs/chip.h"
#include "kernels/compiled.h"

namespace aicsim::kernels {

using KnobChoices = std::map<std::string, std::set<int64_t>>;

struct Forecast {
  Tiling tiling;            // every knob, as it would be used
  std::string kernel;       // the same for two tilings only if they compile alike
  double cycles = 0;        // rough, for ranking only
  double buffer_bytes = 0;  // the more of these, the likelier check_fits() is to refuse
};

// The chip is the one that the call was compiled for.
class TilingModel {
 public:
  virtual ~TilingModel() = default;

  // The values of each knob that are worth a trial.
  virtual KnobChoices choices(const configs::Chip& chip) const = 0;
  // Quick. Chooses the knobs left out. Throws KeyError only if compiling would.
  virtual Forecast forecast(const Tiling& tiling, const configs::Chip& chip) const = 0;
  // Slower, and finds the overflows that only allocation can. Throws KeyError.
  virtual void check_fits(const Tiling& /*tiling*/, const configs::Chip& /*chip*/) const {}
};

// 1, 2, 3, 4, 6, 8, 12, ... within the bounds, and the upper bound itself.
std::set<int64_t> ladder(int64_t least, int64_t most);
// A finer one, for counts of cores: 1, 2, 3, 4, 6, 8, 12, 16, 20, 24, 32, 40, 48, ...
std::set<int64_t> core_ladder(int64_t cores);

}  // namespace aicsim::kernels
