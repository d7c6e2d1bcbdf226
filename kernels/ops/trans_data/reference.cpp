#include "kernels/ops/reference.h"

#include "kernels/ops/trans_data/trans_data.h"

namespace aicsim::kernels::ops {
namespace {

// Each format's definition, an element at a time.
size_t stored_index(const movement::Layout& layout, const Shape& shape, const Position& at) {
  const auto whole = [](int64_t count, int64_t size) { return (count + size - 1) / size; };
  const int64_t c0 = layout.c0;
  if (layout.format == Format::ND || layout.format == Format::NCHW) return flat_index(shape, at);
  if (layout.format == Format::FractalNZ) {
    const size_t last = shape.size() - 1;
    int64_t batch = 0;
    for (size_t i = 0; i + 1 < last; ++i) batch = batch * shape[i] + at[i];
    const int64_t column = batch * whole(shape[last], c0) + at[last] / c0;
    return static_cast<size_t>((column * whole(shape[last - 1], 16) * 16 + at[last - 1]) * c0 +
                               at[last] % c0);
  }
  const int64_t n = at[0];
  const int64_t c = at[1];
  const int64_t pixels = shape[shape.size() - 2] * shape.back();
  const int64_t pixel = at[at.size() - 2] * shape.back() + at.back();
  int64_t index = 0;
  if (layout.format == Format::NHWC) {
    index = (n * pixels + pixel) * shape[1] + c;
  } else if (layout.format == Format::HWCN) {
    index = (pixel * shape[1] + c) * shape[0] + n;
  } else if (layout.format == Format::FractalZ) {
    const int64_t filters = shape[0] / layout.groups;
    const int64_t row = (n / filters * whole(shape[1], c0) + c / c0) * pixels + pixel;
    index = (row * whole(filters, 16) * 16 + n % filters) * c0 + c % c0;
  } else {
    const int64_t image = layout.format == Format::NDC1HWC0 ? n * shape[2] + at[2] : n;
    index = ((image * whole(shape[1], c0) + c / c0) * pixels + pixel) * c0 + c % c0;
  }
  return static_cast<size_t>(index);
}

}  // namespace

std::vector<WideTensor> trans_data_reference(const OpCall& call, const WideTensors& inputs) {
  const LayoutChange change = layout_change(call);
  const WideTensor& x = inputs.at("x");
  const auto rearranged = [&]<typename T>(const std::vector<T>& values) {
    std::vector<T> y;
    if (values.empty()) return y;
    y.resize(static_cast<size_t>(change.result.elements()));
    for_each_position(change.logical, [&](const Position& at) {
      y.at(stored_index(change.destination, change.logical, at)) =
          values.at(stored_index(change.source, change.logical, at));
    });
    return y;
  };
  return only({rearranged(x.reals), rearranged(x.integers)});
}

}  // namespace aicsim::kernels::ops
