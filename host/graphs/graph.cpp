#include "host/graphs/graph.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/graphs/evaluate.h"
#include "host/jobs/job.h"
#include "host/runs/host_memory.h"
#include "host/tensors/convert.h"
#include "isa/support/limits.h"
#include "isa/support/names.h"

namespace aicsim::host::graphs {
namespace {

TensorDesc reshaped(const kernels::OpCall& call) {
  const TensorDesc& x = call.input("x");
  const auto& asked = call.attr<Shape>("shape");
  TensorDesc y{x.dtype, asked};
  const auto open = std::ranges::find(y.shape, -1);
  if (open != y.shape.end()) *open = 1;
  check_size(y, Emptiness::Allowed);
  if (open != y.shape.end() && y.elements() > 0) *open = x.elements() / y.elements();
  if (y.elements() == x.elements()) return y;
  throw kernels::KeyError("attrs.shape", fmt::format("x is {}, which cannot take the shape {}",
                                                     describe(x), kernels::to_string(asked)));
}

const std::shared_ptr<const kernels::Operator>& view_operator() {
  static const auto kView = [] {
    kernels::Operator op{
        .name = "Reshape",
        .description = "The same elements in another shape, at no cost",
        .inputs = {{"x", {}, "Any tensor"}},
        .outputs = {{"y", "A view of x"}},
        .attrs = {{"shape", kernels::AttrType::Ints, std::nullopt, "One extent may be -1"}},
        .infer = [](const kernels::OpCall& call) { return std::vector{reshaped(call)}; },
        .reference = [](const kernels::OpCall&,
                        const kernels::WideTensors& inputs) { return std::vector{inputs.at("x")}; },
        .ai_cpu = kernels::CpuKernel{.takes_empty = true}};
    for (const std::string& name : tensor_dtype_names()) {
      op.inputs[0].dtypes.push_back(parse_dtype(name).value());
    }
    return std::make_shared<const kernels::Operator>(std::move(op));
  }();
  return kView;
}

void check_data(const std::string& name, const TensorDesc& desc, const Data& data) {
  try {
    check_size(desc, Emptiness::Allowed);
  } catch (const InputError& error) {
    throw InputError(fmt::format("'{}': {}", name, error.cause()));
  }
  if (!data || std::ssize(*data) == desc.bytes()) return;
  throw InputError(fmt::format("'{}' is {}, which takes {} bytes, but it has {}", name,
                               describe(desc), desc.bytes(), data->size()));
}

}  // namespace

Data make_data(std::vector<std::byte> bytes) {
  return std::make_shared<const std::vector<std::byte>>(std::move(bytes));
}

Data make_data(DType dtype, const kernels::WideTensor& values) {
  const size_t count = is_float(dtype) ? values.reals.size() : values.integers.size();
  std::vector<std::byte> bytes(count * bytes_of(dtype));
  if (is_float(dtype)) {
    narrow(dtype, values.reals, bytes.data());
  } else {
    narrow(dtype, values.integers, bytes.data());
  }
  return make_data(std::move(bytes));
}

std::shared_ptr<const kernels::Operator> find_node_operator(const std::string& name) {
  if (equal_ignoring_case(name, view_operator()->name)) return view_operator();
  const kernels::Operator* op = kernels::find_operator(name);
  return {std::shared_ptr<void>(), op};  // the registry owns it
}

bool Node::is_view() const { return op == view_operator(); }

std::vector<std::string> Node::input_names() const {
  std::vector<std::string> names;
  for (const kernels::InputSpec& spec : op->inputs) {
    if (inputs.contains(spec.name)) names.push_back(spec.name);
    if (spec.variadic) std::ranges::copy(call.members(spec.name), std::back_inserter(names));
  }
  return names;
}

ValueId Graph::add_value(Value value) {
  values_.push_back(std::move(value));
  return values_.size() - 1;
}

ValueId Graph::add_input(const std::string& name, const TensorDesc& desc, Data data) {
  check_data(name, desc, data);
  if (std::ranges::any_of(inputs_, [&](ValueId id) { return value(id).name == name; })) {
    throw InputError(fmt::format("two inputs are called '{}'", name));
  }
  inputs_.push_back(
      add_value({.name = name, .desc = desc, .data = std::move(data), .varies = true}));
  return inputs_.back();
}

ValueId Graph::add_constant(const std::string& name, const TensorDesc& desc, Data data) {
  if (!data) data = make_data({});
  check_data(name, desc, data);
  return add_value({.name = name, .desc = desc, .data = std::move(data)});
}

ValueId Graph::add_constant(const std::string& name, const TensorDesc& desc,
                            const kernels::WideTensor& values) {
  return add_constant(name, desc, make_data(desc.dtype, values));
}

std::vector<ValueId> Graph::add(NodeSpec spec) {
  std::shared_ptr<const kernels::Operator> op = find_node_operator(spec.op);
  if (!op) throw kernels::KeyError("op", unknown_operator(spec.op));
  return add(std::move(op), std::move(spec));
}

std::vector<ValueId> Graph::add(std::shared_ptr<const kernels::Operator> op, NodeSpec spec) {
  Node node{.name = spec.name.empty() ? fmt::format("{}_{}", op->name, nodes_.size()) : spec.name,
            .op = std::move(op),
            .call = {.attrs = std::move(spec.attrs)},
            .inputs = std::move(spec.inputs),
            .engine = spec.engine};
  for (const auto& [name, id] : node.inputs) {
    node.call.inputs[name] = desc(id);
    const kernels::InputSpec* input = node.op->find_input(name);
    if (input != nullptr && input->decides_shape) node.call.values[name] = read(id);
  }
  const std::vector<TensorDesc> results = prepare_call(*node.op, node.call);
  for (size_t i = 0; i < results.size(); ++i) check_data(node.op->output_name(i), results[i], {});

  spec.output_names.resize(results.size());
  std::vector<Value> outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    std::string& name = spec.output_names[i];
    if (name.empty()) name = i == 0 ? node.name : node.name + ":" + node.op->output_name(i);
    outputs.push_back({name, results[i]});
  }
  return append(std::move(node), outputs);
}

