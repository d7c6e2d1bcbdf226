#include "host/ascendc/program/aclnn.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "host/ascendc/program/acl_objects.h"
#include "host/ascendc/program/session.h"
#include "host/ascendc/project/implementation.h"
#include "host/ascendc/project/prototype.h"
#include "host/ascendc/vendor_types.h"
#include "host/runs/plan.h"
#include "host/tensors/convert.h"

// NOLINTNEXTLINE(readability-identifier-naming)
struct aclOpExecutor {
  aicsim::kernels::Compiled compiled;
  std::map<std::string, const void*> tensors;
};

namespace aicsim {
namespace host::ascend_c {
namespace {

using AttrKind = ::ops::OpAttrDef::Kind;

enum class Passing : uint8_t { Tensor, List, Scalar, Array, Scalars };

Passing passing_of(const ::ops::OpParamDef& input) {
  if (input.option == ::ops::DYNAMIC) return Passing::List;
  if (input.is_scalar) return Passing::Scalar;
  if (input.is_scalar_list) return Passing::Scalars;
  return input.needs_values ? Passing::Array : Passing::Tensor;
}

kernels::AttrValue attribute_at(AttrKind kind, const void* argument) {
  if (kind == AttrKind::Bool) return *static_cast<const bool*>(argument);
  if (kind == AttrKind::Int) return *static_cast<const int64_t*>(argument);
  if (kind == AttrKind::Float) return *static_cast<const double*>(argument);
  if (kind == AttrKind::String) return std::string(*static_cast<const char* const*>(argument));
  const aclArray& array = **static_cast<const aclArray* const*>(argument);
  if (kind == AttrKind::Ints) return array.integers;
  if (kind == AttrKind::Floats) return array.reals;
  return std::vector<bool>(array.integers.begin(), array.integers.end());
}

class OperatorCall {
 public:
  OperatorCall(Session& session, const ProjectOperator& declared, const kernels::Operator& op)
      : session_(session), declared_(declared), op_(op) {}

  aclOpExecutor prepare(const void* const* arguments) {
    const ::ops::OpDef& definition = declared_.definition;
    const auto next_pointer = [&] { return *static_cast<const void* const*>(*arguments++); };
    for (const ::ops::OpParamDef& input : definition.inputs) take_input(input, next_pointer());
    for (const ::ops::OpAttrDef& attr : definition.op_attrs) {
      const void* argument = *arguments++;
      const bool is_absent =
          attr.kind >= AttrKind::String && *static_cast<const void* const*>(argument) == nullptr;
      if (!is_absent) call_.attrs[attr.name] = attribute_at(attr.kind, argument);
    }
    for (const ::ops::OpParamDef& output : definition.outputs) {
      if (!is_in_place(definition, output)) take_output(output, next_pointer());
    }
    const std::vector<TensorDesc> outputs = kernels::prepare_call(op_, call_);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::string name = op_.output_name(i);
      if (!executor_.tensors.contains(name)) supplied_.push_back({name, outputs[i].bytes()});
    }
    executor_.compiled = kernels::compile_call(op_.algorithms.front(), call_, session_.chip(), {});
    std::vector<kernels::Workspace>& workspaces = executor_.compiled.workspaces;
    workspaces.insert(workspaces.end(), supplied_.begin(), supplied_.end());
    return std::move(executor_);
  }

 private:
  TensorDesc take_tensor(const std::string& name, const aclTensor* tensor) {
    const auto refuse = [&](const std::string& cause) {
      return InputError(fmt::format("the tensor '{}' {}", name, cause));
    };
    if (tensor == nullptr) throw refuse("is null");
    const std::optional<DType> dtype = dtype_numbered(tensor->type);
    if (!dtype)
      throw refuse(
          fmt::format("has the type {}, which aicsim lacks", static_cast<int>(tensor->type)));
    if (!tensor->is_dense) throw refuse("has strides with gaps; copy it to a contiguous one");
    TensorDesc desc{*dtype, tensor->shape, format_numbered(tensor->format)};
    check_size(desc, Emptiness::Allowed);
    Buffer* buffer = session_.memory().find(tensor->data);
    if (buffer == nullptr) throw refuse("is not in device memory");
    buffer->dtype = *dtype;
    executor_.tensors[name] = tensor->data;
    if (const kernels::InputSpec* spec = op_.find_input(name);
        spec != nullptr && spec->decides_shape) {
      session_.wait([&] { session_.runtime().synchronize(); });
      if (tensor->data + desc.bytes() > buffer->data + buffer->bytes)
        throw refuse("is larger than its allocation");
      call_.values[name] = widen({desc, {tensor->data, static_cast<size_t>(desc.bytes())}});
    }
    return desc;
  }

