#include "kernels/ops/prototype.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace aicsim::kernels::ops {

std::vector<DType> float_dtypes() { return {DType::Float16, DType::BFloat16, DType::Float32}; }

std::vector<DType> arithmetic_dtypes() {
  return {DType::Float16, DType::BFloat16, DType::Float32, DType::Int8,
          DType::UInt8,   DType::Int16,    DType::Int32,   DType::Int64};
}

std::vector<DType> signed_dtypes() {
  std::vector<DType> dtypes = arithmetic_dtypes();
  std::erase(dtypes, DType::UInt8);
  return dtypes;
}

std::vector<DType> storable_dtypes() {
  std::vector<DType> dtypes = arithmetic_dtypes();
  dtypes.push_back(DType::Bool);
  return dtypes;
}

void require_type_of(const OpCall& call, const std::string& input, const std::string& model) {
  if (call.input(input).dtype == call.input(model).dtype) return;
  throw KeyError(
      fmt::format("inputs.{}.dtype", input),
      fmt::format("{} is {}, but {} is {}; they must have one type", input,
                  name_of(call.input(input).dtype), model, name_of(call.input(model).dtype)));
}

void require_shape_of(const OpCall& call, const std::string& input, const std::string& model) {
  if (call.input(input).shape == call.input(model).shape) return;
  throw KeyError(
      fmt::format("inputs.{}.shape", input),
      fmt::format("{} is {}, but {} is {}; they must have one shape", input,
                  to_string(call.input(input).shape), model, to_string(call.input(model).shape)));
}

void require_finite(const OpCall& call, const std::string& attr) {
  const double value = call.attr<double>(attr);
  if (std::isfinite(value)) return;
  throw KeyError("attrs." + attr, fmt::format("{} is {}; it must be finite", attr, value));
}

void require_not_negative(const OpCall& call, const std::string& attr) {
  const double value = call.attr<double>(attr);
  if (std::isfinite(value) && value >= 0) return;
  throw KeyError("attrs." + attr,
                 fmt::format("{} is {}; it must be finite and not negative", attr, value));
}

void require_epsilon(const OpCall& call) { require_not_negative(call, "epsilon"); }

Shape broadcast_inputs(const OpCall& call, const std::vector<std::string>& inputs) {
  Shape shape;
  std::string earlier;
  Format format = Format::ND;
  for (const std::string& name : inputs) {
    if (!call.inputs.contains(name)) continue;
    const auto wider = broadcast_shapes(shape, call.input(name).shape);
    if (!wider) {
      throw KeyError(fmt::format("inputs.{}.shape", name),
                     fmt::format("{}'s shape {} does not broadcast with {}'s {}", name,
                                 to_string(call.input(name).shape), earlier, to_string(shape)));
    }
    const Format own = call.input(name).format.value_or(Format::ND);
    if (own != Format::ND && format != Format::ND && own != format) {
      throw KeyError(fmt::format("inputs.{}.format", name),
                     fmt::format("{} is in {}, but {} in {}; convert one with TransData", name,
                                 name_of(own), earlier, name_of(format)));
    }
    if (own != Format::ND) format = own;
    shape = *wider;
    earlier += earlier.empty() ? name : " and " + name;
  }
  return shape;
}

int64_t axis_of_x(const OpCall& call, const std::string& attr, int64_t axis) {
  const Shape& shape = call.input("x").shape;
  const int64_t rank = std::ssize(shape);
  if (axis >= -rank && axis < rank) return (axis + rank) % rank;
  throw KeyError("attrs." + attr,
                 fmt::format("x's shape {} has no axis {}", to_string(shape), axis));
}

std::vector<int64_t> axes_of_x(const OpCall& call) {
  std::vector<int64_t> axes;
  for (const int64_t axis : call.attr<std::vector<int64_t>>("axes")) {
    axes.push_back(axis_of_x(call, "axes", axis));
    if (std::count(axes.begin(), axes.end(), axes.back()) > 1) {
      throw KeyError("attrs.axes", fmt::format("axis {} is named twice", axes.back()));
    }
  }
  if (axes.empty()) {
    axes.resize(call.input("x").shape.size());
    std::iota(axes.begin(), axes.end(), 0);
  }
  return axes;
}

Shape reduced_shape(Shape shape, const std::vector<int64_t>& axes, bool keep_dims) {
  for (const int64_t axis : axes) shape[static_cast<size_t>(axis)] = keep_dims ? 1 : 0;
  std::erase(shape, 0);
  return shape;
}

std::vector<Format> unblocked_formats() {
  return {Format::ND, Format::NCHW, Format::NHWC, Format::HWCN};
}

}  // namespace aicsim::kernels::ops
