// Unique, NonZero, TopK and Cumsum, which run on the AI CPU.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "kernels/ops/ai_cpu/support.h"
#include "kernels/ops/families/families.h"
#include "kernels/ops/movement.h"
#include "kernels/ops/prototype.h"
#include "kernels/ops/reference.h"

namespace aicsim::kernels::ops {
namespace search {
namespace {

DType index_type(const OpCall& call, const std::string& attr) {
  const DType dtype = call.attr<DType>(attr);
  if (dtype == DType::Int32 || dtype == DType::Int64) return dtype;
  throw KeyError("attrs." + attr,
                 fmt::format("an index is int32 or int64, not {}", name_of(dtype)));
}

// For the references: NaN is above all else, and equals itself.
using Rank = std::pair<double, int64_t>;
Rank rank_of(const WideTensor& x, size_t place) {
  if (x.reals.empty()) return {0, x.integers[place]};
  return std::isnan(x.reals[place]) ? Rank{HUGE_VAL, 1} : Rank{x.reals[place], 0};
}

// For the kernels: integers in that same order.
std::vector<int64_t> sort_keys(const WideTensor& x) {
  std::vector<int64_t> keys = x.integers;
  for (const double real : x.reals) {
    const auto size = std::bit_cast<int64_t>(std::abs(real));
    keys.push_back(std::isnan(real) ? INT64_MAX : size * (real < 0 ? -1 : 1));
  }
  return keys;
}

int64_t sorting_operations(const OpCall& call) {
  const int64_t elements = call.input("x").elements();
  return elements * (std::bit_width(static_cast<uint64_t>(elements)) + 2);
}

size_t unique_axis(const OpCall& call) {
  if (call.attrs.contains("axis")) return axis_named_by(call, "axis", "x");
  if (call.input("x").shape.size() == 1) return 0;
  throw KeyError("inputs.x.shape", fmt::format("x is {}, but it must have one axis",
                                               to_string(call.input("x").shape)));
}

bool is_sorted(const OpCall& call) {
  return call.attrs.contains("sorted") && call.attr<bool>("sorted");
}

// y, idx, count and first
std::vector<WideTensor> unique_reference(const OpCall& call, const WideTensors& inputs) {
  const WideTensor& x = inputs.at("x");
  const size_t axis = unique_axis(call);
  const Shape& shape = call.input("x").shape;
  std::vector<std::vector<Rank>> slices(static_cast<size_t>(shape[axis]));
  for_each_position(shape, [&](const Position& at) {
    slices[at[axis]].push_back(rank_of(x, flat_index(shape, at)));
  });
  std::vector<WideTensor> outputs(4);
  std::vector<int64_t>& firsts = outputs[3].integers;
  std::map<std::vector<Rank>, int64_t> first_of;
  for (int64_t i = 0; i < shape[axis]; ++i) {
    if (first_of.emplace(slices[i], i).second) firsts.push_back(i);
  }
  if (is_sorted(call))
    std::ranges::transform(first_of, firsts.begin(),
                           [](const auto& entry) { return entry.second; });
  std::map<int64_t, int64_t> place_of;
  for (const int64_t first : firsts) place_of.emplace(first, std::ssize(place_of));
  outputs[2].integers.resize(firsts.size());
  for (const auto& slice : slices) {
    outputs[1].integers.push_back(place_of.at(first_of.at(slice)));
    ++outputs[2].integers[outputs[1].integers.back()];
  }
  Shape kept = shape;
  kept[axis] = std::ssize(firsts);
  for_each_position(kept, [&](Position at) {
    at[axis] = firsts[at[axis]];
    append_element(outputs[0], x, flat_index(shape, at));
  });
  return outputs;
}

std::vector<WideTensor> unique_on_cpu(const OpCall& call, const WideTensors& inputs) {
  cpu::require_signed_range(call, inputs);
  const cpu::Lines lines(call.input("x").shape, static_cast<int64_t>(unique_axis(call)));
  const std::vector<int64_t> keys = sort_keys(inputs.at("x"));
  const auto precedes = [&](size_t a, size_t b) {
    size_t line = 0;
    while (line < lines.count() && keys[lines.place(line, a)] == keys[lines.place(line, b)]) ++line;
    return line < lines.count() && keys[lines.place(line, a)] < keys[lines.place(line, b)];
  };
  std::vector<size_t> order(lines.length);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, precedes);
  std::vector<std::vector<size_t>> runs;
  for (const size_t entry : order) {
    if (runs.empty() || precedes(runs.back().front(), entry)) runs.emplace_back();
    runs.back().push_back(entry);
  }
  if (!is_sorted(call)) std::ranges::sort(runs);

