#include "kernels/ops/reference.h"

#include <algorithm>

#include "kernels/ops/conv2d/conv2d.h"

namespace aicsim::kernels::ops::conv2d {
namespace {

struct FeatureMaps {
  Format format;
  int64_t channels;
  int64_t pixels;
  int64_t c0;

  int64_t place(int64_t image, int64_t channel, int64_t pixel) const {
    if (format == Format::NHWC) return (image * pixels + pixel) * channels + channel;
    if (format == Format::NCHW) return (image * channels + channel) * pixels + pixel;
    const int64_t blocks = (channels + c0 - 1) / c0;
    return ((image * blocks + channel / c0) * pixels + pixel) * c0 + channel % c0;
  }
};

template <typename T>
class Convolution {
 public:
  Convolution(const OpCall& call, const std::vector<T>& x, const std::vector<T>& filter,
              const std::vector<T>& bias)
      : conv_(conv_geometry(call)),
        stored_filter_(call.input("filter").shape),
        taps_(conv_.rows.kernel * conv_.columns.kernel),
        channels_(conv_.group_channels()),
        out_channels_(conv_.group_out_channels()),
        x_(x),
        filter_(filter),
        bias_(bias) {
    if (conv_.stores_padding()) {
      channels_ = stored_filter_[0] / taps_ * stored_filter_[3];
      out_channels_ = conv_.output_shape()[1] * conv_.out_c0;
    }
  }

  std::vector<T> run() {
    const int64_t pixels = conv_.rows.outputs() * conv_.columns.outputs();
    const FeatureMaps out{conv_.format, conv_.out_channels, pixels, conv_.out_c0};
    std::vector<T> y(static_cast<size_t>(element_count(conv_.output_shape())));
    for (int64_t group = 0; group < conv_.groups; ++group) {
      const std::vector<T> weights = weights_of(group);
      for (int64_t at = 0; at < conv_.batch * pixels; ++at) {
        const std::vector<T> sums = sums_at(at / pixels, group, at % pixels, weights);
        for (int64_t o = 0; o < out_channels_; ++o) {
          const int64_t channel = group * out_channels_ + o;
          y[out.place(at / pixels, channel, at % pixels)] =
              sums[o] + (channel < std::ssize(bias_) ? bias_[channel] : 0);
        }
      }
    }
    return y;
  }

 private:
  int64_t filter_place(int64_t group, int64_t o, int64_t c, int64_t tap) const {
    const int64_t whole_o = group * out_channels_ + o;
    if (conv_.filter_format == Format::NCHW) return (whole_o * channels_ + c) * taps_ + tap;
    if (conv_.filter_format == Format::NHWC) return (whole_o * taps_ + tap) * channels_ + c;
    if (conv_.filter_format == Format::HWCN) {
      return (tap * channels_ + c) * conv_.out_channels + whole_o;
    }
    const int64_t c0 = stored_filter_[3];
    const int64_t plane = group * (stored_filter_[0] / conv_.groups) + c / c0 * taps_ + tap;
    return (plane * stored_filter_[1] * stored_filter_[2] + o) * c0 + c % c0;
  }

  // As [tap][channel][output channel].
  std::vector<T> weights_of(int64_t group) const {
    std::vector<T> weights;
    for (int64_t tap = 0; tap < taps_; ++tap) {
      for (int64_t c = 0; c < channels_; ++c) {
        for (int64_t o = 0; o < out_channels_; ++o) {
          weights.push_back(filter_[filter_place(group, o, c, tap)]);
        }
      }
    }
    return weights;
  }

  std::vector<T> sums_at(int64_t image, int64_t group, int64_t pixel,
                         const std::vector<T>& weights) const {
    const dsl::WindowAxis& rows = conv_.rows;
    const dsl::WindowAxis& columns = conv_.columns;
    const FeatureMaps in{conv_.format, conv_.channels, rows.size * columns.size, conv_.c0};
    std::vector<T> sums(static_cast<size_t>(out_channels_));
    for (int64_t tap = 0; tap < taps_; ++tap) {
      const int64_t row = pixel / columns.outputs() * rows.stride - rows.before +
                          tap / columns.kernel * rows.dilation;
      const int64_t column = pixel % columns.outputs() * columns.stride - columns.before +
                             tap % columns.kernel * columns.dilation;
      if (row < 0 || row >= rows.size || column < 0 || column >= columns.size) continue;
      for (int64_t c = 0; c < channels_; ++c) {
        const T value = x_[in.place(image, group * channels_ + c, row * columns.size + column)];
        const T* weight = &weights[(tap * channels_ + c) * out_channels_];
        for (T& sum : sums) sum += value * *weight++;
      }
    }
    return sums;
  }

  ConvGeometry conv_;
  Shape stored_filter_;
  int64_t taps_;
  int64_t channels_;  // of a group, as is the next
  int64_t out_channels_;
  const std::vector<T>& x_;
  const std::vector<T>& filter_;
  const std::vector<T>& bias_;
};

}  // namespace

std::vector<WideTensor> reference(const OpCall& call, const WideTensors& inputs) {
  const WideTensor& x = inputs.at("x");
  const WideTensor& filter = inputs.at("filter");
  const WideTensor bias = inputs.contains("bias") ? inputs.at("bias") : WideTensor{};
  if (is_float(call.input("x").dtype)) {
    return only({.reals = Convolution(call, x.reals, filter.reals, bias.reals).run()});
  }
  return only({.integers = Convolution(call, x.integers, filter.integers, bias.integers).run()});
}

}  // namespace aicsim::kernels::ops::conv2d
