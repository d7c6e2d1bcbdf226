#pragma once

#include <cstdint>
#include <optional>

#include "cores/context.h"
#include "isa/footprint.h"
#include "memory/data_cache.h"

namespace aicsim::cores {

// The scalar unit's loads, stores and dcci. It waits for each to complete.
class ScalarMemory {
 public:
  struct Outcome {
    Cycle end;
    std::optional<uint64_t> value;  // of a load, unless a timing-only run does not have it
  };

  explicit ScalarMemory(Context& context);

  void reset() { cache_.reset(context_.with_values); }

  // Does nothing, and returns nullopt, if it needs the memory system and it is not the core's turn.
  std::optional<Outcome> perform(const Slot& slot, Cycle now);

  // Writes the data cache back, and returns the cycle when that is complete.
  Cycle flush(Cycle now);

 private:
  std::optional<Outcome> clean(const isa::Instruction& instruction, Cycle now);
  std::optional<Outcome> access_global(const Slot& slot, const isa::Footprint& footprint,
                                       memory::Allocation& tensor, Cycle now);

  Context& context_;
  memory::DataCache cache_;
};

}  // namespace aicsim::cores
