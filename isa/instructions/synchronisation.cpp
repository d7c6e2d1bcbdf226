// Flags and barriers. They move no data, so the core gives them their meaning.
#include "isa/table/row.h"

namespace aicsim::isa {

Section synchronisation_section() {
  using namespace operand;
  const std::vector<RowOperand> flag_operands{pipe("from", Pipe::S, Pipe::FIX),
                                              pipe("to", Pipe::S, Pipe::FIX), up_to("id", 7)};
  RowOperand message = up_to("message", 0xFFFF);
  message.spec.is_bits = true;
  return {
      "Synchronisation",
      "Nothing else orders one pipe against another, or the memory accesses of one instruction "
      "against the next in its pipe. Each (from, to, id) is a one-bit flag of its own.",
      {
          {.mnemonic = "set_flag",
           .action = Action::SetFlag,
           .pipe = Pipe::S,
           .operands = flag_operands,
           .summary = "Raise the flag when the work so far given to pipe `from` is complete"},
          {.mnemonic = "wait_flag",
           .action = Action::WaitFlag,
           .pipe = Pipe::S,
           .operands = flag_operands,
           .summary = "Hold pipe `to` until the flag is up, then lower it"},
          {.mnemonic = "pipe_barrier",
           .action = Action::Barrier,
           .pipe = Pipe::S,
           .operands = {pipe("pipe", Pipe::V, Pipe::All)},
           .summary = "Hold the pipe, or all pipes, until the work so far is complete"},
          {.mnemonic = "ffts_cross_core_sync",
           .action = Action::SignalCores,
           .pipe = Pipe::S,
           .operands = {pipe("pipe", Pipe::V, Pipe::FIX), message},
           .summary = "Report to other cores when the pipe's work so far is complete. The message "
                      "is 1 + (mode << 4) + (id << 8). Mode 0 joins all launched cores of this "
                      "kind, 1 the vector cores of a group, and 2 a group's cube and vector cores"},
          {.mnemonic = "wait_flag_dev",
           .action = Action::WaitCores,
           .pipe = Pipe::S,
           .operands = {up_to("id", 15)},
           .summary =
               "Issue nothing until cross-core counter `id` is above 0, then take 1 from it"},
      }};
}

}  // namespace aicsim::isa
