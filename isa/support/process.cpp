#include "isa/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <system_error>
#include <utility>

#include "isa/support/input_error.h"

namespace aicsim {
namespace {

constexpr int kNoStream = -1;

[[noreturn]] void fail_to_run(const std::string& program, int error) {
  throw InputError("cannot run " + program + ": " + std::strerror(error));
}

int wait_for_process(pid_t process) {
  int status = -1;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

class ProcessPipe {
 public:
  explicit ProcessPipe(const std::string& program) {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) fail_to_run(program, errno);
  }
  ~ProcessPipe() {
    close(reader());
    close_writer();
  }
  ProcessPipe(const ProcessPipe&) = delete;
  ProcessPipe& operator=(const ProcessPipe&) = delete;

  int reader() const { return ends_[0]; }
  int writer() const { return ends_[1]; }
  void close_writer() {
    if (writer() >= 0) close(std::exchange(ends_[1], -1));
  }

 private:
  std::array<int, 2> ends_{};
};

// `streams` become its standard input, output and error. A `group` of 0 is a new one.
pid_t spawn_in_group(const std::vector<std::string>& words, std::array<int, 3> streams,
                     pid_t group) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDERR_FILENO, STDOUT_FILENO, STDIN_FILENO}) {
    if (streams[stream] == kNoStream) {
      posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    } else {
      posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
    }
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setpgroup(&attributes, group);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGTERM);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail_to_run(words[0], error);
  return child;
}

// A process group that is ended if this process dies: its leader then reads the end of a pipe.
// PR_SET_PDEATHSIG would reach a compiler's driver, but not the passes that the driver has started.
class TetheredGroup {
 public:
  explicit TetheredGroup(const std::string& program)
      : tether_(program),
        leader_(spawn_in_group({"/bin/sh", "-c", "read line; kill -TERM 0"},
                               {tether_.reader(), kNoStream, kNoStream}, 0)) {}
  ~TetheredGroup() {
    kill(leader_, SIGKILL);
    wait_for_process(leader_);
  }
  TetheredGroup(const TetheredGroup&) = delete;
  TetheredGroup& operator=(const TetheredGroup&) = delete;

  pid_t id() const { return leader_; }

 private:
  ProcessPipe tether_;
  pid_t leader_;
};

}  // namespace

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return access(name.c_str(), X_OK) == 0 ? name : "";
  const char* path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "/usr/bin" : path);
  for (std::string program; std::getline(folders, program, ':');) {
    program.append(program.empty() ? "" : "/").append(name);
    if (access(program.c_str(), X_OK) == 0) return program;
  }
  return {};
}

ProgramResult run_program(const std::vector<std::string>& words, ErrorStream errors) {
  const TetheredGroup group(words[0]);
  ProcessPipe output(words[0]);
  const pid_t child = spawn_in_group(
      words,
      {kNoStream, output.writer(), errors == ErrorStream::Keep ? output.writer() : kNoStream},
      group.id());
  output.close_writer();
  ProgramResult result;
  while (receive_more(output.reader(), result.output)) continue;
  result.succeeded = wait_for_process(child) == 0;
  return result;
}

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(sent, 0)));
  }
  return true;
}

bool receive_more(int descriptor, std::string& received) {
  std::array<char, 4096> piece{};
  const ssize_t count = read(descriptor, piece.data(), piece.size());
  if (count > 0) received.append(piece.data(), static_cast<size_t>(count));
  return count > 0 || (count < 0 && errno == EINTR);
}

ForkedProcess::ForkedProcess(const std::function<void(int socket)>& work) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category());
  const pid_t parent = getpid();
  id_ = fork();
  const int error = errno;
  if (id_ == 0) {
    close(ends[0]);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      if (getppid() == parent) work(ends[1]);
    } catch (...) {
      _exit(1);  // nothing may unwind into the parent's frames
    }
    _exit(0);
  }
  close(ends[1]);
  socket_ = ends[0];
  if (id_ > 0) return;
  close(socket_);
  throw std::system_error(error, std::generic_category());
}

int ForkedProcess::end() {
  if (id_ < 0) return 0;
  kill(id_, SIGKILL);
  kill(-id_, SIGKILL);
  close(std::exchange(socket_, -1));
  return wait_for_process(std::exchange(id_, -1));
}

}  // namespace aicsim
