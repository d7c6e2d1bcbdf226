// Progress and Ctrl-C.
#pragma once

#include <csignal>
#include <string>
#include <string_view>

#include "host/runs/run.h"
#include "host/runs/stopwatch.h"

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

// From now on Ctrl-C says what comes of it, and ends the process as it usually would.
void explain_interruptions(std::string_view outcome = "nothing was written");

// Holds back the signals that end a process, so that results are written whole.
class Uninterrupted {
 public:
  Uninterrupted();
  ~Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;

 private:
  sigset_t before_{};
};

}  // namespace aicsim::host
