// What the Sample operators share. Each is one of the vendor's optimisation samples, written from
// its description with every address and flag by hand, so that its time can be set beside
// silicon's.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops {

inline constexpr int64_t kHalfBytes = 2;

struct SampleKnob {
  Knob knob;
  int64_t fallback = 0;
};

// `write` is given every knob.
Algorithm sample_algorithm(
    const std::function<std::vector<SampleKnob>(const configs::Chip&)>& knobs,
    const std::function<Compiled(const OpCall&, const configs::Chip&, const Tiling&,
                                 const IrObserver&)>& write);

// These throw KeyError.
const Shape& matrix_shape(const OpCall& call, const std::string& input);
void require_multiple(int64_t value, int64_t unit, const std::string& key, const std::string& what);

}  // namespace aicsim::kernels::ops
