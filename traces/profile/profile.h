// The counters as the vendor's profiler writes them. docs/profile.md describes the files.
#pragma once

#include <string>
#include <vector>

#include "traces/run_view.h"
#include "traces/tally.h"

namespace aicsim::traces {

struct ProfileFile {
  std::string name;
  std::string text;
};

// In the vendor's spelling, with `;` between tensors.
struct TensorColumns {
  std::string shapes;
  std::string dtypes;
  std::string formats;
};
std::string tensor_cells(const TensorColumns& tensors);  // of a CSV row

struct OperatorColumns {
  std::string type;
  TensorColumns inputs;
  TensorColumns outputs;
};

// The eight tables of `msprof op`, for `count` launches from `first` on.
std::vector<ProfileFile> counter_tables(const RunView& run, const Tally& tally, size_t first,
                                        size_t count);

// A row for each launch.
ProfileFile op_summary_table(const RunView& run, const Tally& tally, const OperatorColumns& op);

// PREFIX_instr_exe.csv and PREFIX_code_exe.csv, for the cores that the tally covers.
std::vector<ProfileFile> execution_tables(const RunView& run, const Tally& tally,
                                          const std::string& prefix);

// "core3.veccore1"
std::string vendor_core_name(const RunView& run, int core);

}  // namespace aicsim::traces
