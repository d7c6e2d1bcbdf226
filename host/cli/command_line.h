#pragma once

namespace aicsim::host {

// The whole of `aicsim`. Returns its exit status.
int run_command_line(int argc, const char* const* argv);

}  // namespace aicsim::host
