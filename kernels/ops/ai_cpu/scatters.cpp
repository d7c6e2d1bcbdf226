// ScatterNdAdd and its like, ScatterElements and GatherNd, which run on the AI CPU.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/ops/ai_cpu/support.h"
#include "kernels/ops/families/families.h"
#include "kernels/ops/movement.h"
#include "kernels/ops/prototype.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {
namespace scatter {
namespace {

// An index may count from the end.
int64_t entry_named(int64_t index, int64_t entries, size_t place) {
  if (index >= -entries && index < entries) return index < 0 ? index + entries : index;
  throw KeyError("inputs.indices",
                 fmt::format("element {} of indices is {}, but it must be from {} to {}", place,
                             index, -entries, entries - 1));
}

InputSpec indices_input(const std::string& description) {
  return {"indices", {DType::Int32, DType::Int64}, description, false, -1, 0};
}

// What rows of indices pick from `table`, whose first `batch` axes the indices share.
Shape picked_shape(const OpCall& call, const std::string& table, int64_t batch) {
  const Shape& x = call.input(table).shape;
  const Shape& indices = call.input("indices").shape;
  if (batch < 0 || batch >= std::ssize(indices) || batch + indices.back() > std::ssize(x) ||
      !std::equal(indices.begin(), indices.begin() + batch, x.begin())) {
    throw KeyError("inputs.indices.shape",
                   fmt::format("indices is {}, whose rows are not positions in {} {}",
                               to_string(indices), table, to_string(x)));
  }
  Shape shape(indices.begin(), indices.end() - 1);
  shape.insert(shape.end(), x.begin() + batch + indices.back(), x.end());
  return shape;
}

int64_t batch_axes(const OpCall& call) {
  return call.attrs.contains("batch_dims") ? call.attr<int64_t>("batch_dims") : 0;
}

// The references build each element's position, and the kernels step through whole slices.

std::vector<size_t> nd_places_naively(const OpCall& call, const std::string& table,
                                      const std::vector<int64_t>& indices) {
  const Shape& x = call.input(table).shape;
  const Shape& rows = call.input("indices").shape;
  std::vector<size_t> places;
  for_each_position(picked_shape(call, table, batch_axes(call)), [&](const Position& at) {
    Position in_x(at.begin(), at.begin() + batch_axes(call));
    Position in_indices(at.begin(), at.begin() + std::ssize(rows) - 1);
    for (in_indices.push_back(0); in_indices.back() < rows.back(); ++in_indices.back()) {
      const size_t place = flat_index(rows, in_indices);
      in_x.push_back(entry_named(indices[place], x[in_x.size()], place));
    }
    in_x.insert(in_x.end(), at.begin() + std::ssize(rows) - 1, at.end());
    places.push_back(flat_index(x, in_x));
  });
  return places;
}

std::vector<size_t> nd_places(const OpCall& call, const std::string& table,
                              const std::vector<int64_t>& indices) {
  const Shape& x = call.input(table).shape;
  const auto first = x.begin() + batch_axes(call);
  const auto width = static_cast<size_t>(call.input("indices").shape.back());
  const int64_t slice = element_count({first + static_cast<ptrdiff_t>(width), x.end()});
  const size_t per_batch = indices.size() / static_cast<size_t>(element_count({x.begin(), first}));
  std::vector<size_t> places;
  for (size_t row = 0; row < indices.size(); row += width) {
    auto start = static_cast<int64_t>(row / per_batch);
    for (size_t i = 0; i < width; ++i) {
      const int64_t extent = first[static_cast<ptrdiff_t>(i)];
      start = start * extent + entry_named(indices[row + i], extent, row + i);
    }
    for (int64_t i = 0; i < slice; ++i) places.push_back(static_cast<size_t>(start * slice + i));
  }
  return places;
}

std::vector<size_t> element_places_naively(const OpCall& call,
                                           const std::vector<int64_t>& indices) {
  const Shape& data = call.input("data").shape;
  const size_t axis = axis_named_by(call, "axis", "data");
  std::vector<size_t> places;
  for_each_position(call.input("indices").shape, [&](Position at) {
    at[axis] = entry_named(indices[places.size()], data[axis], places.size());
    places.push_back(flat_index(data, at));
  });
  return places;
}

std::vector<size_t> element_places(const OpCall& call, const std::vector<int64_t>& indices) {
  const Shape& data = call.input("data").shape;
  const Shape& shape = call.input("indices").shape;
  const size_t along = axis_named_by(call, "axis", "data");
  std::vector<size_t> places(indices.size());
  for (size_t i = 0; i < indices.size(); ++i) {
    auto rest = static_cast<int64_t>(i);
    int64_t stride = 1;
    for (size_t axis = data.size(); axis-- > 0; rest /= shape[axis], stride *= data[axis]) {
      places[i] += static_cast<size_t>(
          stride * (axis == along ? entry_named(indices[i], data[axis], i) : rest % shape[axis]));
    }
  }
  return places;
}

WideTensor update_naively(WideTensor y, DType dtype, const std::vector<size_t>& places,
                          const WideTensor& updates, std::string_view how) {
  for (size_t i = 0; i < updates.reals.size(); ++i) {
    const double a = y.reals[places[i]];
    const double b = updates.reals[i];
    const std::map<std::string_view, double> results{{"none", b},
                                                     {"add", a + b},
                                                     {"sub", a - b},
                                                     {"mul", a * b},
                                                     {"max", larger_real(a, b)},
                                                     {"min", smaller_real(a, b)}};
    y.reals[places[i]] = results.at(how);
  }
  for (size_t i = 0; i < updates.integers.size(); ++i) {
    const int64_t a = y.integers[places[i]];
    const int64_t b = updates.integers[i];
    const std::map<std::string_view, uint64_t> results{{"none", bits_in(b)},
                                                       {"add", bits_in(a) + bits_in(b)},
                                                       {"sub", bits_in(a) - bits_in(b)},
                                                       {"mul", bits_in(a) * bits_in(b)},
                                                       {"max", bits_in(std::max(a, b))},
                                                       {"min", bits_in(std::min(a, b))}};
    y.integers[places[i]] = wrap_integer(dtype, results.at(how));
  }
  return y;
}

// `Wrapping` is the type in which sums and products of T cannot overflow.
template <typename Wrapping, typename T>
void update_in_place(std::vector<T>& y, const std::vector<size_t>& places,
                     const std::vector<T>& updates, std::string_view how) {
  const auto each = [&](auto combine) {
    for (size_t i = 0; i < updates.size(); ++i)
      y[places[i]] = static_cast<T>(combine(y[places[i]], updates[i]));
  };
  if (how == "none") each([](T, T b) { return b; });
  if (how == "add") each(std::plus<Wrapping>());
  if (how == "sub") each(std::minus<Wrapping>());
  if (how == "mul") each(std::multiplies<Wrapping>());
  if (how == "max") each([](T a, T b) { return b > a || std::isnan(b) ? b : a; });
  if (how == "min") each([](T a, T b) { return b < a || std::isnan(b) ? b : a; });
}

std::vector<WideTensor> updated(WideTensor y, const std::vector<size_t>& places,
                                const WideTensor& updates, std::string_view how) {
  update_in_place<double>(y.reals, places, updates.reals, how);
  update_in_place<uint64_t>(y.integers, places, updates.integers, how);
  return cpu::result(std::move(y));
}

Operator scatter_nd_operator(const std::string& name, const std::string& how,
                             const std::string& description) {
  return {
      .name = name,
      .description = description + " the slices of var that the rows of indices name, in order",
      .inputs = {{"var", movable_dtypes(), "Any shape with an axis"},
                 indices_input("[..., K]: positions on the first K axes of var"),
                 {"updates", movable_dtypes(), "Of var's type: a slice for each row of indices"}},
      .outputs = {{"y", "As var"}},
      .infer =
          [](const OpCall& call) {
            require_type_of(call, "updates", "var");
            const Shape shape = picked_shape(call, "var", 0);
            if (shape == call.input("updates").shape) return std::vector{call.input("var")};
            throw KeyError("inputs.updates.shape",
                           fmt::format("updates is {}, but it must be {}",
                                       to_string(call.input("updates").shape), to_string(shape)));
          },
      .reference =
          [how](const OpCall& call, const WideTensors& inputs) {
            const auto places = nd_places_naively(call, "var", inputs.at("indices").integers);
            return only(update_naively(inputs.at("var"), call.input("var").dtype, places,
                                       inputs.at("updates"), how));
          },
      .ai_cpu = CpuKernel{[how](const OpCall& call, const WideTensors& inputs) {
        return updated(inputs.at("var"), nd_places(call, "var", inputs.at("indices").integers),
                       inputs.at("updates"), how);
      }},
  };
}

std::vector<TensorDesc> scatter_elements_infer(const OpCall& call) {
  require_type_of(call, "updates", "data");
  require_shape_of(call, "updates", "indices");
  const Shape& data = call.input("data").shape;
  Shape shape = call.input("indices").shape;
  const size_t axis = axis_named_by(call, "axis", "data");
  if (axis < shape.size()) shape[axis] = 1;
  if (std::ranges::equal(shape, data, std::less_equal())) return {call.input("data")};
  throw KeyError("inputs.indices.shape",
                 fmt::format("indices {} does not fit within data {}",
                             to_string(call.input("indices").shape), to_string(data)));
}

Operator scatter_elements_operator() {
  return {
      .name = "ScatterElements",
      .description = "Puts each update at its own position in data, but for its index along `axis`",
      .inputs = {{"data", movable_dtypes(), "Any shape with an axis"},
                 indices_input("With as many axes as data"),
                 {"updates", movable_dtypes(), "Of data's type and the shape of indices"}},
      .outputs = {{"y", "As data"}},
      .attrs = {{"axis", AttrType::Int, int64_t{0}, "A negative one counts from the end"},
                {"reduction",
                 AttrType::String,
                 std::string("none"),
                 "How an update meets what is there",
                 {"none", "add", "mul", "max", "min"}}},
      .infer = scatter_elements_infer,
      .reference =
          [](const OpCall& call, const WideTensors& inputs) {
            const auto places = element_places_naively(call, inputs.at("indices").integers);
            return only(update_naively(inputs.at("data"), call.input("data").dtype, places,
                                       inputs.at("updates"), call.attr<std::string>("reduction")));
          },
      .ai_cpu = CpuKernel{[](const OpCall& call, const WideTensors& inputs) {
        return updated(inputs.at("data"), element_places(call, inputs.at("indices").integers),
                       inputs.at("updates"), call.attr<std::string>("reduction"));
      }},
  };
}

Operator gather_nd_operator() {
  return {
      .name = "GatherNd",
      .description = "Takes the slices of x that the rows of indices name",
      .inputs = {{"x", movable_dtypes(), "Any shape with an axis"},
                 indices_input("[..., K]: positions on K axes of x")},
      .outputs = {{"y", "A slice for each row of indices"}},
      .attrs = {{"batch_dims", AttrType::Int, int64_t{0},
                 "The leading axes that x and indices share"}},
      .infer =
          [](const OpCall& call) {
            return std::vector<TensorDesc>{
                {call.input("x").dtype, picked_shape(call, "x", batch_axes(call))}};
          },
      .reference =
          [](const OpCall& call, const WideTensors& inputs) {
            WideTensor y;
            for (const size_t place : nd_places_naively(call, "x", inputs.at("indices").integers))
              append_element(y, inputs.at("x"), place);
            return only(std::move(y));
          },
      .ai_cpu = CpuKernel{[](const OpCall& call, const WideTensors& inputs) {
        return cpu::result(
            cpu::picked(inputs.at("x"), nd_places(call, "x", inputs.at("indices").integers)));
      }},
  };
}

}  // namespace
}  // namespace scatter

void add_scatters(std::vector<Operator>& all) {
  all.push_back(scatter::scatter_nd_operator("ScatterNdUpdate", "none", "Replaces"));
  all.push_back(scatter::scatter_nd_operator("ScatterNdAdd", "add", "Adds to"));
  all.push_back(scatter::scatter_nd_operator("ScatterNdSub", "sub", "Subtracts from"));
  all.push_back(scatter::scatter_nd_operator("ScatterNdMul", "mul", "Multiplies"));
  all.push_back(scatter::scatter_nd_operator("ScatterNdMax", "max", "Raises to the updates"));
  all.push_back(scatter::scatter_nd_operator("ScatterNdMin", "min", "Lowers to the updates"));
  all.push_back(scatter::scatter_elements_operator());
  all.push_back(scatter::gather_nd_operator());
}

}  // namespace aicsim::kernels::ops
