#include "host/packages/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "isa/support/names.h"
#include "kernels/ops/prototype.h"

namespace aicsim::host::packages {
namespace {

using kernels::Format;
using kernels::OpCall;
using kernels::Operator;
using kernels::TensorDesc;

// A tensor of a call, and its place among the inputs or the outputs.
struct PlacedTensor {
  std::string name;
  TensorDesc desc;
  bool is_output = false;
  size_t index = 0;

  const TensorInfo& info_in(const OpInfo& info) const {
    return is_output ? info.outputs[index] : info.inputs[index];
  }
};

struct Column {
  const OpInfo* info;
  size_t index;
};

// ND in a column stands for every format that is not blocked.
bool takes_format(const std::string& listed, Format given) {
  const std::optional<Format> format = kernels::parse_format(listed);
  return format == given ||
         (format == Format::ND && std::ranges::count(kernels::ops::unblocked_formats(), given) > 0);
}

std::vector<PlacedTensor> placed_inputs(const Operator& op, const OpCall& call) {
  std::vector<PlacedTensor> tensors;
  for (const auto& [name, desc] : call.inputs) {
    tensors.push_back(
        {name, desc, false, static_cast<size_t>(op.find_input(name) - op.inputs.data())});
  }
  std::ranges::stable_sort(tensors, {}, &PlacedTensor::index);
  return tensors;
}

// By type alone, since an inferred output need not name its format.
std::vector<PlacedTensor> placed_outputs(const Operator& op,
                                         const std::vector<TensorDesc>& outputs) {
  std::vector<PlacedTensor> tensors;
  for (size_t i = 0; i < outputs.size(); ++i) {
    tensors.push_back(
        {op.output_name(i), {outputs[i].dtype}, true, std::min(i, op.outputs.size() - 1)});
  }
  return tensors;
}

std::vector<Column> columns_for(const InfoByChip& infos, const configs::Chip* chip) {
  const OpInfo* nearest = nullptr;
  size_t least_distance = SIZE_MAX;
  const std::string name = chip ? to_lower(chip->name) : "";
  for (const auto& [soc, info] : infos) {
    if (chip == nullptr || !(name.starts_with(soc) || soc.starts_with(name))) continue;
    const size_t distance = std::max(name.size(), soc.size()) - std::min(name.size(), soc.size());
    if (distance >= least_distance) continue;
    least_distance = distance;
    nearest = &info;
  }
  std::vector<Column> columns;
  for (const auto& [soc, info] : infos) {
    if (nearest != nullptr && nearest != &info) continue;
    for (size_t i = 0; i < info.columns; ++i) columns.push_back({&info, i});
  }
  return columns;
}

bool matches(const Column& column, const std::vector<PlacedTensor>& tensors) {
  return std::ranges::all_of(tensors, [&](const PlacedTensor& tensor) {
    const TensorInfo& listed = tensor.info_in(*column.info);
    const TensorDesc& desc = tensor.desc;
    return (listed.dtypes.empty() || parse_dtype(listed.dtypes[column.index]) == desc.dtype) &&
           (listed.formats.empty() || !desc.format ||
            takes_format(listed.formats[column.index], *desc.format));
  });
}

std::vector<Column> matching_columns(const InfoByChip& infos,
                                     const std::vector<PlacedTensor>& tensors) {
  std::vector<Column> columns = columns_for(infos, nullptr);
  std::erase_if(columns, [&](const Column& column) { return !matches(column, tensors); });
  return columns;
}

std::string describe_column(const Column& column, const std::vector<PlacedTensor>& tensors) {
  std::vector<std::string> cells;
  for (const PlacedTensor& tensor : tensors) {
    const TensorInfo& listed = tensor.info_in(*column.info);
    cells.push_back((listed.dtypes.empty() ? "any" : listed.dtypes[column.index]) +
                    (listed.formats.empty() ? "" : " " + listed.formats[column.index]));
  }
  return fmt::format("({})", fmt::join(cells, ", "));
}

std::optional<std::string> why_unlisted(const std::vector<Column>& columns,
                                        const std::vector<PlacedTensor>& tensors) {
  std::vector<std::string> listed;
  for (const Column& column : columns) {
    if (matches(column, tensors)) return std::nullopt;
    const std::string text = describe_column(column, tensors);
    if (std::ranges::count(listed, text) == 0) listed.push_back(text);
  }
  std::vector<std::string> given;
  given.reserve(tensors.size());
  for (const auto& [name, desc, is_output, index] : tensors) {
    given.push_back(fmt::format("{} {}{}{}", name, name_of(desc.dtype), desc.format ? " " : "",
                                desc.format ? name_of(*desc.format) : ""));
  }
  return fmt::format("the information file of {} does not list ({}); it lists {}",
                     columns.front().info->type, fmt::join(given, ", "), fmt::join(listed, ", "));
}

// None if some file leaves them open.
std::vector<DType> listed_dtypes(const InfoByChip& infos, size_t input) {
  std::vector<DType> dtypes;
  for (const auto& [soc, info] : infos) {
    if (info.inputs[input].dtypes.empty()) return {};
    for (const std::string& name : info.inputs[input].dtypes) {
      const std::optional<DType> dtype = parse_dtype(name);
      if (dtype && std::ranges::count(dtypes, *dtype) == 0) dtypes.push_back(*dtype);
    }
  }
  return dtypes;
}

void check_same_tensors(const OpInfo& info, const Operator& op) {
  if (info.inputs.size() == op.inputs.size() && info.outputs.size() == op.outputs.size()) return;
  throw InputError(
      info.place,
      fmt::format("this gives {} {} inputs and {} outputs, but elsewhere it has {} and {}", op.name,
                  info.inputs.size(), info.outputs.size(), op.inputs.size(), op.outputs.size()));
}

// The declarations alone, which the operator's own functions can keep.
Operator signature_of(const Operator& op) {
  return {.name = op.name, .inputs = op.inputs, .outputs = op.outputs};
}

}  // namespace

void declare_from_info(const InfoByChip& infos, Operator& op) {
  const OpInfo& first = infos.begin()->second;
  if (op.inputs.empty() && op.outputs.empty()) {
    for (const TensorInfo& input : first.inputs) {
      op.inputs.push_back({.name = input.name,
                           .optional = input.presence == Presence::Optional,
                           .variadic = input.presence == Presence::Dynamic});
    }
    for (const TensorInfo& output : first.outputs) {
      op.outputs.push_back({.name = output.name, .variadic = output.presence == Presence::Dynamic});
    }
  }
  for (const auto& [soc, info] : infos) check_same_tensors(info, op);
  for (const kernels::AttrSpec& attr : first.attrs) {
    if (std::ranges::count(op.attrs, attr.name, &kernels::AttrSpec::name) == 0) {
      op.attrs.push_back(attr);
    }
  }
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    std::vector<DType>& dtypes = op.inputs[i].dtypes;
    if (std::vector<DType> listed = listed_dtypes(infos, i); !listed.empty()) dtypes = listed;
    if (!dtypes.empty()) continue;
    for (const std::string& name : tensor_dtype_names()) dtypes.push_back(*parse_dtype(name));
  }
  const auto lists_formats = [](const TensorInfo& input) { return !input.formats.empty(); };
  if (std::ranges::any_of(first.inputs, lists_formats)) op.formats.clear();
}

