// Where the channels of x are, for the BatchNorm family. Whatever finds fault throws KeyError.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/ops/dsl_algorithm.h"
#include "kernels/ops/separable.h"

namespace aicsim::kernels::ops {

// Every layout is [batch, groups, positions, lanes], and element (b, g, p, l) is of channel
// g * lanes + l. NCHW has one lane, and NHWC one group.
struct ChannelLayout {
  int64_t batch = 1;
  int64_t groups = 1;
  int64_t positions = 1;
  int64_t lanes = 1;

  int64_t channels() const { return groups * lanes; }
  int64_t samples() const { return batch * positions; }  // of each channel
  Shape whole() const { return {batch, groups, positions, lanes}; }
  Shape per_channel() const { return {1, groups, 1, lanes}; }
  static dsl::Axes sample_axes() { return {0, 2}; }
};

ChannelLayout channel_layout(const OpCall& call);
AttrSpec data_format_attr();
std::vector<Format> channel_formats();

// A float32 input with an element for each channel, and what a new output of that kind is.
InputSpec per_channel_input(const std::string& name, const std::string& description = "",
                            double fill_low = -1, double fill_high = 1);
TensorDesc per_channel_output(const OpCall& call);
// Checks those of these inputs that the call has.
void require_per_channel(const OpCall& call, const std::vector<std::string>& inputs);

// Placeholders, viewed as the layout has them.
dsl::Tensor samples_of(const OpCall& call, const std::string& name,
                       const dsl::Where& where = dsl::here());
dsl::Tensor channels_of(const OpCall& call, const std::string& name,
                        const dsl::Where& where = dsl::here());

// A Labeller.
std::optional<AxisLabels> by_channel(const OpCall& call, const std::string& tensor,
                                     const Shape& shape);

// For references: visit(element, channel), in the elements' order.
template <typename Visit>
void for_each_sample(const ChannelLayout& layout, const Visit& visit) {
  size_t element = 0;
  for (int64_t batch = 0; batch < layout.batch; ++batch) {
    for (int64_t group = 0; group < layout.groups; ++group) {
      for (int64_t position = 0; position < layout.positions; ++position) {
        for (int64_t lane = 0; lane < layout.lanes; ++lane) {
          visit(element++, static_cast<size_t>(group * layout.lanes + lane));
        }
      }
    }
  }
}

}  // namespace aicsim::kernels::ops
