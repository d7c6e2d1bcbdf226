#include "host/ascendc/project/implementation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <set>

#include "host/ascendc/api/template_keys.h"
#include "host/ascendc/compiler/cache.h"
#include "host/ascendc/compiler/module.h"
#include "host/ascendc/kernel_call.h"
#include "host/ascendc/project/build_files.h"
#include "host/ascendc/project/isolation.h"
#include "host/ascendc/project/prototype.h"
#include "host/ascendc/vendor_types.h"
#include "host/packages/files.h"
#include "isa/assembly.h"
#include "isa/support/limits.h"
#include "isa/support/names.h"

namespace aicsim {
namespace host::ascend_c {
namespace {

// By the tiling key that stands for them. Only the process that runs a tiling function has any.
std::vector<std::vector<uint64_t>> chosen_template_arguments;

struct ChosenTiling {
  uint32_t blocks = 0;
  uint64_t key = 0;
  int64_t workspace_bytes = 0;
  std::vector<int64_t> template_arguments;
  Bytes data;
};

std::vector<int64_t> call_tiling_function(const ProjectOperator& op, gert::TilingContext& context) {
  constexpr size_t kTilingCapacity = size_t{1} << 20;
  answer_platform_queries_with(*context.platform);
  if (op.functions().parse != nullptr) {
    gert::TilingParseContext parse{context, context.platform, op.functions().make_compile_info()};
    if (op.functions().parse(&parse) != ge::GRAPH_SUCCESS) return {};
    context.compile_info = parse.compile_info;
  }
  context.tiling.buffer.resize(kTilingCapacity);
  if (op.functions().tiling(&context) != ge::GRAPH_SUCCESS) return {};
  std::vector<int64_t> reply{context.blocks, static_cast<int64_t>(context.key),
                             static_cast<int64_t>(context.workspaces[0]), 0};
  if (context.key < chosen_template_arguments.size()) {
    const std::vector<uint64_t>& arguments = chosen_template_arguments[context.key];
    reply.back() = static_cast<int64_t>(arguments.size());
    reply.insert(reply.end(), arguments.begin(), arguments.end());
  }
  const std::span data =
      std::span(context.tiling.buffer).first(std::min(context.tiling.used, kTilingCapacity));
  reply.insert(reply.end(), data.begin(), data.end());
  return reply;
}

ChosenTiling choose_tiling(const ProjectOperator& op, const kernels::OpCall& call,
                           const std::vector<kernels::TensorDesc>& outputs,
                           fe::PlatFormInfos platform) {
  if (op.functions().tiling == nullptr)
    throw InputError(op.place, op.name() + " has no tiling function");
  gert::TilingContext context;
  describe_call(op, call, outputs, context);
  context.platform = &platform;
  const std::string what = "the tiling function of " + op.name();
  const std::vector<int64_t> reply =
      run_isolated(what, op.place, [&] { return call_tiling_function(op, context); });
  if (reply.empty())
    throw kernels::KeyError("inputs",
                            fmt::format("{} ({}) refuses this call", what, op.place.to_string()));
  if (reply[0] == 0 || reply[0] > limits::kBlocks.most)
    throw InputError(op.place, fmt::format("{} chose {} blocks; SetBlockDim takes 1 to {}", what,
                                           reply[0], limits::kBlocks.most));
  if (reply[2] < 0) throw InputError(op.place, what + " asked for a negative workspace");
  const auto data = reply.begin() + 4 + reply[3];
  ChosenTiling chosen{static_cast<uint32_t>(reply[0]),
                      static_cast<uint64_t>(reply[1]),
                      reply[2],
                      {reply.begin() + 4, data}};
  for (auto at = data; at != reply.end(); ++at) chosen.data.push_back(static_cast<std::byte>(*at));
  // A size that cannot hold the system's part has left it out.
  if (chosen.workspace_bytes > 0 && chosen.workspace_bytes < kSystemWorkspaceBytes)
    chosen.workspace_bytes += kSystemWorkspaceBytes;
  return chosen;
}

bool is_named_after(std::string name, std::string owner) {
  std::erase(name, '_');
  std::erase(owner, '_');
  return equal_ignoring_case(name, owner);
}

std::filesystem::path find_kernel_file(const ProjectOperator& op) {
  const std::filesystem::path folder = op.folder / "op_kernel";
  std::vector<std::filesystem::path> files = packages::files_below(folder);
  std::erase_if(files,
                [](const std::filesystem::path& file) { return !has_source_extension(file); });
  Words stems{op.name()};
  for (const ::ops::OpAICoreConfig& config : op.definition.op_core.configs)
    stems.push_back(config.kernel_file);
  for (const std::string& stem : stems) {
    for (const std::filesystem::path& file : files) {
      if (is_named_after(file.stem(), stem)) return folder / file;
    }
  }
  if (files.size() == 1) return folder / files.front();
  throw InputError({folder.string()}, fmt::format("there is no {}.cpp for the operator {}",
                                                  file_name_of(op.name()), op.name()));
}

std::string tiling_header(const ProjectOperator& op, uint64_t key, std::string& default_struct) {
  std::string text;
  std::set<std::string> defined;
  for (const std::string& owner : {op.name(), fmt::format("{}_{}", op.name(), key)}) {
    const auto found = std::ranges::find(op.tiling_structs, owner, &TilingStruct::owner);
    if (found != op.tiling_structs.end()) default_struct = found->name;
  }
  for (const TilingStruct& described : op.tiling_structs) {
    if (described.owner != op.name() && !described.owner.starts_with(op.name() + "_")) continue;
    for (const auto& [name, definition] : described.definitions) {
      if (defined.insert(name).second) text += definition;
    }
  }
  return text;
}

Words type_flags(const ProjectOperator& op, const kernels::OpCall& call,
                 const std::vector<kernels::TensorDesc>& outputs) {
  Words flags;
  const auto define = [&](std::string name, const kernels::TensorDesc& desc) {
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
    flags.push_back(fmt::format("-DDTYPE_{}={}", name, kernel_type_name(desc.dtype)));
    flags.push_back(
        fmt::format("-DORIG_DTYPE_{}={}", name, static_cast<int>(number_of(desc.dtype))));
    flags.push_back(fmt::format("-DFORMAT_{}={}", name, static_cast<int>(number_of(desc.format))));
  };
  for (size_t i = 0; i < op.definition.inputs.size(); ++i) {
    const std::vector<std::string> names = tensors_of(op.definition.inputs[i], call);
    define(op.definition.inputs[i].name,
           names.empty() ? kernels::TensorDesc{type_of_absent_input(op, i, call)}
                         : call.input(names.front()));
  }
  for (size_t i = 0; i < op.definition.outputs.size(); ++i) {
    const ::ops::OpParamDef& output = op.definition.outputs[i];
    define(output.name + (is_in_place(op.definition, output) ? "_ref" : ""), outputs[i]);
  }
  return flags;
}

std::string template_arguments_of(const ProjectOperator& op, const DefinedKernel& kernel,
                                  const ChosenTiling& tiling) {
  if (!kernel.is_template) return "";
  Words arguments;
  for (size_t i = 0; i < tiling.template_arguments.size(); ++i) {
    const int64_t value = tiling.template_arguments[i];
    const bool is_type = i < kernel.takes_type.size() && kernel.takes_type[i];
    const std::optional<DType> dtype = dtype_numbered(static_cast<int>(value));
    if (is_type && !dtype)
      throw InputError(
          op.place,
          fmt::format("template argument {} of {} is a type, but no type has the number {}", i + 1,
                      kernel.name, value));
    arguments.push_back(is_type && dtype ? kernel_type_name(*dtype) : std::to_string(value));
  }
  return fmt::format("<{}>", fmt::join(arguments, ", "));
}

Module load_kernel(const ProjectOperator& op, const kernels::OpCall& call,
                   const std::vector<kernels::TensorDesc>& outputs, const ChosenTiling& tiling) {
  Words flags = type_flags(op, call, outputs);
  for (std::string& flag : include_flags(op.folder)) flags.push_back(std::move(flag));
  flags.push_back(fmt::format("-DTILING_KEY_VAR={}UL", tiling.key));
  std::string default_struct;
  const std::filesystem::path source = find_kernel_file(op);
  Unit unit = kernel_unit(source, flags, tiling_header(op, tiling.key, default_struct));
  const BuildSettings build = read_build_files(op.folder, op.name());
  unit.flags.insert(unit.flags.end(), build.kernel_flags.begin(), build.kernel_flags.end());
  unit.auto_sync = unit.auto_sync && build.auto_sync;
  unit.tiling_struct = default_struct;
  unit.epilogue_key = fmt::format("{} {}", op.name(), fmt::join(tiling.template_arguments, " "));
  unit.epilogue = [&](const Translation& translation) {
    for (const DefinedKernel& kernel : translation.kernels) {
      if (translation.kernels.size() > 1 && !is_named_after(kernel.name, op.name()) &&
          kernel.name != source.stem())
        continue;
      return line_marker(op.place) +
             export_kernel(translation, kernel, template_arguments_of(op, kernel, tiling));
    }
    throw InputError({source.string()}, fmt::format("there is no __global__ function {} here",
                                                    file_name_of(op.name())));
  };
  return load_module({unit});
}

// What ListTensorDesc reads: the offset of the pointers, each tensor's rank and sizes, and then the
// pointers, which are known only once the launch has its addresses.
kernels::Workspace tensor_list(const std::string& name,
                               std::span<const kernels::TensorDesc> members) {
  size_t widest = 1;
  for (const kernels::TensorDesc& member : members) widest = std::max(widest, member.shape.size());
  std::vector<int64_t> words{0};
  for (size_t i = 0; i < members.size(); ++i) {
    kernels::Shape shape = members[i].shape;
    shape.resize(widest, 1);  // every entry has the same length
    words.push_back(static_cast<int64_t>(widest | i << 32));
    words.insert(words.end(), shape.begin(), shape.end());
  }
  words[0] = static_cast<int64_t>(words.size() * sizeof(int64_t));
  words.resize(words.size() + members.size());
  Bytes bytes = bytes_at(words.data(), words.size() * sizeof(int64_t));
  return {name + ".list", static_cast<int64_t>(bytes.size()), std::move(bytes)};
}

// For an output with InitValue, to which the kernel then adds.
kernels::CompiledLaunch clearing_launch(const std::string& tensor, int64_t bytes) {
  constexpr std::string_view kSource = R"(.kernel clear
    get_arg r1, 0
    add r2, r1, BYTES
    vector_dup.u16 0, 0, repeat=128
    set_flag V, MTE3, 0
    wait_flag V, MTE3, 0
next:
    sub r3, r2, r1
    min r3, r3, 128 * 256
    copy_ubuf_to_gm_align_b8 r1, 0, len_burst=r3
    add r1, r1, r3
    blt r1, r2, next
)";
  return {.program = isa::assemble(kSource, "", {{"BYTES", bytes}}).front(), .arguments = {tensor}};
}

class LaunchBuilder {
 public:
  LaunchBuilder(const Module& module, const ChosenTiling& tiling)
      : call_(KernelCall::of(module.kernel())) {
    call_.cube_entry = module.cube_kernel();
    call_.tiling_key = tiling.key;
    launch_ = {.program = {.name = call_.site().name}, .blocks = tiling.blocks};
  }

