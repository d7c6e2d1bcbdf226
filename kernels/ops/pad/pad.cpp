#include <fmt/format.h>

#include "isa/element.h"
#include "kernels/ops/movement.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {
namespace {

// Keeps the sums of extents from overflowing. The job checks the size of the whole.
constexpr int64_t kMostPadding = int64_t{1} << 40;

struct PadWidths {
  Shape before;
  Shape after;
};

PadWidths pad_widths(const OpCall& call) {
  const Shape& shape = call.input("x").shape;
  const auto& paddings = call.attr<Shape>("paddings");
  if (paddings.size() != 2 * shape.size()) {
    throw KeyError(
        "attrs.paddings",
        fmt::format("paddings has {} numbers, but x {} needs {}: [before, after] for each axis",
                    paddings.size(), to_string(shape), 2 * shape.size()));
  }
  PadWidths widths;
  for (size_t i = 0; i < paddings.size(); ++i) {
    if (paddings[i] < 0 || paddings[i] > kMostPadding) {
      throw KeyError("attrs.paddings",
                     fmt::format("axis {} cannot be padded by {}{}", i / 2, paddings[i],
                                 paddings[i] < 0 ? "; Slice crops" : ""));
    }
    (i % 2 == 0 ? widths.before : widths.after).push_back(paddings[i]);
  }
  return widths;
}

uint64_t pad_element(const OpCall& call) {
  const DType dtype = call.input("x").dtype;
  const double value = call.attr<double>("constant_value");
  const uint64_t bits = isa::encode_element(dtype, value);
  if (!is_float(dtype) &&
      (isa::decode_element(dtype, bits) != value || (dtype == DType::Bool && bits > 1))) {
    throw KeyError("attrs.constant_value", fmt::format("{} cannot hold {}", name_of(dtype), value));
  }
  return bits;
}

TensorDesc padded_tensor(const OpCall& call) {
  pad_element(call);
  const PadWidths widths = pad_widths(call);
  TensorDesc y = call.input("x");
  for (size_t i = 0; i < y.shape.size(); ++i) y.shape[i] += widths.before[i] + widths.after[i];
  return y;
}

std::vector<WideTensor> pad_reference(const OpCall& call, const WideTensors& inputs) {
  const TensorDesc& desc = call.input("x");
  const WideTensor& x = inputs.at("x");
  const Shape before = pad_widths(call).before;
  const double value = call.attr<double>("constant_value");
  const WideTensor padding =
      is_float(desc.dtype) ? WideTensor{.reals = {value}}
                           : WideTensor{.integers = {wrap_integer(desc.dtype, pad_element(call))}};
  WideTensor y;
  size_t next = 0;
  for_each_position(padded_tensor(call).shape, [&](const Position& position) {
    bool is_inside = true;
    for (size_t i = 0; i < position.size(); ++i) {
      is_inside = is_inside && position[i] >= before[i] && position[i] < before[i] + desc.shape[i];
    }
    append_element(y, is_inside ? x : padding, is_inside ? next++ : 0);
  });
  return only(std::move(y));
}

movement::Movement pad_movement(const OpCall& call) {
  const TensorDesc& x = call.input("x");
  const PadWidths widths = pad_widths(call);
  return {"Pad",
          x.dtype,
          {movement::pad("x", "y", x.shape, widths.before, widths.after)},
          pad_element(call)};
}

}  // namespace

Operator make_pad() {
  return {
      .name = "Pad",
      .aliases = {"PadD", "PadV2", "PadV2D"},
      .description = "Surrounds x with a constant",
      .inputs = {{"x", movable_dtypes(), "Any shape"}},
      .outputs = {{"y", "Of x's type"}},
      .attrs = {{"paddings", AttrType::Ints, std::nullopt,
                 "[before, after] for each axis, as pairs or as one list"},
                {"constant_value", AttrType::Float, 0.0, "What the padding holds"}},
      .infer = [](const OpCall& call) { return std::vector{padded_tensor(call)}; },
      .reference = pad_reference,
      .algorithms = {movement_algorithm(pad_movement)},
  };
}

}  // namespace aicsim::kernels::ops
