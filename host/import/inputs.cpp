#include "host/import/inputs.h"

#include <algorithm>

#include "host/import/lowering/algebra.h"
#include "host/tensors/convert.h"
#include "isa/support/names.h"

namespace aicsim::host::importer {
namespace {

using Symbols = std::map<std::string, int64_t>;

std::string describe_declared(const std::vector<SourceExtent>& shape) {
  std::vector<std::string> extents;
  for (const SourceExtent& extent : shape) {
    const std::string open = extent.symbol.empty() ? "?" : extent.symbol;
    extents.push_back(extent.size ? std::to_string(*extent.size) : open);
  }
  return fmt::format("[{}]", fmt::join(extents, ", "));
}

std::optional<Shape> given_shape(const SourceInput& input, const ImportOptions& options) {
  const auto data = options.inputs.find(input.name);
  const auto shape = options.shapes.find(input.name);
  if (shape == options.shapes.end()) {
    return data == options.inputs.end() ? std::nullopt : std::optional(data->second.desc.shape);
  }
  if (data != options.inputs.end() && data->second.desc.shape != shape->second) {
    refuse("its data are {}, but its shape is set to {}", to_string(data->second.desc.shape),
           to_string(shape->second));
  }
  return shape->second;
}

// Learns the symbols' values from a shape that was given. --dim holds against it, but another input
// does not: exporters give one name to extents that differ.
void match_declared(const SourceInput& input, const Shape& shape, const ImportOptions& options,
                    Symbols& symbols) {
  if (!input.shape) return;
  bool fits = input.shape->size() == shape.size();
  for (size_t i = 0; fits && i < shape.size(); ++i) {
    const SourceExtent& extent = (*input.shape)[i];
    fits = extent.size.value_or(shape[i]) == shape[i];
    if (extent.symbol.empty()) continue;
    symbols.emplace(extent.symbol, shape[i]);
    if (options.dims.contains(extent.symbol) && options.dims.at(extent.symbol) != shape[i]) {
      refuse("it is given as {}, but {} is set to {}", to_string(shape), extent.symbol,
             options.dims.at(extent.symbol));
    }
  }
  if (!fits) {
    refuse("it is given as {}, but the model takes {}", to_string(shape),
           describe_declared(*input.shape));
  }
}

Shape declared_shape(const SourceInput& input, const Symbols& symbols) {
  const std::string remedy =
      fmt::format("--input {0}=FILE or --input-shape {0}=SIZE,SIZE,...", input.name);
  if (!input.shape) refuse("the model gives it no shape; set one with {}", remedy);
  Shape shape;
  std::vector<std::string> flags;
  bool are_all_named = true;
  for (const SourceExtent& extent : *input.shape) {
    if (extent.size || symbols.contains(extent.symbol)) {
      shape.push_back(extent.size ? *extent.size : symbols.at(extent.symbol));
      continue;
    }
    are_all_named = are_all_named && !extent.symbol.empty();
    flags.push_back(fmt::format("--dim {}=SIZE", extent.symbol));
  }
  if (flags.empty()) return shape;
  refuse("its shape {} is not fixed; set it with {}{}", describe_declared(*input.shape),
         are_all_named ? fmt::format("{}, ", fmt::join(flags, " ")) : "", remedy);
}

// Floats are rounded, and integers must fit.
graphs::Data converted_data(const Constant& given, DType dtype) {
  const DType from = given.desc.dtype;
  if (from == dtype) return given.bytes;
  // NumPy has no bfloat16, so its bits travel as uint16.
  if (from == DType::UInt16 && dtype == DType::BFloat16) return given.bytes;
  if (is_float(from) && !is_float(dtype)) {
    refuse("its data are {}, but the model takes {}", name_of(from), name_of(dtype));
  }
  kernels::WideTensor wide = widen({given.desc, *given.bytes});
  if (is_float(dtype))
    wide.reals.insert(wide.reals.end(), wide.integers.begin(), wide.integers.end());
  graphs::Data data = graphs::make_data(dtype, wide);
  if (!is_float(dtype) && widen({{dtype, given.desc.shape}, *data}).integers != wide.integers) {
    refuse("its data are {} that the model's {} cannot hold", name_of(from), name_of(dtype));
  }
  return data;
}

Value add_input(const SourceInput& input, const Shape& shape, const ImportOptions& options) {
  const DType dtype = readable_dtype(input.dtype);
  const auto given = options.inputs.find(input.name);
  const bool is_random = given == options.inputs.end();
  Construction& work = Construction::current();
  const graphs::ValueId id = work.graph.add_input(
      input.name, {dtype, shape}, is_random ? nullptr : converted_data(given->second, dtype));
  if (is_random) work.random_inputs.insert(id);
  return Value(id);
}

SourceInput input_like(const std::string& name, const TensorDesc& desc) {
  SourceInput input{name, desc.dtype, std::vector<SourceExtent>()};
  for (const int64_t extent : desc.shape) input.shape->push_back({extent});
  return input;
}

bool cut_at(SourceGraph& graph, const std::string& name, const Constant& given) {
  if (const auto weight = graph.weights.extract(name)) {
    const auto* tensor = std::get_if<Constant>(&weight.mapped());
    graph.inputs.push_back(input_like(name, tensor != nullptr ? tensor->desc : given.desc));
    return true;
  }
  for (SourceNode& node : graph.nodes) {
    const auto output = std::ranges::find(node.outputs, name);
    if (output == node.outputs.end()) continue;
    output->clear();
    graph.inputs.push_back(node.type == "Const" ? input_like(name, node.tensor("value").desc)
                                                : SourceInput{name, given.desc.dtype});
    return true;
  }
  return false;
}

}  // namespace

void cut_at_given_tensors(SourceGraph& graph, const ImportOptions& options) {
  std::vector<std::string> names;
  std::vector<std::string> symbols;
  for (const SourceInput& input : graph.inputs) {
    names.push_back(input.name);
    for (const SourceExtent& extent : input.shape.value_or(std::vector<SourceExtent>())) {
      if (!extent.symbol.empty() && std::ranges::count(symbols, extent.symbol) == 0)
        symbols.push_back(extent.symbol);
    }
  }
  const auto refuse_unknown = [](std::string_view what, const std::string& name,
                                 const std::vector<std::string>& known) {
    refuse("the model has no {} '{}'; {}", what, name,
           known.empty() ? "it has none" : suggest(name, known));
  };
  for (const auto& [name, given] : options.inputs) {
    if (std::ranges::count(names, name) > 0) continue;
    if (name.empty() || !cut_at(graph, name, given)) refuse_unknown("input", name, names);
  }
  for (const auto& [name, shape] : options.shapes) {
    if (std::ranges::count(graph.inputs, name, &SourceInput::name) == 0)
      refuse_unknown("input", name, names);
  }
  for (const auto& [name, size] : options.dims) {
    if (std::ranges::count(symbols, name) == 0) refuse_unknown("symbolic dimension", name, symbols);
  }
}

Translation::Tensors add_inputs(const SourceGraph& graph, const ImportOptions& options,
                                Translation& translation) {
  Symbols symbols = options.dims;
  std::map<std::string, std::optional<Shape>> shapes;
  Translation::Tensors tensors;
  const auto for_each_input = [&](const std::function<void(const SourceInput&)>& step) {
    for (const SourceInput& input : graph.inputs) {
      try {
        step(input);
      } catch (const InputError& error) {
        translation.note_fault("the input", input.name, error.cause());
      }
    }
  };
  for_each_input([&](const SourceInput& input) {
    readable_dtype(input.dtype);
    const std::optional<Shape> shape = given_shape(input, options);
    if (shape) match_declared(input, *shape, options, symbols);
    shapes[input.name] = shape;
  });
  for_each_input([&](const SourceInput& input) {
    if (!shapes.contains(input.name)) return;
    const std::optional<Shape>& given = shapes.at(input.name);
    const Value value = add_input(input, given ? *given : declared_shape(input, symbols), options);
    tensors[input.name] = value;
  });
  return tensors;
}

}  // namespace aicsim::host::importer