  // Numbers from the host go to the device as a tensor of a type that the operator takes.
  void take_numbers(const std::string& name, const aclArray& numbers, Shape shape) {
    const std::vector<DType>& taken = op_.find_input(name)->dtypes;
    const bool keeps_type = taken.empty() || std::ranges::count(taken, numbers.dtype) > 0;
    const TensorDesc desc{keeps_type ? numbers.dtype : taken.front(), std::move(shape)};
    std::vector<std::byte> bytes(desc.bytes());
    if (is_float(desc.dtype))
      narrow(desc.dtype, std::span(numbers.reals), bytes.data());
    else
      narrow(desc.dtype, std::span(numbers.integers), bytes.data());
    call_.inputs[name] = desc;
    call_.values[name] = widen({desc, bytes});
    supplied_.push_back({name, desc.bytes(), std::move(bytes)});
  }

  void take_input(const ::ops::OpParamDef& input, const void* argument) {
    if (argument == nullptr) return;
    const Passing passing = passing_of(input);
    if (passing == Passing::Tensor) {
      call_.inputs[input.name] = take_tensor(input.name, static_cast<const aclTensor*>(argument));
    } else if (passing == Passing::Scalar) {
      take_numbers(input.name, *static_cast<const aclScalar*>(argument), {1});
    } else if (passing == Passing::Array || passing == Passing::Scalars) {
      const auto& array = *static_cast<const aclArray*>(argument);
      take_numbers(input.name, array, {std::ssize(array.reals)});
    } else {
      take_list(input.name, argument, call_.inputs);
    }
  }

  void take_output(const ::ops::OpParamDef& output, const void* argument) {
    if (argument == nullptr) {
      if (output.option == ::ops::REQUIRED || output.option == ::ops::DYNAMIC)
        throw InputError(fmt::format("the output '{}' is null", output.name));
    } else if (output.option == ::ops::DYNAMIC) {
      take_list(output.name, argument, call_.declared_outputs);
    } else {
      call_.declared_outputs[output.name] =
          take_tensor(output.name, static_cast<const aclTensor*>(argument));
    }
  }

  void take_list(const std::string& name, const void* list,
                 std::map<std::string, TensorDesc>& into) {
    const std::vector<const aclTensor*>& members = static_cast<const aclTensorList*>(list)->tensors;
    for (size_t i = 0; i < members.size(); ++i) {
      const std::string member = name + std::to_string(i);
      into[member] = take_tensor(member, members[i]);
    }
  }

