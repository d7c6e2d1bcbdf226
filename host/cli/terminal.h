// What a command shows while it works.
#pragma once

#include <string>
#include <string_view>

#include "host/runs/run.h"
#include "host/runs/stopwatch.h"
#include "host/system/signals.h"

namespace aicsim::host {

// Silent for a short run. On a terminal it rewrites one line, and in a log it adds one now and
// then.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  // Shows the progress of a run with these options, which it must outlast.
  void follow(RunOptions& options);
  bool is_due() const { return watch_.seconds() >= next_due_; }
  void show(const std::string& text);

 private:
  void show(const RunProgress& progress);

  Stopwatch watch_;
  bool is_terminal_;
  bool is_showing_ = false;
  double next_due_ = 1;
  std::string_view stage_;
};

}  // namespace aicsim::host
