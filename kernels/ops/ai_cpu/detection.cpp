// NonMaxSuppression, which runs on the AI CPU.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/ops/ai_cpu/support.h"
#include "kernels/ops/families/families.h"
#include "kernels/ops/movement.h"
#include "kernels/ops/prototype.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {
namespace detection {
namespace {

bool is_candidate(const OpCall& call, double score) {
  return call.attrs.contains("score_threshold") ? score > call.attr<double>("score_threshold")
                                                : !std::isnan(score);
}

double overlap_naively(const OpCall& call, const double* a, const double* b) {
  const auto span = [&](const double* box, int axis) -> std::pair<double, double> {
    if (!call.attr<bool>("center_point_box")) return std::minmax(box[axis], box[axis + 2]);
    return {box[axis] - box[axis + 2] / 2, box[axis] + box[axis + 2] / 2};
  };
  double shared = 1;
  double area_a = 1;
  double area_b = 1;
  for (const int axis : {0, 1}) {
    const auto [a_low, a_high] = span(a, axis);
    const auto [b_low, b_high] = span(b, axis);
    shared *= std::max(std::min(a_high, b_high) - std::max(a_low, b_low), 0.0);
    area_a *= a_high - a_low;
    area_b *= b_high - b_low;
  }
  return shared / (area_a + area_b - shared);
}

// Takes the best box that is left, and strikes out those that it overlaps.
std::vector<WideTensor> suppression_reference(const OpCall& call, const WideTensors& inputs) {
  const Shape& shape = call.input("scores").shape;
  WideTensor y;
  for_each_position({shape[0], shape[1]}, [&](const Position& at) {
    const double* scores = inputs.at("scores").reals.data() + (at[0] * shape[1] + at[1]) * shape[2];
    const double* boxes = inputs.at("boxes").reals.data() + at[0] * shape[2] * 4;
    std::vector<int64_t> left;
    for (int64_t i = 0; i < shape[2]; ++i) {
      if (is_candidate(call, scores[i])) left.push_back(i);
    }
    for (int64_t taken = 0; taken < call.attr<int64_t>("max_output_size") && !left.empty();
         ++taken) {
      const int64_t best =
          *std::ranges::max_element(left, {}, [&](int64_t i) { return scores[i]; });
      y.integers.insert(y.integers.end(), {at[0], at[1], best});
      std::erase_if(left, [&](int64_t i) {
        return i == best || overlap_naively(call, boxes + 4 * best, boxes + 4 * i) >
                                call.attr<double>("iou_threshold");
      });
    }
  });
  return only(std::move(y));
}

struct Corners {
  Corners(const double* box, bool is_centred) {
    for (size_t axis = 0; axis < 2; ++axis) {
      low.at(axis) =
          is_centred ? box[axis] - box[axis + 2] / 2 : std::min(box[axis], box[axis + 2]);
      high.at(axis) =
          is_centred ? box[axis] + box[axis + 2] / 2 : std::max(box[axis], box[axis + 2]);
    }
  }

  double area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
  double overlap(const Corners& other) const {
    const double height = std::min(high[0], other.high[0]) - std::max(low[0], other.low[0]);
    const double width = std::min(high[1], other.high[1]) - std::max(low[1], other.low[1]);
    const double shared = std::max(height, 0.0) * std::max(width, 0.0);
    return shared / (area() + other.area() - shared);
  }

  std::array<double, 2> low{};
  std::array<double, 2> high{};
};

// Goes down the sorted boxes, and keeps each that no kept one overlaps.
std::vector<WideTensor> suppress_on_cpu(const OpCall& call, const WideTensors& inputs) {
  const Shape& shape = call.input("scores").shape;
  const double limit = call.attr<double>("iou_threshold");
  WideTensor y;
  for (int64_t list = 0; list < shape[0] * shape[1]; ++list) {
    std::vector<std::pair<double, int64_t>> order;
    for (int64_t i = 0; i < shape[2]; ++i) {
      const double score = inputs.at("scores").reals[list * shape[2] + i];
      if (is_candidate(call, score)) order.emplace_back(-score, i);
    }
    std::ranges::sort(order);
    std::vector<Corners> kept;
    for (const auto& [score, i] : order) {
      if (std::ssize(kept) >= call.attr<int64_t>("max_output_size")) break;
      const Corners box(&inputs.at("boxes").reals[(list / shape[1] * shape[2] + i) * 4],
                        call.attr<bool>("center_point_box"));
      if (std::ranges::any_of(kept,
                              [&](const Corners& better) { return better.overlap(box) > limit; }))
        continue;
      kept.push_back(box);
      y.integers.insert(y.integers.end(), {list / shape[1], list % shape[1], i});
    }
  }
  return cpu::result(std::move(y));
}

std::vector<TensorDesc> suppression_infer(const OpCall& call) {
  const Shape& scores = call.input("scores").shape;
  const Shape& boxes = call.input("boxes").shape;
  if (scores.size() != 3 || boxes != Shape{scores[0], scores[2], 4}) {
    throw KeyError(
        "inputs.boxes.shape",
        fmt::format("boxes is {} and scores is {}, but they must be [B, N, 4] and [B, C, N]",
                    to_string(boxes), to_string(scores)));
  }
  return {
      {DType::Int64, {std::ssize(suppression_reference(call, call.values)[0].integers) / 3, 3}}};
}

}  // namespace
}  // namespace detection

void add_detection(std::vector<Operator>& all) {
  const auto input = [](const char* name, const char* description) {
    return InputSpec{.name = name,
                     .dtypes = float_dtypes(),
                     .description = description,
                     .fill_low = 0,
                     .decides_shape = true};
  };
  all.push_back({
      .name = "NonMaxSuppression",
      .description = "For each image and class, the best boxes that no better one overlaps",
      .inputs = {input("boxes", "[B, N, 4]: two opposite corners"), input("scores", "[B, C, N]")},
      .outputs = {{"selected_indices", "int64 [boxes kept, 3]: the image, the class and the box"}},
      .attrs =
          {{"max_output_size", AttrType::Int, std::nullopt, "The most boxes of an image and class"},
           {"iou_threshold", AttrType::Float, 0.5,
            "The most that the intersection may be of the union"},
           {"score_threshold", AttrType::Float, std::nullopt, "What a score must exceed", {}, true},
           {"center_point_box", AttrType::Bool, false, "Whether a box is its centre and its size"}},
      .infer = detection::suppression_infer,
      .reference = detection::suppression_reference,
      .ai_cpu = CpuKernel{detection::suppress_on_cpu,
                          [](const OpCall& call) {  // each box meets at most all that are kept
                            const TensorDesc& scores = call.input("scores");
                            return scores.elements() *
                                   std::clamp<int64_t>(call.attr<int64_t>("max_output_size"), 1,
                                                       scores.shape[2] + 1);
                          },
                          {},
                          true},
  });
}

}  // namespace aicsim::kernels::ops