std::vector<ValueId> Graph::append(Node node, const std::vector<Value>& outputs) {
  limits::kGraphNodes.check(nodes_.size() + 1);
  const bool varies = std::ranges::any_of(
      node.inputs, [&](const auto& input) { return value(input.second).varies; });
  node.outputs.clear();
  for (Value output : outputs) {
    output.producer = nodes_.size();
    output.varies = varies;
    node.outputs.push_back(add_value(std::move(output)));
  }
  return nodes_.emplace_back(std::move(node)).outputs;
}

ValueId Graph::reshape(ValueId x, const Shape& shape, const std::string& name) {
  return add(view_operator(), {.name = name, .inputs = {{"x", x}}, .attrs = {{"shape", shape}}})
      .front();
}

void Graph::add_output(const std::string& name, ValueId value) {
  if (value >= values_.size()) throw InputError(fmt::format("the output '{}' is no value", name));
  if (std::ranges::count(outputs_, name, &Output::name) > 0) {
    throw InputError(fmt::format("two outputs are called '{}'", name));
  }
  outputs_.push_back({name, value});
}

kernels::WideTensor Graph::read(ValueId value) {
  static const int64_t kMemory = host_memory_bytes();
  std::vector<ValueId> needed{value};
  for (const size_t index : nodes_behind(*this, {value})) {
    for (const auto& [name, input] : nodes_[index].inputs) needed.push_back(input);
  }
  for (const ValueId id : needed) {
    // With its float64 copies.
    if (const int64_t bytes = desc(id).elements() * 16; bytes > kMemory) {
      throw InputError(fmt::format("working out '{}' needs {} of memory, and this computer has {}",
                                   values_[id].name, describe_bytes(static_cast<double>(bytes)),
                                   describe_bytes(static_cast<double>(kMemory))));
    }
  }
  for (const ValueId id : needed) {
    Value& input = values_.at(id);
    if (!input.is_input() || input.data) continue;
    const DType dtype = input.desc.dtype;
    std::vector<std::byte> bytes(input.desc.bytes());
    fill_tensor(uniform_fill(dtype, -1, 1), seed, input.name, dtype, bytes);
    input.data = make_data(std::move(bytes));
  }
  return std::move(evaluate(*this, {value}).front());
}

}  // namespace aicsim::host::graphs
