#include "host/tuning/workers.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <system_error>

namespace aicsim::host {
namespace {

// In a group of its own, a worker hears nothing of Ctrl-C, and what it starts is ended with it.
void leave_parents_affairs() {
  setpgid(0, 0);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_DFL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // A kernel may print.
  const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
}

std::string describe_exit(int status) {
  if (!WIFSIGNALED(status)) {
    return fmt::format("its worker exited with status {}", WEXITSTATUS(status));
  }
  return fmt::format("its worker was ended by signal {} ({})", WTERMSIG(status),
                     strsignal(WTERMSIG(status)));
}

}  // namespace

size_t usable_cpus() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return 1;
  return static_cast<size_t>(CPU_COUNT(&cpus));
}

size_t WorkerPool::running() const {
  return static_cast<size_t>(
      std::ranges::count_if(workers_, [](const Worker& one) { return one.trial.has_value(); }));
}

void WorkerPool::serve(int socket) const {
  leave_parents_affairs();
  std::vector<TrialRunner> runners(jobs_.begin(), jobs_.end());
  for (std::string received; receive_more(socket, received);) {
    if (!received.ends_with('\n')) continue;
    const Trial trial = parse_trial(std::exchange(received, {}));
    if (!send_all(socket, to_text(runners.at(trial.job).run(trial)) + '\n')) break;
  }
}

WorkerPool::Worker WorkerPool::spawn() const {
  try {
    return {.process = std::make_unique<ForkedProcess>([this](int socket) { serve(socket); })};
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot start a worker: {}; try a smaller -j", error.what()));
  }
}

int WorkerPool::dismiss(Worker& worker) { return std::exchange(worker.process, nullptr)->end(); }

void WorkerPool::start(const Trial& trial) {
  for (;;) {
    auto worker = std::ranges::find_if(workers_, [](const Worker& one) { return !one.trial; });
    const bool is_new = worker == workers_.end();
    if (is_new) worker = workers_.insert(workers_.end(), spawn());
    if (send_all(worker->process->socket(), to_text(trial) + '\n') || is_new) {
      worker->trial = trial;
      worker->watch = {};
      return;
    }
    dismiss(*worker);  // it died while it was idle
    workers_.erase(worker);
  }
}

std::optional<TrialResult> WorkerPool::collect(Worker& worker, bool is_readable) {
  const double seconds = worker.watch.seconds();
  const double timeout = worker.trial.value().timeout;
  if (is_readable && !receive_more(worker.process->socket(), worker.received)) {
    return TrialResult{.status = TrialStatus::Crashed,
                       .reason = describe_exit(dismiss(worker)),
                       .seconds = seconds};
  }
  if (worker.received.ends_with('\n')) {
    TrialResult result = parse_trial_result(std::exchange(worker.received, {}));
    if (result.status == TrialStatus::Crashed) dismiss(worker);
    return result;
  }
  if (is_readable || timeout <= 0 || seconds < timeout) return std::nullopt;
  dismiss(worker);
  return TrialResult{.status = TrialStatus::Hung,
                     .reason = "it was still running at the timeout; see --timeout",
                     .seconds = timeout};
}

FinishedTrials WorkerPool::wait(int milliseconds) {
  std::vector<pollfd> watched;
  watched.reserve(workers_.size());
  for (const Worker& worker : workers_) {
    watched.push_back(
        {.fd = worker.trial ? worker.process->socket() : -1, .events = POLLIN, .revents = 0});
  }
  FinishedTrials finished;
  if (poll(watched.data(), watched.size(), milliseconds) < 0) return finished;
  for (size_t i = 0; i < workers_.size(); ++i) {
    Worker& worker = workers_[i];
    if (!worker.trial) continue;
    std::optional<TrialResult> result = collect(worker, watched[i].revents != 0);
    if (result) finished.emplace_back(std::exchange(worker.trial, {}).value(), std::move(*result));
  }
  std::erase_if(workers_, [](const Worker& worker) { return !worker.process; });
  return finished;
}

}  // namespace aicsim::host
