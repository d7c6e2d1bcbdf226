#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "kernels/ops/operator.h"

namespace aicsim::kernels {

struct CompiledCall {
  const Algorithm* algorithm = nullptr;
  Compiled compiled;
};

// Chooses an algorithm and compiles it, with at most `workspace_limit` bytes of workspace. "auto"
// passes over those that need more, or that cannot meet the tiling. Throws KeyError.
CompiledCall compile_within(const Operator& op, const OpCall& call, const configs::Chip& chip,
                            std::string_view algorithm, const Tiling& tiling,
                            std::optional<int64_t> workspace_limit,
                            const IrObserver& observer = {});

}  // namespace aicsim::kernels
