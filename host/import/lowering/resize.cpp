// Resizing, an axis at a time: each output is a weighted sum of entries that a Gather fetches.
#include <algorithm>
#include <cmath>

#include "host/import/allowance.h"
#include "host/import/lowering/windows.h"

namespace aicsim::host::importer {
namespace {

double source_position(double at, double size, const ResizedAxis& axis, const std::string& rule) {
  const double resized = axis.scale * size;
  const double centred = (at + 0.5) / axis.scale - 0.5;
  if (rule == "half_pixel") return centred;
  if (rule == "pytorch_half_pixel") return axis.size > 1 ? centred : 0;
  if (rule == "half_pixel_symmetric") {
    return centred + size / 2 * (1 - static_cast<double>(axis.size) / resized);
  }
  if (rule == "tf_half_pixel_for_nn") return (at + 0.5) / axis.scale;
  if (rule == "asymmetric") return at / axis.scale;
  if (rule == "align_corners") return axis.size > 1 ? at * (size - 1) / (resized - 1) : 0;
  if (rule != "tf_crop_and_resize") refuse("there is no coordinate transformation '{}'", rule);
  const double along = axis.size > 1 ? at / (resized - 1) : 0.5;
  return (axis.start + along * (axis.end - axis.start)) * (size - 1);
}

double nearest_entry(double position, const std::string& rule) {
  // A position that is a whole or a half number but for rounding must not fall to either side.
  const double halves = std::round(2 * position);
  if (std::abs(2 * position - halves) < 1e-9) position = halves / 2;
  if (rule == "round_prefer_floor") return std::ceil(position - 0.5);
  if (rule == "round_prefer_ceil") return std::floor(position + 0.5);
  if (rule == "floor") return std::floor(position);
  if (rule == "ceil") return std::ceil(position);
  refuse("there is no rounding '{}'", rule);
}

double filter_weight(double distance, const Resampling& how) {
  if (how.mode == "linear") return std::max(1 - distance, 0.0);
  const double a = how.cubic_coefficient;
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

Value interpolate(const Value& x, const ResizedAxis& axis, const Reals& positions,
                  const Resampling& how) {
  if (how.mode != "linear" && how.mode != "cubic") refuse("there is no mode '{}'", how.mode);
  if (!is_float(x.dtype()))
    refuse("{} resizing takes floats, not {}", how.mode, name_of(x.dtype()));
  const int64_t size = x.extent(axis.axis);
  const double narrowing = how.antialias ? std::min(axis.scale, 1.0) : 1;
  const double reach = std::ceil((how.mode == "linear" ? 1 : 2) / narrowing);
  Allowance::require_entries(2 * reach * static_cast<double>(axis.size));
  const auto radius = static_cast<int64_t>(reach);
  Ints entries(static_cast<size_t>(2 * radius * axis.size));
  Reals weights(entries.size());
  for (int64_t i = 0; i < axis.size; ++i) {
    double total = 0;
    for (int64_t tap = 0; tap < 2 * radius; ++tap) {
      const double at = std::floor(positions[i]) + static_cast<double>(tap + 1 - radius);
      const double inside = std::clamp(at, 0.0, static_cast<double>(size - 1));
      const bool is_left_out = how.excludes_outside && at != inside;
      entries[tap * axis.size + i] = static_cast<int64_t>(inside);
      total += weights[tap * axis.size + i] =
          is_left_out ? 0 : filter_weight(std::abs(at - positions[i]) * narrowing, how);
    }
    for (int64_t tap = 0; tap < 2 * radius && total != 0; ++tap)
      weights[tap * axis.size + i] /= total;
  }
  const Value lines = around_axis(x, axis.axis);
  const Value taps = reshape(take(lines, 1, entries), {lines.extent(0), 2 * radius, axis.size, -1});
  Shape shape = x.shape();
  shape[axis.axis] = axis.size;
  const Value weighted = taps * constant({x.dtype(), {2 * radius, axis.size, 1}}, weights);
  return reshape(reduce("ReduceSum", weighted, {1}, false), shape);
}

}  // namespace

Value resize(const Value& x, const std::vector<ResizedAxis>& axes, const Resampling& how) {
  Value y = x;
  std::vector<Value> masks;
  for (const ResizedAxis& axis : axes) {
    const auto last = static_cast<double>(x.extent(axis.axis) - 1);
    if (axis.size < 1 || axis.size > (1 << 24) || last < 0 || !std::isnormal(axis.scale) ||
        axis.scale < 0) {
      refuse("an axis of {} cannot be resized to {}", last + 1, axis.size);
    }
    if (axis.scale == 1 && axis.start == 0 && axis.end == 1) continue;
    Allowance::require_entries(static_cast<double>(axis.size));
    Reals positions;
    Ints nearest;
    Ints is_inside;
    for (int64_t i = 0; i < axis.size; ++i) {
      const double at = source_position(static_cast<double>(i), last + 1, axis, how.coordinates);
      if (!std::isfinite(at)) refuse("the region to resize is not finite");
      positions.push_back(at);
      nearest.push_back(
          static_cast<int64_t>(std::clamp(nearest_entry(at, how.rounding), 0.0, last)));
      is_inside.push_back(at >= 0 && at <= last ? 1 : 0);
    }
    y = how.mode == "nearest" ? take(y, axis.axis, nearest) : interpolate(y, axis, positions, how);
    if (how.coordinates == "tf_crop_and_resize" && std::ranges::count(is_inside, 0) > 0) {
      masks.push_back(along_axis(index_constant(is_inside, DType::Bool), axis.axis, x.rank()));
    }
  }
  return masks.empty() ? y : where(chain("LogicalAnd", masks), y, like(y, how.extrapolation));
}

}  // namespace aicsim::host::importer