  Session& session_;
  const ProjectOperator& declared_;
  const kernels::Operator& op_;
  kernels::OpCall call_;
  std::vector<kernels::Workspace> supplied_;  // tensors that the program has not allocated
  aclOpExecutor executor_;
};

void supply_workspaces(Session& session, const void* workspace, uint64_t bytes,
                       aclOpExecutor& executor) {
  for (const kernels::Workspace& wanted : executor.compiled.workspaces) {
    if (wanted.name == kProjectWorkspace) {
      if (session.memory().find(workspace) == nullptr ||
          bytes < static_cast<uint64_t>(wanted.bytes))
        throw InputError(fmt::format("the operator needs a workspace of {} bytes in device memory",
                                     wanted.bytes));
      executor.tensors[wanted.name] = workspace;
      continue;
    }
    Buffer& buffer = session.memory().allocate(std::max<int64_t>(wanted.bytes, 1));
    executor.tensors[wanted.name] = buffer.data;
    session.release_when_idle(buffer);
    if (wanted.initial.empty()) continue;
    std::ranges::copy(wanted.initial,
                      session.runtime().device().bytes_to_write(buffer.address).begin());
    buffer.was_copied_to = true;
  }
}

void launch_operator(Session& session, StreamId stream, const aclOpExecutor& executor) {
  for (const kernels::CompiledLaunch& compiled : executor.compiled.launches) {
    ProgramLaunch launch{
        {.program = compiled.program, .blocks = compiled.blocks, .native = compiled.native}};
    for (const std::string& name : compiled.arguments) {
      Buffer* buffer = session.memory().find(executor.tensors.at(name));
      if (buffer == nullptr) throw InputError(fmt::format("the tensor '{}' has been freed", name));
      session.memory().name(*buffer, name);
      launch.arguments.push_back(executor.tensors.at(name));
    }
    session.launch(stream, std::move(launch));
  }
}

}  // namespace

std::string aclnn_header(const ProjectOperator& op) {
  // In the order of Passing, and of OpAttrDef::Kind.
  constexpr std::array kInputTypes{"const aclTensor*", "const aclTensorList*", "const aclScalar*",
                                   "const aclIntArray*", "const aclScalarList*"};
  constexpr std::array kAttrTypes{"bool",
                                  "int64_t",
                                  "double",
                                  "const char*",
                                  "const aclBoolArray*",
                                  "const aclIntArray*",
                                  "const aclFloatArray*"};
  std::string parameters;
  std::string addresses;
  const auto add = [&](const char* type, const char* role, const std::string& name) {
    parameters += fmt::format("\n    {} {}_{},", type, role, name);
    addresses += fmt::format("&{}_{}, ", role, name);
  };
  const ::ops::OpDef& definition = op.definition;
  for (const ::ops::OpParamDef& input : definition.inputs)
    add(kInputTypes.at(static_cast<size_t>(passing_of(input))), "input", input.name);
  for (const ::ops::OpAttrDef& attr : definition.op_attrs)
    add(kAttrTypes.at(static_cast<size_t>(attr.kind)), "attr", attr.name);
  for (const ::ops::OpParamDef& output : definition.outputs) {
    if (is_in_place(definition, output)) continue;  // it is no argument of its own
    add(output.option == ::ops::DYNAMIC ? "const aclTensorList*" : "const aclTensor*", "output",
        output.name);
  }
  return fmt::format(R"(#pragma once
#include "aclnn/acl_meta.h"

inline aclnnStatus aclnn{0}GetWorkspaceSize({1}
    uint64_t* workspace_bytes, aclOpExecutor** executor) {{
  const void* const arguments[] = {{{2}nullptr}};
  return ::aicsim::abi::prepare_operator({3}, "{0}", arguments, workspace_bytes, executor);
}}

inline aclnnStatus aclnn{0}(void* workspace, uint64_t bytes, aclOpExecutor* executor, aclrtStream stream) {{
  return ::aicsim::abi::run_operator(workspace, bytes, executor, stream);
}}
)",
                     op.name(), parameters, addresses,
                     quote(std::filesystem::absolute(op.folder).string()));
}

}  // namespace host::ascend_c

aclnnStatus abi::prepare_operator(const char* project, const char* name,
                                  const void* const* arguments, uint64_t* workspace_bytes,
                                  aclOpExecutor** executor) {
  using namespace host::ascend_c;
  return guard_launch(place_of_program, [&](Session& session) {
    if (workspace_bytes == nullptr || executor == nullptr)
      throw InputError("the pointer to the result is null");
    *executor = nullptr;
    const Project& loaded = load_project(project);
    const auto op =
        std::ranges::find(loaded.operators, std::string(name), &kernels::Operator::name);
    if (op == loaded.operators.end())
      throw InputError({project}, fmt::format("this no longer declares {}", name));
    *executor = new aclOpExecutor(
        OperatorCall(session, *loaded.declared[op - loaded.operators.begin()], *op)
            .prepare(arguments));
    const std::vector<kernels::Workspace>& workspaces = (*executor)->compiled.workspaces;
    const auto wanted = std::ranges::find(workspaces, kProjectWorkspace, &kernels::Workspace::name);
    *workspace_bytes = wanted == workspaces.end() ? 0 : wanted->bytes;
  });
}

aclnnStatus abi::run_operator(void* workspace, uint64_t workspace_bytes, aclOpExecutor* executor,
                              aclrtStream stream) {
  using namespace host::ascend_c;
  const std::unique_ptr<aclOpExecutor> used_once(executor);
  return guard_launch(place_of_program, [&](Session& session) {
    if (executor == nullptr) throw InputError("the executor is null");
    supply_workspaces(session, workspace, workspace_bytes, *executor);
    launch_operator(session, stream_of(stream), *executor);
  });
}

}  // namespace aicsim
