#include "kernels/launches.h"

#include <algorithm>
#include <iterator>

namespace aicsim::kernels {

void append_launches(Compiled& compiled, Compiled next) {
  std::move(next.launches.begin(), next.launches.end(), std::back_inserter(compiled.launches));
  for (const Workspace& workspace : next.workspaces) {
    const auto known = std::find_if(compiled.workspaces.begin(), compiled.workspaces.end(),
                                    [&](const Workspace& w) { return w.name == workspace.name; });
    if (known == compiled.workspaces.end()) {
      compiled.workspaces.push_back(workspace);
    } else {
      known->bytes = std::max(known->bytes, workspace.bytes);
    }
  }
}

}  // namespace aicsim::kernels
