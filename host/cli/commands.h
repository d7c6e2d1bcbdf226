// Each of these declares a command's options and its action. command_line.cpp lists them.
#pragma once

#include "host/cli/options.h"

namespace aicsim::host {

void declare_demo(Command& command);
void declare_examples(Command& command);
void declare_run(Command& command);
void declare_compile(Command& command);
void declare_tune(Command& command);
void declare_diff(Command& command);
void declare_calibrate(Command& command);
void declare_ops(Command& command);
void declare_chips(Command& command);
void declare_new(Command& command);
void declare_test(Command& command);
void declare_package(Command& command);
void declare_install(Command& command);
void declare_uninstall(Command& command);
void declare_schema(Command& command);
void declare_completion(Command& command);

// Prints what may come at the last of `words`, which follow "aicsim", for the shells' scripts.
void print_completions(std::span<const CommandEntry> commands, std::span<const char* const> words);

}  // namespace aicsim::host
