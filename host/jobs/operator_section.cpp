#include <fmt/format.h>

#include "host/graphs/layer.h"
#include "host/jobs/sections.h"
#include "host/jobs/tensor_sections.h"
#include "host/runs/host_memory.h"
#include "host/tensors/convert.h"
#include "isa/support/names.h"
#include "kernels/ops/registry.h"

namespace aicsim::host {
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
  std::vector<std::string> known = kernels::operator_names();
  for (const graphs::Layer* layer : graphs::all_layers()) known.push_back(layer->name);
  return fmt::format("unknown operator '{}'; {}", name, suggest(name, known));
}

std::vector<TensorDesc> read_call(Job& job) {
  const kernels::Operator& op = *job.op;
  if (const YamlNode* attrs = job.document.find("attrs")) {
    job.call.attrs = kernels::read_attrs(op, *attrs);
  }
  for (const JobInput& input : job.inputs) job.call.inputs[input.name] = input.desc;
  read_tensor_hints(job);
  for (const JobInput& input : job.inputs) {
    if (!op.find_input(input.name)->decides_shape) continue;
    // Even a timing-only run needs these values, as float64.
    if (const int64_t memory = host_memory_bytes(); input.desc.elements() > memory / 16) {
      job.fail_at("inputs." + input.name,
                  fmt::format("its values decide a shape and are too many: this computer has {}",
                              describe_bytes(static_cast<double>(memory))));
    }
    const std::vector<std::byte> bytes = read_input_bytes(job, input);
    job.call.values[input.name] = widen({input.desc, bytes});
  }
  try {
    std::vector<TensorDesc> outputs = kernels::prepare_call(op, job.call);
    choose_index_fills(job);
    return outputs;
  } catch (const kernels::KeyError& error) {
    job.fail_at(error.key(), error.cause());
  }
}

}  // namespace aicsim::host
