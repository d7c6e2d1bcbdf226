#include "host/testing/case_job.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/jobs/sections.h"

namespace aicsim::host::test_runner {
namespace {

struct Slot {
  std::string name;
  bool is_optional = false;
  bool is_variadic = false;
};

std::vector<std::string> fill_slots(const SystemCase& test, const std::vector<CaseTensor>& tensors,
                                    const std::vector<Slot>& slots, const char* what) {
  std::vector<std::string> names;
  size_t slot = 0;
  size_t member = 0;
  for (const CaseTensor& tensor : tensors) {
    const size_t tensors_left = tensors.size() - names.size();
    // A case that leaves an optional tensor out altogether is told apart by its names.
    const auto named = std::ranges::find(slots, tensor.name, &Slot::name);
    while (named != slots.end() && slots.begin() + slot < named && slots[slot].is_optional &&
           tensors_left < slots.size() - slot) {
      ++slot;
    }
    if (slot == slots.size()) {
      throw InputError(tensor.place, fmt::format("the case has {} {}, but {} has only {}",
                                                 tensors.size(), what, test.op, slots.size()));
    }
    const Slot& own = slots[slot];
    names.push_back(
        tensor.is_absent ? "" : own.name + (own.is_variadic ? std::to_string(member++) : ""));
    if (own.is_variadic && tensors_left > slots.size() - slot) continue;
    ++slot;
    member = 0;
  }
  return names;
}

YamlNode shape_node(const Shape& shape) {
  YamlNode node(YamlNode::Kind::List);
  for (const int64_t extent : shape) node.append(YamlNode::scalar(std::to_string(extent)));
  return node;
}

YamlNode tensor_node(const CaseTensor& tensor) {
  const auto& [dtype, shape, format] = tensor.desc;
  YamlNode node;
  node.put("shape", shape_node(shape));
  node.put("dtype", YamlNode::scalar(std::string(name_of(dtype))));
  if (format) node.put("format", YamlNode::scalar(std::string(name_of(*format))));
  if (tensor.original.shape != shape) node.put("ori_shape", shape_node(tensor.original.shape));
  if (tensor.original.format && tensor.original.format != format) {
    node.put("ori_format", YamlNode::scalar(std::string(name_of(*tensor.original.format))));
  }
  return node;
}

YamlNode attrs_node(const SystemCase& test, const kernels::Operator& op) {
  YamlNode attrs;
  for (const auto& [spec, value] : test.attrs) {
    const auto declared = std::ranges::find(op.attrs, spec.name, &kernels::AttrSpec::name);
    if (!value.is_null()) {
      attrs.put(spec.name, value);
    } else if (declared != op.attrs.end() && !declared->fallback && !declared->optional) {
      value.fail(fmt::format("fill in the attribute '{}', which has no default", spec.name));
    }
  }
  return attrs;
}

}  // namespace

TensorNames name_tensors(const SystemCase& test, const kernels::Operator& op) {
  std::vector<Slot> inputs;
  inputs.reserve(op.inputs.size());
  for (const auto& spec : op.inputs) inputs.push_back({spec.name, spec.optional, spec.variadic});
  std::vector<Slot> outputs;
  outputs.reserve(op.outputs.size());
  for (const auto& spec : op.outputs) outputs.push_back({spec.name, false, spec.variadic});
  return {fill_slots(test, test.inputs, inputs, "inputs"),
          fill_slots(test, test.outputs, outputs, "outputs")};
}

std::string input_file_name(const std::string& tensor) {
  return "inputs/" + safe_file_name(tensor) + ".bin";
}
std::string expected_file_name(const std::string& tensor) {
  return "expect/" + safe_file_name(tensor) + ".bin";
}

YamlNode case_job(const SystemCase& test, const kernels::Operator& op, const TensorNames& names,
                  const std::string& chip, bool has_expected) {
  YamlNode inputs;
  for (size_t i = 0; i < test.inputs.size(); ++i) {
    if (names.inputs[i].empty()) continue;
    YamlNode node = tensor_node(test.inputs[i]);
    node.put("file", YamlNode::scalar(input_file_name(names.inputs[i])));
    inputs.put(names.inputs[i], std::move(node));
  }
  YamlNode outputs;
  for (size_t i = 0; i < test.outputs.size(); ++i) {
    if (names.outputs[i].empty()) continue;
    YamlNode node = tensor_node(test.outputs[i]);
    if (has_expected) node.put("expect", YamlNode::scalar(expected_file_name(names.outputs[i])));
    outputs.put(names.outputs[i], std::move(node));
  }
  YamlNode job;
  job.put("chip", YamlNode::scalar(chip));
  job.put("op", YamlNode::scalar(op.name));
  if (YamlNode attrs = attrs_node(test, op); !attrs.is_null()) job.put("attrs", std::move(attrs));
  job.put("inputs", std::move(inputs));
  job.put("outputs", std::move(outputs));
  return job;
}

}  // namespace aicsim::host::test_runner
