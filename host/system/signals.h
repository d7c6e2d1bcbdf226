// Ctrl-C, and the other signals that end a process.
#pragma once

#include <array>
#include <csignal>
#include <string_view>

namespace aicsim::host {

// From now on Ctrl-C says what comes of it, and ends the process as it usually would.
void explain_interruptions(std::string_view outcome = "nothing was written");

// From now on a file past the size limit is a failed write, like a full disk.
void survive_large_files();

// Holds back the signals that end a process, in every thread, so that results are written whole.
class Uninterrupted {
 public:
  Uninterrupted();
  ~Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;

 private:
  static constexpr std::array kHeld{SIGINT, SIGTERM, SIGHUP};

  std::array<struct sigaction, kHeld.size()> before_{};
};

}  // namespace aicsim::host
