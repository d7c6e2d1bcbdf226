#pragma once

#include <cstdint>
#include <vector>

#include "kernels/ops/dsl_algorithm.h"

namespace aicsim::kernels::ops::batch_norm {

// Every layout is [batch, groups, positions, lanes], and element (b, g, p, l) is of channel
// g * lanes + l. NCHW has one lane, and NHWC one group.
struct ChannelLayout {
  int64_t batch = 1;
  int64_t groups = 1;
  int64_t positions = 1;
  int64_t lanes = 1;

  int64_t channels() const { return groups * lanes; }
  int64_t samples() const { return batch * positions; }  // of each channel
};

// Throws KeyError.
ChannelLayout layout_of(const OpCall& call);

Outputs compute(const OpCall& call);
std::vector<WideTensor> reference(const OpCall& call, const WideTensors& inputs);

}  // namespace aicsim::kernels::ops::batch_norm