  std::vector<WideTensor> outputs(4);
  outputs[1].integers.resize(lines.length);
  for (const std::vector<size_t>& run : runs) {
    for (const size_t entry : run) outputs[1].integers[entry] = std::ssize(outputs[2].integers);
    outputs[2].integers.push_back(std::ssize(run));
    outputs[3].integers.push_back(static_cast<int64_t>(run.front()));
  }
  std::vector<size_t> places(lines.count() * runs.size());
  for (size_t i = 0; i < places.size(); ++i) {
    const size_t line = i / lines.inner / runs.size() * lines.inner + i % lines.inner;
    places[i] = lines.place(line, runs[i / lines.inner % runs.size()].front());
  }
  outputs[0] = cpu::picked(inputs.at("x"), places);
  return outputs;
}

std::vector<TensorDesc> unique_infer(const OpCall& call) {
  const DType index = index_type(call, "out_idx");
  TensorDesc y{call.input("x").dtype, call.input("x").shape};
  const int64_t count = std::ssize(unique_reference(call, call.values)[2].integers);
  const int64_t entries = std::exchange(y.shape[unique_axis(call)], count);
  return {y, {index, {entries}}, {index, {count}}, {index, {count}}};
}

InputSpec searched_input(const std::string& description) {
  return {.name = "x",
          .dtypes = movable_dtypes(),
          .description = description,
          .fill_low = -8,
          .fill_high = 8,
          .decides_shape = true};
}

Operator unique_with_counts_operator() {
  return {
      .name = "UniqueWithCounts",
      .description = "The distinct slices of x along an axis, where each is, and how often",
      .inputs = {searched_input("Any shape with an axis. All NaNs count as one")},
      .outputs = {{"y", "The distinct slices"},
                  {"idx", "Each slice's place in y"},
                  {"count", "How often each of y occurs"},
                  {"first", "Where in x each of y first occurs"}},
      .attrs = {{"out_idx", AttrType::Type, DType::Int32, "Of the indices: int32 or int64"},
                {"axis", AttrType::Int, int64_t{0}, "A negative one counts from the end"},
                {"sorted", AttrType::Bool, false, "Whether y ascends, or is in the order of x"}},
      .infer = unique_infer,
      .reference = unique_reference,
      .ai_cpu = CpuKernel{unique_on_cpu, sorting_operations, {}, true},
  };
}

Operator unique_operator() {
  const auto first_two = [](auto function) {
    return [function](const auto&... arguments) {
      auto outputs = function(arguments...);
      outputs.resize(2);
      return outputs;
    };
  };
  Operator op = unique_with_counts_operator();
  op.name = "Unique";
  op.description = "The distinct elements of x in their order, and each element's place among them";
  op.inputs = {searched_input("One axis. All NaNs count as one")};
  op.outputs = {{"y", "The distinct elements"}, {"idx", "Each element's place in y"}};
  op.attrs.resize(1);
  op.infer = first_two(unique_infer);
  op.reference = first_two(unique_reference);
  op.ai_cpu = CpuKernel{first_two(unique_on_cpu), sorting_operations, {}, true};
  return op;
}

std::vector<WideTensor> non_zero_reference(const OpCall& call, const WideTensors& inputs) {
  const Shape& shape = call.input("x").shape;
  WideTensor y;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    for_each_position(shape, [&](const Position& at) {
      if (rank_of(inputs.at("x"), flat_index(shape, at)) != Rank{0, 0})
        y.integers.push_back(at[axis]);
    });
  }
  return only(std::move(y));
}

std::vector<WideTensor> non_zero_on_cpu(const OpCall& call, const WideTensors& inputs) {
  const std::vector<int64_t> keys = sort_keys(inputs.at("x"));
  WideTensor y;
  int64_t stride = std::ssize(keys);
  for (const int64_t extent : call.input("x").shape) {
    stride /= std::max<int64_t>(extent, 1);
    for (int64_t i = 0; i < std::ssize(keys); ++i) {
      if (keys[i] != 0) y.integers.push_back(i / stride % extent);
    }
  }
  return cpu::result(std::move(y));
}

Operator non_zero_operator() {
  return {
      .name = "NonZero",
      .description = "The positions of the elements of x that are not 0",
      .inputs = {searched_input("Any shape")},
      .outputs = {{"y", "int64 [axes of x, elements found]"}},
      .infer =
          [](const OpCall& call) {
            const WideTensor& x = call.values.at("x");
            const int64_t zeros =
                std::ranges::count(x.reals, 0.0) + std::ranges::count(x.integers, 0);
            return std::vector<TensorDesc>{
                {DType::Int64,
                 {std::ssize(call.input("x").shape), call.input("x").elements() - zeros}}};
          },
      .reference = non_zero_reference,
      .ai_cpu = CpuKernel{.run = non_zero_on_cpu, .takes_empty = true},
  };
}

std::vector<TensorDesc> top_k_infer(const OpCall& call) {
  Shape shape = call.input("x").shape;
  const int64_t k = call.attr<int64_t>("k");
  const int64_t extent = std::exchange(shape[axis_named_by(call, "dim", "x")], k);
  if (k < 0 || k > extent)
    throw KeyError("attrs.k", fmt::format("k is {}, but the axis has {} elements", k, extent));
  return {{call.input("x").dtype, shape}, {index_type(call, "indices_dtype"), shape}};
}

std::vector<WideTensor> top_k_reference(const OpCall& call, const WideTensors& inputs) {
  const Shape& shape = call.input("x").shape;
  const size_t axis = axis_named_by(call, "dim", "x");
  const int64_t sign = call.attr<bool>("largest") ? -1 : 1;
  std::map<Position, std::vector<std::pair<Rank, int64_t>>> lines;
  for_each_position(shape, [&](Position at) {
    const Rank rank = rank_of(inputs.at("x"), flat_index(shape, at));
    const int64_t step = std::exchange(at[axis], 0);
    lines[at].emplace_back(rank, sign * step);
  });
  for (auto& [start, line] : lines) std::ranges::sort(line);
  std::vector<WideTensor> outputs(2);
  for_each_position(top_k_infer(call)[0].shape, [&](Position at) {
    const int64_t place = std::exchange(at[axis], 0);
    at[axis] = sign * lines.at(at)[sign > 0 ? place : shape[axis] - 1 - place].second;
    append_element(outputs[0], inputs.at("x"), flat_index(shape, at));
    outputs[1].integers.push_back(at[axis]);
  });
  return outputs;
}

std::vector<WideTensor> top_k_on_cpu(const OpCall& call, const WideTensors& inputs) {
  cpu::require_signed_range(call, inputs);
  const cpu::Lines lines(call.input("x").shape, call.attr<int64_t>("dim"));
  cpu::Lines best = lines;
  best.length = static_cast<size_t>(call.attr<int64_t>("k"));
  const int64_t flip = call.attr<bool>("largest") ? -1 : 0;
  const std::vector<int64_t> keys = sort_keys(inputs.at("x"));
  std::vector<size_t> places(best.count() * best.length);
  WideTensor indices{.integers = std::vector<int64_t>(places.size())};
  std::vector<std::pair<int64_t, size_t>> order(lines.length);
  for (size_t line = 0; line < lines.count(); ++line) {
    for (size_t step = 0; step < lines.length; ++step)
      order[step] = {keys[lines.place(line, step)] ^ flip, step};
    std::ranges::partial_sort(order, order.begin() + static_cast<ptrdiff_t>(best.length));
    for (size_t i = 0; i < best.length; ++i) {
      places[best.place(line, i)] = lines.place(line, order[i].second);
      indices.integers[best.place(line, i)] = static_cast<int64_t>(order[i].second);
    }
  }
  return {cpu::picked(inputs.at("x"), places), indices};
}

Operator top_k_operator() {
  return {
      .name = "TopK",
      .aliases = {"TopKD"},
      .description =
          "The k largest or least elements along an axis, in order. Of equal ones the first leads",
      .inputs = {{"x", movable_dtypes(), "Any shape with an axis. NaN counts as largest"}},
      .outputs = {{"values", "As x, with k along the axis"},
                  {"indices", "Where they are along it"}},
      .attrs = {{"k", AttrType::Int, std::nullopt, "How many"},
                {"dim", AttrType::Int, int64_t{-1}, "The axis"},
                {"largest", AttrType::Bool, true, "False takes the least"},
                {"sorted", AttrType::Bool, true, "Changes nothing"},
                {"indices_dtype", AttrType::Type, DType::Int32, "int32 or int64"}},
      .infer = top_k_infer,
      .reference = top_k_reference,
      .ai_cpu = CpuKernel{top_k_on_cpu, sorting_operations},
  };
}

std::vector<WideTensor> cumsum_reference(const OpCall& call, const WideTensors& inputs) {
  const TensorDesc& desc = call.input("x");
  const WideTensor& x = inputs.at("x");
  const size_t axis = axis_named_by(call, "axis", "x");
  const bool is_reversed = call.attr<bool>("reverse");
  WideTensor y = x;
  for_each_position(desc.shape, [&](Position at) {
    const bool is_first = at[axis] == 0;
    if (is_reversed) at[axis] = desc.shape[axis] - 1 - at[axis];
    const size_t here = flat_index(desc.shape, at);
    at[axis] += is_reversed ? 1 : -1;
    const size_t before = is_first ? here : flat_index(desc.shape, at);
    const size_t term = call.attr<bool>("exclusive") ? before : here;
    if (is_first && !call.attr<bool>("exclusive")) return;
    if (is_float(desc.dtype)) {
      y.reals[here] = is_first ? 0 : y.reals[before] + x.reals[term];
    } else {
      y.integers[here] =
          is_first
              ? 0
              : wrap_integer(desc.dtype, bits_in(y.integers[before]) + bits_in(x.integers[term]));
    }
  });
  return only(std::move(y));
}

std::vector<WideTensor> cumsum_on_cpu(const OpCall& call, const WideTensors& inputs) {
  const cpu::Lines lines(call.input("x").shape, call.attr<int64_t>("axis"));
  const bool is_reversed = call.attr<bool>("reverse");
  const bool is_exclusive = call.attr<bool>("exclusive");
  const auto accumulate = [&]<typename T, typename Sum>(std::vector<T>& y, Sum zero) {
    for (size_t line = 0; line < lines.count() && !y.empty(); ++line) {
      Sum sum = zero;
      for (size_t step = 0; step < lines.length; ++step) {
        T& element = y[lines.place(line, is_reversed ? lines.length - 1 - step : step)];
        const Sum earlier = std::exchange(sum, sum + static_cast<Sum>(element));
        element = static_cast<T>(is_exclusive ? earlier : sum);
      }
    }
  };
  WideTensor y = inputs.at("x");
  accumulate(y.reals, 0.0);
  accumulate(y.integers, uint64_t{0});
  return cpu::result(std::move(y));
}

Operator cumsum_operator() {
  std::vector<DType> dtypes = movable_dtypes();
  std::erase(dtypes, DType::Bool);
  return {
      .name = "Cumsum",
      .aliases = {"CumsumD"},
      .description = "The running sums of x along an axis",
      .inputs = {{"x", dtypes, "Any shape with an axis"}},
      .outputs = {{"y", "As x"}},
      .attrs = {{"axis", AttrType::Int, int64_t{0}, "A negative one counts from the end"},
                {"exclusive", AttrType::Bool, false, "Whether a sum leaves its own element out"},
                {"reverse", AttrType::Bool, false, "Whether the sums start at the end"}},
      .infer =
          [](const OpCall& call) {
            axis_named_by(call, "axis", "x");
            return std::vector{call.input("x")};
          },
      .reference = cumsum_reference,
      .ai_cpu = CpuKernel{cumsum_on_cpu},
  };
}

}  // namespace
}  // namespace search

void add_searches(std::vector<Operator>& all) {
  all.push_back(search::unique_operator());
  all.push_back(search::unique_with_counts_operator());
  all.push_back(search::non_zero_operator());
  all.push_back(search::top_k_operator());
  all.push_back(search::cumsum_operator());
}

}  // namespace aicsim::kernels::ops
