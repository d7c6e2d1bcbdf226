#include "host/tuning/workers.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

namespace aicsim::host {
namespace {

// These return false once the other end has gone.

bool send_line(int socket, std::string line) {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    rest.remove_prefix(static_cast<size_t>(std::max<ssize_t>(sent, 0)));
  }
  return true;
}

bool receive_more(int socket, std::string& received) {
  std::array<char, 4096> piece{};
  const ssize_t count = read(socket, piece.data(), piece.size());
  if (count > 0) received.append(piece.data(), static_cast<size_t>(count));
  return count > 0 || (count < 0 && errno == EINTR);
}

// In a group of its own, a worker hears nothing of Ctrl-C, and its compiler can be ended with it.
void leave_parents_affairs(pid_t parent) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(0);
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

[[noreturn]] void fail_to_start(int error) {
  throw InputError(fmt::format("cannot start a worker: {}; try a smaller -j", strerror(error)));
}

}  // namespace

size_t usable_cpus() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return 1;
  return static_cast<size_t>(CPU_COUNT(&cpus));
}

WorkerPool::~WorkerPool() {
  for (Worker& worker : workers_) dismiss(worker);
}

size_t WorkerPool::running() const {
  return static_cast<size_t>(
      std::ranges::count_if(workers_, [](const Worker& one) { return one.trial.has_value(); }));
}

void WorkerPool::serve(int socket) const {
  try {
    std::vector<TrialRunner> runners(jobs_.begin(), jobs_.end());
    for (std::string received; receive_more(socket, received);) {
      if (!received.ends_with('\n')) continue;
      const Trial trial = parse_trial(std::exchange(received, {}));
      if (!send_line(socket, to_text(runners.at(trial.job).run(trial)))) break;
    }
  } catch (...) {
    _exit(1);  // nothing may unwind into the parent's frames
  }
  _exit(0);
}

WorkerPool::Worker WorkerPool::spawn() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_start(errno);
  const pid_t parent = getpid();
  const pid_t child = fork();
  const int error = errno;
  if (child == 0) {
    close(ends[0]);
    for (const Worker& other : workers_) close(other.socket);
    leave_parents_affairs(parent);
    serve(ends[1]);
  }
  close(ends[1]);
  if (child < 0) {
    close(ends[0]);
    fail_to_start(error);
  }
  setpgid(child, child);
  return {.process = child, .socket = ends[0]};
}

int WorkerPool::dismiss(Worker& worker) {
  kill(-worker.process, SIGKILL);
  kill(worker.process, SIGKILL);
  int status = 0;
  while (waitpid(worker.process, &status, 0) < 0 && errno == EINTR) {
  }
  close(worker.socket);
  worker.process = -1;
  return status;
}

void WorkerPool::start(const Trial& trial) {
  for (;;) {
    auto worker = std::ranges::find_if(workers_, [](const Worker& one) { return !one.trial; });
    const bool is_new = worker == workers_.end();
    if (is_new) worker = workers_.insert(workers_.end(), spawn());
    if (send_line(worker->socket, to_text(trial)) || is_new) {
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
  if (is_readable && !receive_more(worker.socket, worker.received)) {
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
    watched.push_back({.fd = worker.trial ? worker.socket : -1, .events = POLLIN, .revents = 0});
  }
  FinishedTrials finished;
  if (poll(watched.data(), watched.size(), milliseconds) < 0) return finished;
  for (size_t i = 0; i < workers_.size(); ++i) {
    Worker& worker = workers_[i];
    if (!worker.trial) continue;
    std::optional<TrialResult> result = collect(worker, watched[i].revents != 0);
    if (result) finished.emplace_back(std::exchange(worker.trial, {}).value(), std::move(*result));
  }
  std::erase_if(workers_, [](const Worker& worker) { return worker.process < 0; });
  return finished;
}

}  // namespace aicsim::host
