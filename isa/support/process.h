// Other processes. None outlives the one that started it, however that ends. Boost.Process cannot
// promise this, nor fork without exec.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace aicsim {

// On PATH, unless the name has a slash. Empty if there is none.
std::string find_program(const std::string& name);

enum class ErrorStream : uint8_t { Keep, Drop };

struct ProgramResult {
  bool succeeded = false;
  std::string output;
};

// Runs a program to its end, with nothing to read. Throws InputError if it cannot start.
ProgramResult run_program(const std::vector<std::string>& words,
                          ErrorStream errors = ErrorStream::Keep);

// For a socket or pipe. They return false once the other end has gone, and a signal handler may
// send.
bool send_all(int socket, std::string_view bytes);
bool receive_more(int descriptor, std::string& received);

// A copy of this process, which does `work` with its end of a socket and exits. It is killed when
// this object goes, or the thread that made it.
class ForkedProcess {
 public:
  // Throws std::system_error if the system refuses another process.
  explicit ForkedProcess(const std::function<void(int socket)>& work);
  ~ForkedProcess() { end(); }
  ForkedProcess(const ForkedProcess&) = delete;
  ForkedProcess& operator=(const ForkedProcess&) = delete;

  int socket() const { return socket_; }
  // Kills it, and any process group that it leads. Returns its status, as from waitpid().
  int end();

 private:
  pid_t id_ = -1;
  int socket_ = -1;
};

}  // namespace aicsim
