#include "host/results/kernel_files.h"

#include <fmt/format.h>

#include <set>

#include "host/jobs/portable.h"
#include "host/jobs/sections.h"
#include "isa/assembly.h"
#include "isa/native_kernel.h"

namespace aicsim::host {
namespace {

using configs::YamlNode;

YamlNode launch_node(const KernelLaunch& launch, const std::string& entry) {
  YamlNode args(YamlNode::Kind::List);
  for (const Argument& argument : launch.arguments) {
    const auto* tensor = std::get_if<std::string>(&argument);
    args.append(YamlNode::scalar(
        tensor ? *tensor : std::to_string(static_cast<int64_t>(std::get<uint64_t>(argument)))));
  }
  YamlNode node;
  node.put("source", YamlNode::scalar(std::string(kAssemblyFile)));
  node.put("entry", YamlNode::scalar(entry));
  node.put("blocks", YamlNode::scalar(std::to_string(launch.blocks)));
  node.put("args", std::move(args));
  return node;
}

// With the inputs that came from memory as the files that they are saved in.
YamlNode document_with_inputs(const Job& job) {
  YamlNode document = portable_document(job);
  for (const JobInput& input : job.inputs) {
    if (!std::holds_alternative<std::vector<std::byte>>(input.source)) continue;
    document.set("inputs." + input.name + ".fill", {});
    document.set("inputs." + input.name + ".file", YamlNode::scalar(saved_input_name(job, input)));
  }
  return document;
}

// Native code has no assembly. This lists the instructions that it has made so far, and gives the
// job as it is.
KernelFiles describe_native_kernels(const Job& job, const Plan& plan) {
  KernelFiles files{
      .assembly =
          "# What each line of the source became, with the operands that it first had.\n"
          "# This is to be read: the loops and the scalar work are native code.\n"};
  std::set<std::string> listed;
  for (const KernelLaunch& launch : plan.launches) {
    if (!listed.insert(launch.program.name).second) continue;
    isa::Program program = launch.program;
    if (const auto* native = dynamic_cast<const isa::NativeKernel*>(launch.native.get())) {
      program.core = native->core_kind();
      program.statements.assign(native->statements().begin(), native->statements().end());
    }
    files.assembly += "\n" + isa::disassemble(program);
  }
  if (!job.document.is_null()) files.job = configs::emit_yaml(document_with_inputs(job));
  return files;
}

// The job without what steers the compiler, and with all of its tensors.
YamlNode document_for_assembly(const Job& job) {
  YamlNode document = document_with_inputs(job);
  for (const char* key : {"algorithm", "tiling", "tune", "kernel", "workspaces", "workspace_limit"})
    document.erase(key);
  if (job.own_op && document.find("op") == nullptr) {
    document.erase("attrs");
    for (const JobOutput& output : job.outputs) {
      describe_tensor(document, "outputs", output.name, output.desc);
    }
  }
  return document;
}

}  // namespace

std::string saved_input_name(const Job& job, const JobInput& input) {
  // The number keeps apart names that differ only in what a file's name cannot have.
  return fmt::format("{}{}-{}.npy", kSavedInputsFolder, &input - job.inputs.data(),
                     safe_file_name(input.name).substr(0, 100));
}

KernelFiles make_kernel_files(const Job& job, const Plan& plan) {
  if (plan.has_native_kernel()) return describe_native_kernels(job, plan);
  KernelFiles files;
  YamlNode launches;
  std::set<std::string> entries;
  for (const KernelLaunch& launch : plan.launches) {
    isa::Program program = launch.program;
    for (int copy = 2; !entries.insert(program.name).second; ++copy) {
      program.name = fmt::format("{}_{}", launch.program.name, copy);
    }
    files.assembly += (files.assembly.empty() ? "" : "\n") + isa::disassemble(program);
    if (launch.partner) {
      const std::string section = isa::disassemble(*launch.partner);
      files.assembly += section.substr(section.find('\n'));  // without a .kernel line of its own
    }
    launches.append(launch_node(launch, program.name));
  }

  YamlNode document = document_for_assembly(job);
  YamlNode workspaces;
  for (const auto& [name, bytes, initial] : plan.workspaces) {
    YamlNode workspace;
    workspace.put("bytes", YamlNode::scalar(std::to_string(bytes)));
    workspaces.put(name, std::move(workspace));
  }
  if (!workspaces.is_null()) document.put("workspaces", std::move(workspaces));
  document.put("kernel", plan.launches.size() == 1 ? launches.items().front() : launches);
  files.job = fmt::format("# Edit {}, then give this file to `aicsim run`.\n{}", kAssemblyFile,
                          configs::emit_yaml(document));
  return files;
}

}  // namespace aicsim::host