  void skip() { ++parameter_; }
  void pass(const std::string& tensor) { add(tensor, parameter_++); }
  void pass(kernels::Workspace workspace) {
    pass(workspace.name);
    compiled_.workspaces.push_back(std::move(workspace));
  }
  void pass_system_workspace(int64_t bytes) {
    call_.workspace = parameter_;
    if (bytes > 0)
      pass(kernels::Workspace{std::string(kProjectWorkspace), bytes});
    else
      skip();
  }
  void pass_list(kernels::Workspace list, const std::vector<std::string>& members) {
    const size_t at = launch_.arguments.size();
    const size_t bytes = members.size() * sizeof(void*);
    call_.prepare = [at, bytes, end = list.bytes,
                     earlier = call_.prepare](std::span<void* const> arguments) {
      if (earlier) earlier(arguments);
      std::memcpy(static_cast<char*>(arguments[at]) + end - bytes, &arguments[at + 1], bytes);
    };
    pass(std::move(list));
    for (const std::string& member : members) add(member, -1);
  }

  kernels::Compiled finish(const configs::Chip& chip) {
    const abi::Site& site = call_.site();
    const std::span types(call_.entry.types, call_.entry.count);
    if (std::ssize(types) != parameter_ ||
        std::ranges::count(types, abi::Type::Kind::Pointer, &abi::Type::kind) != parameter_) {
      throw InputError(
          {site.file, site.line},
          fmt::format("{} must take {} pointers: the operator's inputs and outputs, the "
                      "workspace and the tiling data",
                      site.name, parameter_));
    }
    launch_.native = call_.make_kernel(chip);
    compiled_.launches.push_back(std::move(launch_));
    return std::move(compiled_);
  }

