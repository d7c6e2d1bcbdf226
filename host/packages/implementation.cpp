#include "host/packages/implementation.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "host/python/python_operator.h"
#include "kernels/ops/registry.h"
#include "kernels/schedule/dataflow.h"

namespace aicsim::host::packages {
namespace {

using kernels::OpCall;
using kernels::Operator;
using kernels::TensorDesc;

struct BuiltinCall {
  const Operator* op = nullptr;
  OpCall call;
  std::map<std::string, std::string> input_names;  // the built-in one's, by the package's
  std::vector<TensorDesc> outputs;
};

std::optional<BuiltinCall> as_builtin_call(const Operator& own, const OpCall& call) {
  BuiltinCall builtin{.op = kernels::find_builtin_operator(own.name),
                      .call = {.attrs = call.attrs}};
  if (builtin.op == nullptr) return std::nullopt;
  for (const auto& [name, desc] : call.inputs) {
    const kernels::InputSpec* spec = own.find_input(name);
    const auto index = static_cast<size_t>(spec - own.inputs.data());
    if (index >= builtin.op->inputs.size()) return std::nullopt;
    const std::string theirs = builtin.op->inputs[index].name + name.substr(spec->name.size());
    builtin.input_names[name] = theirs;
    builtin.call.inputs[theirs] = desc;
  }
  // An attribute that only the package has cannot matter while it keeps its default.
  std::erase_if(builtin.call.attrs, [&](const auto& attr) {
    const auto spec = std::ranges::find(own.attrs, attr.first, &kernels::AttrSpec::name);
    return std::ranges::count(builtin.op->attrs, attr.first, &kernels::AttrSpec::name) == 0 &&
           spec != own.attrs.end() && spec->fallback == attr.second;
  });
  try {
    builtin.outputs = kernels::prepare_call(*builtin.op, builtin.call);
  } catch (const InputError&) {
    return std::nullopt;
  }
  return builtin;
}

// As the caller describes them, or else the built-in operator, or else the implementation.
std::vector<TensorDesc> infer_without_prototype(const InfoByChip& infos, const Operator& op,
                                                const PythonEntry& entry, const OpCall& given) {
  OpCall call = with_listed_formats(infos, op, given);
  if (const auto builtin = as_builtin_call(op, call)) {
    for (size_t i = 0; i < builtin->outputs.size(); ++i) {
      if (i == op.outputs.size() && !op.outputs.back().variadic) break;
      call.declared_outputs.try_emplace(op.output_name(i), builtin->outputs[i]);
    }
  }
  return with_listed_dtypes(infos, op, given, python_infer(op, entry)(call));
}

}  // namespace

std::filesystem::path find_implementation(const std::filesystem::path& root, const OpInfo& info) {
  const std::filesystem::path fixed = root / (info.module + ".py");
  const std::filesystem::path dynamic = root / "dynamic" / fixed.filename();
  return !std::filesystem::exists(fixed) && std::filesystem::exists(dynamic) ? dynamic : fixed;
}

void attach_implementation(const InfoByChip& infos, const std::filesystem::path& root,
                           Operator& op) {
  const OpInfo& info = infos.begin()->second;
  const PythonEntry entry{
      .file = find_implementation(root, info), .function = info.function, .root = root};
  if (!std::filesystem::exists(entry.file)) {
    throw InputError(info.place,
                     fmt::format("the implementation of {}, {}, is missing", op.name,
                                 entry.file.lexically_relative(root.parent_path()).string()));
  }
  const auto kept = std::make_shared<const InfoByChip>(infos);
  const auto declared = std::make_shared<const Operator>(op);
  if (!op.infer) {
    op.infer = [kept, declared, entry](const OpCall& call) {
      return infer_without_prototype(*kept, *declared, entry, call);
    };
  }
  const auto name_formats = [&](auto& function) {
    if (!function) return;
    function = [kept, declared, own = function](const OpCall& call, const auto&... rest) {
      return own(with_listed_formats(*kept, *declared, call), rest...);
    };
  };
  op.algorithms = python_algorithms(op, entry);
  for (kernels::Algorithm& algorithm : op.algorithms) {
    name_formats(algorithm.objection);
    name_formats(algorithm.compile);
    name_formats(algorithm.is_preferred);
    name_formats(algorithm.expression);
  }
}

void borrow_builtin_reference(Operator& op) {
  const Operator* hidden = kernels::find_builtin_operator(op.name);
  if (hidden == nullptr || !hidden->reference || kernels::yields_its_name(*hidden)) return;
  op.reference = [own = std::make_shared<const Operator>(op)](
                     const OpCall& call,
                     const kernels::WideTensors& inputs) -> std::vector<kernels::WideTensor> {
    const std::optional<BuiltinCall> builtin = as_builtin_call(*own, call);
    if (!builtin) return {};
    const std::vector<TensorDesc> outputs = own->infer(call);
    if (outputs.size() > builtin->outputs.size()) return {};
    for (size_t i = 0; i < outputs.size(); ++i) {
      const TensorDesc& theirs = builtin->outputs[i];
      if (outputs[i].elements() != theirs.elements() ||
          is_float(outputs[i].dtype) != is_float(theirs.dtype)) {
        return {};
      }
    }
    kernels::WideTensors renamed;
    for (const auto& [name, values] : inputs) renamed[builtin->input_names.at(name)] = values;
    std::vector<kernels::WideTensor> results = builtin->op->reference(builtin->call, renamed);
    results.resize(outputs.size());
    return results;
  };
}

}  // namespace aicsim::host::packages
