#include "host/system/signals.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>

namespace aicsim::host {
namespace {

// Made beforehand, as a signal handler may not allocate.
std::array<char, 160> interruption_message{};
size_t interruption_message_size = 0;

std::atomic<int> held_signal = 0;

void on_interruption(int signal) {
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, interruption_message.data(), interruption_message_size);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void explain_interruptions(std::string_view outcome) {
  interruption_message_size = fmt::format("\naicsim: interrupted; {}\n", outcome)
                                  .copy(interruption_message.data(), interruption_message.size());
  // A process started with Ctrl-C ignored, as in the background, keeps ignoring it.
  if (std::signal(SIGINT, on_interruption) == SIG_IGN) std::signal(SIGINT, SIG_IGN);
}

void survive_large_files() { std::signal(SIGXFSZ, SIG_IGN); }

Uninterrupted::Uninterrupted() {
  survive_large_files();
  struct sigaction hold {};
  hold.sa_handler = [](int signal) { held_signal = signal; };
  hold.sa_flags = SA_RESTART;
  for (size_t i = 0; i < kHeld.size(); ++i) {
    sigaction(kHeld[i], &hold, &before_[i]);
    // What it would say is about to be untrue.
    if (before_[i].sa_handler == on_interruption) before_[i].sa_handler = SIG_DFL;
  }
}

Uninterrupted::~Uninterrupted() {
  for (size_t i = 0; i < kHeld.size(); ++i) sigaction(kHeld[i], &before_[i], nullptr);
  if (const int signal = held_signal.exchange(0); signal != 0) std::raise(signal);
}

}  // namespace aicsim::host
