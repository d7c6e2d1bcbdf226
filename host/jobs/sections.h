// The readers of a job's sections, which job.cpp calls in this order. Each takes its keys from
// job.document, and `folder` is where the job's relative paths start.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "host/jobs/job.h"
#include "kernels/ops/attribute_text.h"

namespace aicsim::host {

using configs::YamlNode;
using kernels::read_attr;
using kernels::read_dtype;

// Applies --set, under which `chip.KEY` changes a figure of the chip that the job runs on.
void apply_settings(const JobOptions& options, YamlNode& document);
void read_chip_section(const JobOptions& options, const std::filesystem::path& folder, Job& job);
const kernels::Operator& read_operator(const YamlNode& node);
// In its place, for a job that names an Ascend C `project`.
const kernels::Operator& read_project(const std::filesystem::path& folder, Job& job);
void read_inputs(const std::filesystem::path& folder, Job& job);
// What an implementation is told of its tensors: `ori_shape`, `ori_format` and described outputs.
void read_tensor_hints(Job& job);
// Reads `attrs`, checks the call and returns the operator's outputs.
std::vector<TensorDesc> read_call(Job& job);
void read_outputs(const std::vector<TensorDesc>& inferred, const std::filesystem::path& folder,
                  Job& job);
// Reads `workspaces` and `kernel`, and assembles the sources.
void read_kernels(const std::filesystem::path& folder, Job& job);
// In place of read_outputs() and read_kernels(), for a `kernel` in Python.
void read_python_kernel(const std::vector<TensorDesc>& inferred,
                        const std::filesystem::path& folder, Job& job);

// JobOptions' tensors: their shapes and types go into the document before it is read, and their
// values into the job once it has its inputs, and its outputs.
void describe_arrays(const JobOptions& options, YamlNode& document);
void give_arrays(const JobOptions& options, Job& job);
void give_expected(const JobOptions& options, Job& job);

// Shared by those.

// The inputs, outputs and workspaces so far.
std::vector<std::string> tensor_names(const Job& job);
// None, if `parent` lacks the key.
const std::vector<YamlNode>& entries_of(const YamlNode& parent, std::string_view key);
// The job's folder, unless the path came from the command line and names a file from here.
std::filesystem::path base_folder(const YamlNode& path, const std::filesystem::path& folder);
std::filesystem::path read_path(const YamlNode& path, const std::filesystem::path& folder);
// Whether this `kernel` section names a Python file.
bool is_python_source(const YamlNode& launch);
// Sets the `shape` and `dtype` of a tensor under "inputs" or "outputs".
void describe_tensor(YamlNode& document, const char* section, const std::string& name,
                     const TensorDesc& desc);
// The `shape`, `dtype` and `format` of a map, the first two required.
TensorDesc read_desc(const YamlNode& node);

template <typename Named>
std::vector<std::string> names_of(const std::vector<Named>& things) {
  std::vector<std::string> names;
  names.reserve(things.size());
  for (const Named& thing : things) names.push_back(thing.name);
  return names;
}

}  // namespace aicsim::host
