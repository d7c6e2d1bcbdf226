#include "host/cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <string>
#include <utility>

namespace aicsim::host {
namespace {

constexpr std::string_view kClearLine = "\r\x1B[K";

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

}  // namespace aicsim::host
