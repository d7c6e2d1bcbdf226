// Tensors that the caller holds in memory.
#include <fmt/format.h>

#include <algorithm>

#include "host/jobs/sections.h"
#include "host/tensors/convert.h"
#include "isa/support/names.h"

namespace aicsim::host {
namespace {

// What the document says of a tensor, as a map.
YamlNode tensor_node(const YamlNode& document, const char* section, const std::string& name) {
  const YamlNode* tensors = document.find(section);
  const YamlNode* node = tensors != nullptr && tensors->is_map() ? tensors->find(name) : nullptr;
  return node != nullptr && node->is_map() ? *node : YamlNode(YamlNode::Kind::Map);
}

}  // namespace

void describe_tensor(YamlNode& document, const char* section, const std::string& name,
                     const TensorDesc& desc) {
  YamlNode shape(YamlNode::Kind::List);
  for (const int64_t extent : desc.shape) shape.append(YamlNode::scalar(std::to_string(extent)));
  YamlNode node = tensor_node(document, section, name);
  node.put("shape", std::move(shape));
  node.put("dtype", YamlNode::scalar(std::string(name_of(desc.dtype))));
  YamlNode tensors = document.find(section) ? document.at(section) : YamlNode();
  tensors.put(name, std::move(node));
  document.put(section, std::move(tensors));
}

void describe_arrays(const JobOptions& options, YamlNode& document) {
  for (const auto& [name, array] : options.arrays) {
    describe_tensor(document, "inputs", name, array.desc);
    for (const char* key : {"file", "fill", "initializer"}) {
      document.set(fmt::format("inputs.{}.{}", name, key), {});
    }
  }
  // Nothing else tells the outputs of a kernel in assembly or Ascend C.
  const YamlNode* kernel = document.find("kernel");
  if (kernel == nullptr || is_python_source(*kernel) || document.find("op") != nullptr) return;
  for (const auto& [name, array] : options.expected) {
    if (tensor_node(document, "outputs", name).entries().empty()) {
      describe_tensor(document, "outputs", name, array.desc);
    }
  }
}

void give_arrays(const JobOptions& options, Job& job) {
  for (JobInput& input : job.inputs) {
    const auto array = options.arrays.find(input.name);
    if (array == options.arrays.end()) continue;
    input.source = std::vector<std::byte>(array->second.bytes.begin(), array->second.bytes.end());
  }
}

void give_expected(const JobOptions& options, Job& job) {
  for (const auto& [name, array] : options.expected) {
    const auto output = std::ranges::find(job.outputs, name, &JobOutput::name);
    if (output == job.outputs.end()) {
      job.fail_at("outputs", fmt::format("there is no output '{}' to expect anything of; {}", name,
                                         suggest(name, names_of(job.outputs))));
    }
    if (is_float(array.desc.dtype) != is_float(output->desc.dtype) ||
        array.desc.shape != output->desc.shape) {
      job.fail_at("outputs." + name, fmt::format("the expected array is {}, but the output is {}",
                                                 describe(array.desc), describe(output->desc)));
    }
    output->expect.reset();
    output->expected = std::make_shared<const kernels::WideTensor>(widen(array));
  }
}

}  // namespace aicsim::host