void restrict_to_columns(const InfoByChip& infos, Operator& op) {
  const auto kept = std::make_shared<const InfoByChip>(infos);
  const auto signature = std::make_shared<const Operator>(signature_of(op));
  op.infer = [kept, signature, infer = op.infer](const OpCall& call) {
    const std::vector<Column> columns = columns_for(*kept, nullptr);
    std::vector<PlacedTensor> tensors = placed_inputs(*signature, call);
    if (const auto cause = why_unlisted(columns, tensors))
      throw kernels::KeyError("inputs", *cause);
    std::vector<TensorDesc> outputs = infer(call);
    for (const PlacedTensor& output : placed_outputs(*signature, outputs))
      tensors.push_back(output);
    if (const auto cause = why_unlisted(columns, tensors))
      throw kernels::KeyError("outputs", *cause);
    return outputs;
  };
  for (kernels::Algorithm& algorithm : op.algorithms) {
    algorithm.objection = [kept, signature, own = algorithm.objection](
                              const OpCall& call,
                              const configs::Chip& chip) -> std::optional<std::string> {
      if (const auto cause =
              why_unlisted(columns_for(*kept, &chip), placed_inputs(*signature, call))) {
        return fmt::format("for {}, {}", chip.name, *cause);
      }
      return own ? own(call, chip) : std::nullopt;
    };
  }
}

OpCall with_listed_formats(const InfoByChip& infos, const Operator& op, OpCall call) {
  const std::vector<PlacedTensor> tensors = placed_inputs(op, call);
  std::vector<Column> columns = matching_columns(infos, tensors);
  if (columns.empty() || tensors.empty()) return call;
  const auto format_in = [](const Column& column, const PlacedTensor& tensor) {
    const std::vector<std::string>& listed = tensor.info_in(*column.info).formats;
    return listed.empty() ? std::nullopt : kernels::parse_format(listed[column.index]);
  };
  // What was asked for, and failing that ND, is the least surprise.
  std::stable_partition(columns.begin(), columns.end(), [&](const Column& column) {
    return format_in(column, tensors[0]) == tensors[0].desc.format.value_or(Format::ND);
  });
  for (const PlacedTensor& tensor : tensors) {
    if (!tensor.desc.format) call.inputs[tensor.name].format = format_in(columns[0], tensor);
  }
  return call;
}

std::vector<TensorDesc> with_listed_dtypes(const InfoByChip& infos, const Operator& op,
                                           const OpCall& call, std::vector<TensorDesc> outputs) {
  const std::vector<PlacedTensor> tensors = placed_outputs(op, outputs);
  const std::vector<Column> columns = matching_columns(infos, placed_inputs(op, call));
  if (columns.empty() || !why_unlisted(columns, tensors)) return outputs;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::vector<std::string>& listed = tensors[i].info_in(*columns[0].info).dtypes;
    if (listed.empty() || call.declared_outputs.contains(tensors[i].name)) continue;
    outputs[i].dtype = parse_dtype(listed[columns[0].index]).value_or(outputs[i].dtype);
  }
  return outputs;
}

}  // namespace aicsim::host::packages
