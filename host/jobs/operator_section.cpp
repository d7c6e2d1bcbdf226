#include <fmt/format.h>

#include "host/jobs/sections.h"
#include "isa/support/names.h"
#include "kernels/ops/registry.h"

namespace aicsim::host {
namespace {

// One item needs no brackets.
template <typename Item>
std::vector<Item> read_attr_list(const YamlNode& node, const auto& read) {
  if (!node.is_list()) return {std::invoke(read, node)};
  std::vector<Item> values;
  for (const YamlNode& item : node.items()) values.push_back(std::invoke(read, item));
  return values;
}

}  // namespace

kernels::AttrValue read_attr(const kernels::AttrSpec& spec, const YamlNode& node) {
  switch (spec.type) {
    case kernels::AttrType::Bool:
      return node.as_bool();
    case kernels::AttrType::Int:
      return node.as_integer();
    case kernels::AttrType::Float:
      return node.as_double();
    case kernels::AttrType::String:
      return spec.choices.empty() ? node.as_string() : spec.choices[node.as_choice(spec.choices)];
    case kernels::AttrType::Type:
      return read_dtype(node);
    case kernels::AttrType::Floats:
      return read_attr_list<double>(node, &YamlNode::as_double);
    case kernels::AttrType::Strings:
      return read_attr_list<std::string>(node, &YamlNode::as_string);
    case kernels::AttrType::Bools:
      return read_attr_list<bool>(node, &YamlNode::as_bool);
    case kernels::AttrType::IntLists:
      return read_attr_list<Shape>(node, [](const YamlNode& item) {
        return read_attr_list<int64_t>(item, [](const YamlNode& one) { return one.as_integer(); });
      });
    case kernels::AttrType::Ints:
      break;
  }
  if (!node.is_list()) return std::vector<int64_t>{node.as_integer()};
  std::vector<int64_t> values;
  // Paddings are usually written as a pair for each axis.
  for (const YamlNode& item : node.items()) {
    if (!node.items().front().is_list()) {
      values.push_back(item.as_integer());
      continue;
    }
    if (!item.is_list() || item.items().size() != 2) item.fail("expected a pair such as [1, 1]");
    for (const YamlNode& half : item.items()) values.push_back(half.as_integer());
  }
  return values;
}

namespace {

// Only the whole call says what an index may be.
void choose_index_fills(Job& job) {
  for (JobInput& input : job.inputs) {
    const auto& entries = job.op->find_input(input.name)->indexed_entries;
    if (!entries || !std::holds_alternative<Fill>(input.source)) continue;
    if (job.document.at("inputs").at(input.name).find("fill") != nullptr) continue;
    input.source = uniform_fill(input.desc.dtype, 0, static_cast<double>(entries(job.call) - 1));
  }
}

}  // namespace

const kernels::Operator& read_operator(const YamlNode& node) {
  const std::string& name = node.as_string();
  if (const kernels::Operator* op = kernels::find_operator(name)) return *op;
  node.fail(unknown_operator(name));
}

std::string unknown_operator(const std::string& name) {
  return fmt::format("unknown operator '{}'; {}", name, suggest(name, kernels::operator_names()));
}

std::vector<TensorDesc> read_call(Job& job) {
  const kernels::Operator& op = *job.op;
  if (const YamlNode* attrs = job.document.find("attrs")) {
    attrs->allow_keys(names_of(op.attrs));
    for (const kernels::AttrSpec& spec : op.attrs) {
      if (const YamlNode* node = attrs->find(spec.name)) {
        job.call.attrs[spec.name] = read_attr(spec, *node);
      }
    }
  }
  for (const JobInput& input : job.inputs) job.call.inputs[input.name] = input.desc;
  read_tensor_hints(job);
  try {
    std::vector<TensorDesc> outputs = kernels::prepare_call(op, job.call);
    choose_index_fills(job);
    return outputs;
  } catch (const kernels::KeyError& error) {
    job.fail_at(error.key(), error.cause());
  }
}

}  // namespace aicsim::host
