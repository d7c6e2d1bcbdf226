#include "host/cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <string>
#include <utility>

namespace aicsim::host {
namespace {

constexpr std::string_view kClearLine = "\r\x1B[K";

// Made beforehand, as a signal handler may not allocate.
std::array<char, 160> interruption_message{};
size_t interruption_message_size = 0;

void on_interruption(int signal) {
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, interruption_message.data(), interruption_message_size);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// A process started with Ctrl-C ignored, as in the background, keeps ignoring it.
void handle_interruption(void (*handler)(int)) {
  if (std::signal(SIGINT, handler) == SIG_IGN) std::signal(SIGINT, SIG_IGN);
}

}  // namespace

ProgressLine::ProgressLine() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() {
  if (is_showing_) fmt::print(stderr, "{}", kClearLine);
}

void ProgressLine::follow(RunOptions& options) {
  options.on_progress = [this](const RunProgress& progress) {
    show(progress);
    return true;
  };
}

void ProgressLine::show(const RunProgress& progress) {
  const double now = watch_.seconds();
  const bool is_new_stage = std::exchange(stage_, progress.stage) != progress.stage;
  if (now < (is_new_stage ? 1 : next_due_)) return;

  std::string line(progress.stage);
  if (const sim::Progress& done = progress.simulated; done.instructions > 0) {
    line += fmt::format(": {} cycles, {} instructions, {} moved", fmt::group_digits(done.cycles),
                        fmt::group_digits(done.instructions),
                        describe_bytes(static_cast<double>(done.gm_bytes)));
  }
  show(line);
}

void ProgressLine::show(const std::string& text) {
  const double now = watch_.seconds();
  next_due_ = now + (is_terminal_ ? 0.2 : 5);
  fmt::print(stderr, "{}aicsim: {:.0f} s, {}{}", is_terminal_ ? kClearLine : "", now, text,
             is_terminal_ ? "" : "\n");
  is_showing_ = is_terminal_;
}

void explain_interruptions(std::string_view outcome) {
  interruption_message_size = fmt::format("\naicsim: interrupted; {}\n", outcome)
                                  .copy(interruption_message.data(), interruption_message.size());
  handle_interruption(on_interruption);
}

Uninterrupted::Uninterrupted() {
  sigset_t held{};
  sigemptyset(&held);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&held, signal);
  sigprocmask(SIG_BLOCK, &held, &before_);
  handle_interruption(SIG_DFL);
  std::signal(SIGXFSZ, SIG_IGN);  // a file too large is then a failed write, like a full disk
}

Uninterrupted::~Uninterrupted() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

}  // namespace aicsim::host
