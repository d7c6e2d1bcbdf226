// Runs trials in forked processes, so that one that crashes or hangs costs only itself.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "host/runs/stopwatch.h"
#include "host/tuning/trial.h"
#include "isa/support/process.h"

namespace aicsim::host {

using FinishedTrials = std::vector<std::pair<Trial, TrialResult>>;

// The CPUs that this process may run on.
size_t usable_cpus();

// Workers start when they are needed, and end with the pool or with the thread that started them.
class WorkerPool {
 public:
  explicit WorkerPool(const std::vector<Job>& jobs) : jobs_(jobs) {}

  size_t running() const;
  // Throws InputError if the system refuses another process.
  void start(const Trial& trial);
  // Returns as soon as any has finished, or a signal comes, or after that long.
  FinishedTrials wait(int milliseconds);

 private:
  struct Worker {
    std::unique_ptr<ForkedProcess> process;  // null once it is dismissed
    std::optional<Trial> trial;
    Stopwatch watch;
    std::string received;
  };

  Worker spawn() const;
  void serve(int socket) const;
  static std::optional<TrialResult> collect(Worker& worker, bool is_readable);
  // Returns its status, as from waitpid().
  static int dismiss(Worker& worker);

  const std::vector<Job>& jobs_;
  std::vector<Worker> workers_;
};

}  // namespace aicsim::host
