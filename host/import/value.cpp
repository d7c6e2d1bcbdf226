#include "host/import/value.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "host/graphs/evaluate.h"
#include "host/import/construction.h"
#include "host/import/lowering/algebra.h"
#include "host/jobs/job.h"
#include "host/tensors/tensor.h"
#include "isa/element.h"

namespace aicsim::host::importer {
namespace {

thread_local Construction* current_construction = nullptr;

graphs::Graph& current_graph() { return Construction::current().graph; }

// Starts from what earlier calls found, or a loop's condition would cost all its iterations so far.
kernels::WideTensor known_elements(const Value& value) {
  constexpr int64_t kLargestRemembered = 1024;
  Construction& work = Construction::current();
  if (value.elements() == 0) return {};
  std::set<graphs::ValueId> needed{value.id()};
  double elements = 0;
  for (const size_t index : graphs::nodes_behind(work.graph, {value.id()}, work.known)) {
    const graphs::Node& node = work.graph.nodes()[index];
    for (const auto& [name, input] : node.inputs) needed.insert(input);
    for (const graphs::ValueId id : node.outputs)
      elements = std::max(elements, static_cast<double>(work.graph.desc(id).elements()));
  }
  graphs::Known start;
  std::vector<graphs::ValueId> wanted{value.id()};
  for (const graphs::ValueId id : needed) {
    const graphs::Value& one = work.graph.value(id);
    if (work.random_inputs.contains(id)) {
      refuse(
          "what it does depends on the input '{0}', which cannot be random; give it with --input "
          "{0}=FILE",
          one.name);
    }
    elements = std::max(elements, static_cast<double>(one.desc.elements()));
    if (work.known.contains(id)) {
      start[id] = work.known.at(id);
    } else if (one.producer && one.desc.elements() <= kLargestRemembered) {
      wanted.push_back(id);
    }
  }
  Allowance::require_entries(elements);
  std::vector<kernels::WideTensor> found = graphs::evaluate(work.graph, wanted, std::move(start));
  for (size_t i = 1; i < wanted.size(); ++i) work.known[wanted[i]] = std::move(found[i]);
  return std::move(found.front());
}

void require_one_element(const Value& value) {
  if (value.elements() != 1) refuse("one number is needed, not {}", describe(value.desc()));
}

template <typename Element, typename Encode>
Value constant_of(const TensorDesc& desc, const std::vector<Element>& elements, Encode encode) {
  check_size(desc, Emptiness::Allowed);
  if (elements.size() != 1 && std::ssize(elements) != desc.elements()) {
    refuse("{} numbers do not fill {}", elements.size(), describe(desc));
  }
  const auto width = static_cast<size_t>(bytes_of(desc.dtype));
  std::vector<std::byte> bytes(elements.size() * width);
  for (size_t i = 0; i < elements.size(); ++i) {
    const uint64_t bits = encode(elements[i]);
    std::memcpy(&bytes[i * width], &bits, width);
  }
  repeat_last_element(bytes, desc);
  return constant({desc, graphs::make_data(std::move(bytes))});
}

std::map<std::string, graphs::ValueId> named_inputs(const kernels::Operator& op,
                                                    const Values& inputs) {
  std::map<std::string, graphs::ValueId> named;
  size_t spec = 0;
  size_t member = 0;
  for (const Value& input : inputs) {
    if (spec == op.inputs.size()) {
      if (input) refuse("{} takes {} inputs, not {}", op.name, op.inputs.size(), inputs.size());
      continue;
    }
    const kernels::InputSpec& declared = op.inputs[spec];
    const std::string name = declared.name + (declared.variadic ? std::to_string(member++) : "");
    if (input) named[name] = input.id();
    if (!declared.variadic) ++spec;
  }
  return named;
}

// No kernel takes an empty tensor, but none is needed if the results are empty too. An extent that
// no real tensor is likely to have stands for 0 while their shapes are inferred.
Values empty_results(const kernels::Operator& op, const graphs::NodeSpec& spec) {
  constexpr int64_t kStandIn = 100'003;
  kernels::OpCall call{.attrs = spec.attrs};
  for (const auto& [name, id] : spec.inputs) {
    TensorDesc& desc = call.inputs[name] = current_graph().desc(id);
    std::ranges::replace(desc.shape, int64_t{0}, kStandIn);
  }
  Values results;
  for (TensorDesc& desc : kernels::prepare_call(op, call)) {
    if (std::ranges::count(desc.shape, kStandIn) == 0)
      refuse("{} cannot take an empty tensor", op.name);
    std::ranges::replace(desc.shape, kStandIn, int64_t{0});
    results.push_back(filled(desc, 0));
  }
  return results;
}

}  // namespace

Construction::Construction() : outer_(std::exchange(current_construction, this)) {}
Construction::~Construction() { current_construction = outer_; }

Construction& Construction::current() {
  if (current_construction == nullptr) refuse("a value can be used only while a mapping runs");
  return *current_construction;
}

std::string Construction::unique_name(const std::string& wanted) {
  const int64_t earlier = uses_of_names_[wanted]++;
  return earlier == 0 ? wanted : unique_name(fmt::format("{}_{}", wanted, earlier));
}

Value::Value(size_t id) : id_(id), desc_(current_graph().desc(id)) {}

size_t Value::id() const {
  if (!id_) refuse("an input is missing");
  return *id_;
}

const TensorDesc& Value::desc() const {
  if (!id_) refuse("an input is missing");
  return desc_;
}

int64_t Value::axis(int64_t signed_axis) const {
  if (signed_axis >= -rank() && signed_axis < rank()) return (signed_axis + rank()) % rank();
  refuse("the shape {} has no axis {}", to_string(shape()), signed_axis);
}

bool Value::is_constant() const { return !current_graph().value(id()).varies; }

Ints Value::integers() const {
  kernels::WideTensor known = known_elements(*this);
  for (const double real : known.reals) {
    known.integers.push_back(static_cast<int64_t>(isa::encode_element(DType::Int64, real)));
  }
  return std::move(known.integers);
}

Reals Value::reals() const {
  kernels::WideTensor known = known_elements(*this);
  known.reals.insert(known.reals.end(), known.integers.begin(), known.integers.end());
  return std::move(known.reals);
}

int64_t Value::integer() const {
  require_one_element(*this);
  return integers().front();
}

double Value::real() const {
  require_one_element(*this);
  return reals().front();
}

Value constant(Constant tensor) {
  Construction& work = Construction::current();
  return Value(work.graph.add_constant(work.source_name + ":constant", tensor.desc,
                                       std::move(tensor.bytes)));
}

Value constant(const TensorDesc& desc, const Reals& elements) {
  return constant_of(desc, elements,
                     [&](double real) { return isa::encode_element(desc.dtype, real); });
}

Value integer_constant(const TensorDesc& desc, const Ints& elements) {
  if (is_float(desc.dtype)) return constant(desc, Reals(elements.begin(), elements.end()));
  return constant_of(desc, elements, [](int64_t whole) { return static_cast<uint64_t>(whole); });
}

Values add_node(const std::string& op, const Values& inputs, Attrs attrs) {
  Construction& work = Construction::current();
  const auto declared = graphs::find_node_operator(op);
  if (!declared) throw InputError(unknown_operator(op));
  graphs::NodeSpec spec{.inputs = named_inputs(*declared, inputs), .attrs = std::move(attrs)};
  const auto is_empty = [](const Value& input) { return input && input.elements() == 0; };
  if (std::ranges::any_of(inputs, is_empty) &&
      !(declared->ai_cpu && declared->ai_cpu->takes_empty)) {
    return empty_results(*declared, spec);
  }
  // A bad index that is known already is the user's mistake, and not a finding of the run.
  kernels::OpCall call{.attrs = spec.attrs};
  for (const auto& [name, id] : spec.inputs) call.inputs[name] = work.graph.desc(id);
  for (const auto& [name, id] : spec.inputs) {
    if (!declared->find_input(name)->indexed_entries || !work.graph.value(id).data) continue;
    kernels::prepare_call(*declared, call);
    kernels::check_indices(*declared, call, name, work.graph.read(id));
  }
  spec.name = work.unique_name(work.source_name + "/" + declared->name);
  if (work.engine == kernels::Engine::AiCpu && declared->ai_cpu) spec.engine = work.engine;
  Values outputs;
  for (const graphs::ValueId id : work.graph.add(declared, std::move(spec)))
    outputs.emplace_back(id);
  return outputs;
}

Value emit(const std::string& op, const Values& inputs, Attrs attrs) {
  return add_node(op, inputs, std::move(attrs)).at(0);
}

Value reshape(const Value& x, Shape shape) {
  if (shape == x.shape()) return x;
  Construction& work = Construction::current();
  graphs::ValueId source = x.id();
  if (const auto producer = work.graph.value(source).producer) {
    const graphs::Node& node = work.graph.nodes()[*producer];
    if (node.is_view()) source = node.inputs.at("x");
  }
  if (shape == work.graph.desc(source).shape) return Value(source);
  const Value view(
      work.graph.reshape(source, shape, work.unique_name(work.source_name + "/Reshape")));
  if (view.elements() == 0) return filled(view.desc(), 0);
  const graphs::Value viewed = work.graph.value(source);
  return viewed.is_constant()
             ? Value(work.graph.add_constant(viewed.name, view.desc(), viewed.data))
             : view;
}

}  // namespace aicsim::host::importer