 private:
  void add(const std::string& tensor, int parameter) {
    launch_.arguments.push_back(tensor);
    call_.pointers.push_back(parameter);
  }

  KernelCall call_;
  kernels::CompiledLaunch launch_;
  kernels::Compiled compiled_;
  int parameter_ = 0;
};

kernels::Compiled compile_project_call(const ProjectOperator& op, const kernels::OpCall& call,
                                       const configs::Chip& chip, const kernels::Tiling& knobs) {
  fe::PlatFormInfos platform = platform_of(chip);
  const int64_t cores = knobs.contains("cores") ? knobs.at("cores") : platform.vector_cores;
  if (platform.cube_cores > 0)
    platform.cube_cores = std::max<int64_t>(1, platform.cube_cores * cores / platform.vector_cores);
  platform.vector_cores = cores;
  const std::vector<kernels::TensorDesc> outputs = infer_outputs(op, call);
  const ChosenTiling tiling = choose_tiling(op, call, outputs, platform);

  LaunchBuilder builder(load_kernel(op, call, outputs, tiling), tiling);
  for (const ::ops::OpParamDef& input : op.definition.inputs) {
    const std::vector<std::string> names = tensors_of(input, call);
    if (input.option == ::ops::DYNAMIC) {
      std::vector<kernels::TensorDesc> members;
      std::ranges::transform(names, std::back_inserter(members),
                             [&](const std::string& name) { return call.input(name); });
      builder.pass_list(tensor_list(input.name, members), names);
    } else if (names.empty()) {
      builder.skip();
    } else {
      builder.pass(input.name);
    }
  }
  std::vector<kernels::CompiledLaunch> clearings;
  for (size_t i = 0; i < op.definition.outputs.size(); ++i) {
    const ::ops::OpParamDef& output = op.definition.outputs[i];
    const std::vector<std::string> names = tensors_of_output(op, i, call);
    const auto members = std::span(outputs).subspan(i, names.size());
    if (output.option == ::ops::DYNAMIC)
      builder.pass_list(tensor_list(output.name + ".out", members), names);
    else
      builder.pass(output.name);
    for (size_t member = 0; output.starts_at_zero && member < names.size(); ++member) {
      if (members[member].bytes() > 0)
        clearings.push_back(clearing_launch(names[member], members[member].bytes()));
    }
  }
  builder.pass_system_workspace(tiling.workspace_bytes);
  // With room for a struct that is read whole though only a part of it was saved.
  constexpr int64_t kTilingSlack = 4096;
  builder.pass(
      kernels::Workspace{"tiling.data", std::ssize(tiling.data) + kTilingSlack, tiling.data});
  kernels::Compiled compiled = builder.finish(chip);
  compiled.launches.insert(compiled.launches.begin(), clearings.rbegin(), clearings.rend());
  compiled.tiling = {{"cores", cores}};
  return compiled;
}

}  // namespace

kernels::Algorithm project_algorithm(const std::shared_ptr<const ProjectOperator>& op) {
  return {.name = "ascend_c",
          .description = "The project's kernel, as its tiling function divides the work",
          .knobs =
              [](const configs::Chip& chip) {
                return std::vector<kernels::Knob>{
                    {"cores", "The vector cores that the tiling function is told of", 1,
                     chip.vector_cores().count}};
              },
          .compile =
              [op](const kernels::OpCall& call, const configs::Chip& chip,
                   const kernels::Tiling& knobs, const kernels::IrObserver& /*observer*/) {
                return compile_project_call(*op, call, chip, knobs);
              }};
}

}  // namespace host::ascend_c

uint64_t abi::key_of_template_arguments(std::initializer_list<uint64_t> arguments) {
  host::ascend_c::chosen_template_arguments.emplace_back(arguments);
  return host::ascend_c::chosen_template_arguments.size() - 1;
}

}  // namespace aicsim
