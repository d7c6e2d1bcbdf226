// `kernel: {source: op.py, entry: NAME}` becomes an operator of the job's own, so that it is
// compiled, tiled and tuned like any other.
#include <memory>

#include "host/jobs/job_form.h"
#include "host/jobs/sections.h"
#include "host/python/built_kernel.h"

namespace aicsim::host {
namespace {

PythonEntry read_python_entry(const std::filesystem::path& folder, Job& job) {
  const YamlNode& section = job.document.at("kernel");
  section.allow_keys(job_keys(JobPart::PythonLaunch));
  const YamlNode* entry = section.find("entry");
  job.files.push_back(read_path(section.at("source"), folder));
  return {.file = job.files.back(), .function = entry ? entry->as_string() : ""};
}

PythonBuild build_for_job(const PythonEntry& entry, const Json& arguments, Job& job) {
  try {
    PythonBuild built = build_in_python(entry, arguments, job.chip);
    job.files.insert(job.files.end(), built.files.begin(), built.files.end());
    return built;
  } catch (const kernels::KeyError& error) {
    job.fail_at(error.key(), error.cause());
  } catch (const InputError& error) {
    if (error.place().line > 0) throw;
    job.fail_at("kernel", error.what());
  }
}

// With no operator, the job's own words are all that is known of the call.
Json arguments_as_written(const Job& job) {
  Json arguments{{"inputs", Json::object()},
                 {"outputs", Json::object()},
                 {"attrs", Json::object()},
                 {"is_untyped", true}};
  const auto add_original = [](const YamlNode& node, Json& tensor) {
    for (const char* key : {"ori_shape", "ori_format"}) {
      if (node.is_map() && node.find(key) != nullptr) tensor[key] = to_python(node.at(key));
    }
  };
  for (const JobInput& input : job.inputs) {
    add_original(job.document.at("inputs").at(input.name),
                 arguments["inputs"][input.name] = to_python(input.desc));
  }
  for (const YamlNode& node : entries_of(job.document, "outputs")) {
    const bool is_described = node.find("shape") != nullptr && node.find("dtype") != nullptr;
    Json& output = arguments["outputs"][node.key()];
    if (is_described) add_original(node, output = to_python(read_desc(node)));
  }
  for (const YamlNode& node : entries_of(job.document, "attrs")) {
    arguments["attrs"][node.key()] = to_python(node);
  }
  return arguments;
}

kernels::Operator operator_of_build(const PythonBuild& built, Job& job) {
  kernels::Operator op{.name = built.name};
  for (const JobInput& input : job.inputs) {
    op.inputs.push_back({input.name, {input.desc.dtype}});
    job.call.inputs[input.name] = input.desc;
  }
  std::vector<TensorDesc> outputs;
  for (const auto& [name, desc] : built.outputs) {
    op.outputs.push_back({name});
    outputs.push_back(desc);
  }
  op.infer = [outputs](const kernels::OpCall& /*call*/) { return outputs; };
  return op;
}

// For a function written against an older prototype, which lacks the last outputs.
void keep_first_outputs(size_t count, kernels::Operator& op) {
  const auto shortened = [count](auto whole) {
    return [count, whole](const auto&... arguments) {
      auto results = whole(arguments...);
      results.resize(count);
      return results;
    };
  };
  if (op.outputs.size() > count) op.outputs.resize(count);
  op.infer = shortened(op.infer);
  if (op.reference) op.reference = shortened(op.reference);
}

}  // namespace

void read_python_kernel(const std::vector<TensorDesc>& inferred,
                        const std::filesystem::path& folder, Job& job) {
  const PythonEntry entry = read_python_entry(folder, job);
  NamedTensors outputs;
  for (const TensorDesc& desc : inferred) {
    outputs.emplace_back(job.op->output_name(outputs.size()), desc);
  }
  Json arguments =
      job.op ? python_arguments(*job.op, job.call, outputs) : arguments_as_written(job);
  if (job.op) arguments["may_omit_outputs"] = true;
  const PythonBuild built = build_for_job(entry, arguments, job);

  kernels::Operator op = job.op ? *job.op : operator_of_build(built, job);
  const bool omits_outputs = built.outputs.size() < inferred.size();
  if (omits_outputs) keep_first_outputs(built.outputs.size(), op);
  op.algorithms = {algorithm_of_build(entry, arguments, built, job.chip)};
  op.ai_cpu.reset();
  job.own_op = std::make_shared<const kernels::Operator>(std::move(op));
  job.op = job.own_op.get();
  read_outputs(inferred.empty() || omits_outputs ? job.op->infer(job.call) : inferred, folder, job);
}

}  // namespace aicsim::host
