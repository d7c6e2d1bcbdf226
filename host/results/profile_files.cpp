#include "host/results/profile_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

namespace aicsim::host {
namespace {

std::string vendor_dtype(DType dtype) {
  if (dtype == DType::Float32) return "FLOAT";
  if (dtype == DType::Float64) return "DOUBLE";
  if (dtype == DType::BFloat16) return "DT_BF16";
  std::string name(name_of(dtype));
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
  return name;
}

template <typename Tensors>
traces::TensorColumns columns_of(const Tensors& tensors) {
  std::vector<TensorDesc> descs;
  descs.reserve(tensors.size());
  for (const auto& tensor : tensors) descs.push_back(tensor.desc);
  return tensor_columns(descs);
}

traces::Tally tally_of_core(const traces::Recorder& recorder, int core) {
  traces::Tally tally;
  for (size_t i = 0; i < recorder.launches().size(); ++i) {
    recorder.replay(core, i, [&](const traces::Record& record) {
      tally.add(record, i, recorder.launches()[i]);
    });
  }
  return tally;
}

}  // namespace

traces::TensorColumns tensor_columns(const std::vector<TensorDesc>& descs) {
  traces::TensorColumns columns;
  std::string_view separator;
  for (const TensorDesc& desc : descs) {
    columns.shapes += fmt::format("{}{}", separator, fmt::join(desc.shape, ","));
    columns.dtypes.append(separator) += vendor_dtype(desc.dtype);
    columns.formats.append(separator) +=
        kernels::name_of(desc.format.value_or(kernels::Format::ND));
    separator = ";";
  }
  return columns;
}

std::vector<traces::ProfileFile> make_profile_files(const Run& run, const Analysis& analysis,
                                                    const std::vector<int>& cores) {
  const traces::RunView& view = analysis.view;
  const traces::Tally& tally = analysis.tally;
  std::vector<traces::ProfileFile> files;
  const auto add = [&](const std::string& folder, std::vector<traces::ProfileFile> tables) {
    for (traces::ProfileFile& table : tables)
      files.push_back({folder + table.name, std::move(table.text)});
  };
  const Job& job = run.job;
  add("", traces::counter_tables(view, tally, 0, view.launches.size()));
  add("", traces::execution_tables(view, tally, "all_cores"));
  files.push_back(traces::op_summary_table(
      view, tally,
      {job.op ? job.op->name : job.name, columns_of(job.inputs), columns_of(job.outputs)}));

  std::map<std::string, int> launches_by_name;
  for (size_t i = 0; i < view.launches.size() && view.launches.size() > 1; ++i) {
    // With no dot, a kernel's name can neither climb out of the folder nor be a table's.
    std::string name = safe_file_name(view.launches[i].name).substr(0, 200);
    std::ranges::replace(name, '.', '_');
    if (name.empty()) name = "_";
    add(fmt::format("{}/{}/", name, launches_by_name[name]++),
        traces::counter_tables(view, tally, i, 1));
  }
  for (const int core : cores) {
    if (view.recorder->records_seen(core) == 0 || !view.recorder->is_whole(core)) continue;
    const std::string name = traces::vendor_core_name(view, core);
    add(fmt::format("simulator/{}/", name),
        traces::execution_tables(view, tally_of_core(*view.recorder, core), name));
  }
  return files;
}

}  // namespace aicsim::host
