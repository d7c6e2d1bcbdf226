#include "host/runs/native_sources.h"

#include <set>

#include "isa/native_kernel.h"

namespace aicsim::host {

void add_native_sources(Run& run) {
  std::set<std::string> files;
  for (const auto& kernel : run.kernels) {
    const auto* native = dynamic_cast<const isa::NativeKernel*>(kernel.get());
    if (native == nullptr) continue;
    for (const isa::Statement& statement : native->statements())
      files.insert(statement.source.file);
  }
  run.job.files.insert(run.job.files.end(), files.begin(), files.end());
}

}  // namespace aicsim::host
