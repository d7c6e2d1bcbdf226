#include "kernels/ops/gather/gather.h"

#include <fmt/format.h>

#include "kernels/ops/movement.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {
namespace {

std::vector<WideTensor> gather_reference(const OpCall& call, const WideTensors& inputs) {
  const GatherGeometry g = gather_geometry(call);
  const WideTensor& x = inputs.at("x");
  const std::vector<int64_t>& indices = inputs.at("indices").integers;
  WideTensor y;
  for_each_position({g.batches, g.outer, g.picks, g.inner}, [&](const Position& at) {
    const int64_t index = indices[static_cast<size_t>(at[0] * g.picks + at[2])];
    const int64_t entry = index < 0 ? index + g.entries : index;
    append_element(
        y, x,
        static_cast<size_t>(((at[0] * g.outer + at[1]) * g.entries + entry) * g.inner + at[3]));
  });
  return only(std::move(y));
}

movement::Movement gather_movement(const OpCall& call) {
  const GatherGeometry g = gather_geometry(call);
  const int64_t table = g.entries * g.inner;
  const int64_t picked = g.picks * g.inner;
  const movement::Move move{
      .from = "x",
      .to = "y",
      .axes = {{.extent = g.batches,
                .from_stride = g.outer * table,
                .to_stride = g.outer * picked,
                .index_stride = g.picks},
               {.extent = g.outer, .from_stride = table, .to_stride = picked},
               {.extent = g.picks, .to_stride = g.inner, .index_stride = 1},
               {.extent = g.inner, .from_stride = 1, .to_stride = 1}},
      .lookup = movement::Lookup{"indices", call.input("indices").dtype, g.entries, g.inner}};
  return {"Gather", call.input("x").dtype, {move}};
}

}  // namespace

GatherGeometry gather_geometry(const OpCall& call) {
  const Shape& x = call.input("x").shape;
  const Shape& indices = call.input("indices").shape;
  const auto axis = x.begin() + static_cast<ptrdiff_t>(axis_named_by(call, "axis", "x"));
  const int64_t given = call.attr<int64_t>("batch_dims");
  const int64_t shared = given < 0 ? given + std::ssize(indices) : given;
  if (shared < 0 || shared > std::ssize(indices) || shared > axis - x.begin()) {
    throw KeyError(
        "attrs.batch_dims",
        fmt::format("batch_dims is {}, but indices has {} axes, and x has {} before `axis`", given,
                    indices.size(), axis - x.begin()));
  }
  const Shape batch(x.begin(), x.begin() + shared);
  if (batch != Shape(indices.begin(), indices.begin() + shared)) {
    throw KeyError(
        "inputs.indices.shape",
        fmt::format("with batch_dims {}, the shape of indices {} must start as x's does: {}", given,
                    to_string(indices), to_string(batch)));
  }
  Shape result(x.begin(), axis);
  result.insert(result.end(), indices.begin() + shared, indices.end());
  result.insert(result.end(), axis + 1, x.end());
  if (result.size() > kMaxRank) {
    throw KeyError("inputs.indices.shape", fmt::format("y would have more than {} axes", kMaxRank));
  }
  return {.batches = element_count(batch),
          .outer = element_count({x.begin() + shared, axis}),
          .entries = *axis,
          .inner = element_count({axis + 1, x.end()}),
          .picks = element_count({indices.begin() + shared, indices.end()}),
          .result = result};
}

Operator make_gather() {
  return {
      .name = "Gather",
      .aliases = {"GatherV2", "GatherV2D"},
      .description = "Takes the entries of one axis of x that the indices name",
      .inputs = {{"x", movable_dtypes(), "Any shape with an axis"},
                 {.name = "indices",
                  .dtypes = {DType::Int32, DType::Int64},
                  .description = "Any shape; negative ones count from the end",
                  .indexed_entries =
                      [](const OpCall& call) { return gather_geometry(call).entries; }}},
      .outputs = {{"y", "As x, with the axes of indices in place of `axis`"}},
      .attrs = {{"axis", AttrType::Int, int64_t{0}, "A negative one counts from the end"},
                {"batch_dims", AttrType::Int, int64_t{0},
                 "The leading axes that x and indices share, each with indices of its own"}},
      .infer =
          [](const OpCall& call) {
            return std::vector<TensorDesc>{{call.input("x").dtype, gather_geometry(call).result}};
          },
      .reference = gather_reference,
      .algorithms = {vector_gather_algorithm(), movement_algorithm(gather_movement)},
  };
}

}  // namespace aicsim::kernels::ops
