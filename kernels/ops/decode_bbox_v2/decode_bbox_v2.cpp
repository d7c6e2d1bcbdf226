#include "kernels/ops/decode_bbox_v2/decode_bbox_v2.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/ops/dsl_algorithm.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {
namespace {

std::vector<TensorDesc> decode_bbox_infer(const OpCall& call) {
  const TensorDesc& boxes = call.input("boxes");
  if (boxes.shape.size() != 2 || boxes.shape[1] != 4) {
    throw KeyError("inputs.boxes.shape",
                   fmt::format("boxes is {}, but it must be [N, 4]", to_string(boxes.shape)));
  }
  require_type_of(call, "anchors", "boxes");
  require_shape_of(call, "anchors", "boxes");
  const auto& scales = call.attr<std::vector<double>>("scales");
  if (scales.size() != 4 ||
      !std::ranges::all_of(scales, [](double scale) { return std::isnormal(scale); })) {
    throw KeyError("attrs.scales", "scales must be four finite numbers, and none 0");
  }
  return {boxes};
}

std::vector<WideTensor> decode_bbox_reference(const OpCall& call, const WideTensors& inputs) {
  const std::vector<double>& boxes = inputs.at("boxes").reals;
  const std::vector<double>& anchors = inputs.at("anchors").reals;
  const auto& scales = call.attr<std::vector<double>>("scales");
  std::vector<double> corners(boxes.size());
  for (size_t box = 0; box < boxes.size(); box += 4) {
    for (size_t axis = 0; axis < 2; ++axis) {
      const size_t low = box + axis;
      const size_t high = low + 2;
      const double anchor_size = anchors[high] - anchors[low];
      const double centre =
          boxes[low] / scales[axis] * anchor_size + anchors[low] + anchor_size / 2;
      const double size = std::exp(boxes[high] / scales[axis + 2]) * anchor_size;
      corners[low] = centre - size / 2;
      corners[high] = centre + size / 2;
    }
  }
  return only({std::move(corners)});
}

// A row is two halves of (y, x). The DSL has no slices, so a sum with the other half left out picks
// one, and it all stays one launch.
Outputs decode_bbox_compute(const OpCall& call) {
  const TensorDesc& desc = call.input("boxes");
  const Shape halves{desc.shape[0], 2, 2};
  const auto wide = [&](const char* name) {
    return cast_to(dsl::placeholder(halves, desc.dtype, name), DType::Float32);
  };
  const auto position = [&](int64_t axis) {
    return cast_to(dsl::iota(halves, axis), DType::Float32);
  };
  const auto half = [&](const dsl::Tensor& x, double which) {
    return sum(vcmpsel(position(1), which, "eq", x, 0.0), {1}, true);
  };
  const dsl::Tensor boxes = wide("boxes");
  const dsl::Tensor anchors = wide("anchors");
  const auto& scales = call.attr<std::vector<double>>("scales");
  const auto scaled = [&](size_t which) {
    return vdiv(half(boxes, static_cast<double>(which)),
                vcmpsel(position(2), 0.0, "eq", scales[2 * which], scales[2 * which + 1]));
  };
  const dsl::Tensor anchor_low = half(anchors, 0);
  const dsl::Tensor anchor_size = vsub(half(anchors, 1), anchor_low);
  const dsl::Tensor centre =
      vadd(vmul(scaled(0), anchor_size), vadd(anchor_low, vmuls(anchor_size, 0.5)));
  const dsl::Tensor size = vmul(vexp(scaled(1)), anchor_size);
  return {{"y", cast_to(vadd(centre, vmul(size, vadds(position(1), -0.5))), desc.dtype)}};
}

}  // namespace

Operator make_decode_bbox_v2() {
  return {
      .name = "DecodeBboxV2",
      .description = "The corners of boxes that are coded relative to anchors",
      .inputs = {{"boxes", float_dtypes(), "[N, 4]: ty, tx, th, tw"},
                 {"anchors", float_dtypes(), "As boxes: ymin, xmin, ymax, xmax", false, 0, 1}},
      .outputs = {{"y",
                   "As anchors. A centre is t x the anchor's size + its centre, and a size is "
                   "exp(t) x its size"}},
      .attrs = {{"scales", AttrType::Floats, std::vector{1.0, 1.0, 1.0, 1.0},
                 "What the boxes are divided by"}},
      .formats = unblocked_formats(),
      .infer = decode_bbox_infer,
      .reference = decode_bbox_reference,
      .least_vector_bytes = [](const OpCall& call) { return call.input("boxes").bytes(); },
      .algorithms = {dsl_algorithm("DecodeBboxV2", decode_bbox_compute)},
  };
}

}  // namespace aicsim::kernels::ops
