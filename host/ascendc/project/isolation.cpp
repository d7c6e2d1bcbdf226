#include "host/ascendc/project/isolation.h"

#include <execinfo.h>
#include <fmt/format.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <system_error>

#include "configs/yaml.h"
#include "isa/support/process.h"
#include "kernels/ascendc/crash_line.h"

namespace aicsim::host::ascend_c {
namespace {

// A reply starts with one of these, or with the signal that ended the work.
constexpr int64_t kReturned = -1;
constexpr int64_t kThrew = -2;

int reply_socket = -1;

void send_reply(const void* data, size_t bytes) {
  if (!send_all(reply_socket, {static_cast<const char*>(data), bytes})) _exit(1);
}

void report_signal(int signal) {
  std::array<void*, 24> frames{};
  const int64_t first = signal;
  const int count = backtrace(frames.data(), frames.size());
  send_reply(&first, sizeof first);
  send_reply(frames.data(), count * sizeof(void*));
  _exit(0);
}

double patience_seconds() {
  const char* text = std::getenv("AICSIM_TILING_SECONDS");
  const double seconds = text == nullptr ? 0 : configs::parse_real(text).value_or(0);
  return seconds > 0 && seconds < 1e6 ? seconds : 10;
}

[[noreturn]] void work_as_child(const std::function<std::vector<int64_t>()>& work) {
  static std::array<char, size_t{1} << 16> spare_stack;
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_flags = 0, .ss_size = spare_stack.size()};
  sigaltstack(&stack, nullptr);
  void* frame = nullptr;
  backtrace(&frame, 1);  // loads the unwinder, which a signal handler must not
  struct sigaction action {};
  action.sa_handler = report_signal;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPROF})
    sigaction(signal, &action, nullptr);
  const auto microseconds = static_cast<int64_t>(patience_seconds() * 1e6);
  const itimerval timer{{}, {microseconds / 1'000'000, microseconds % 1'000'000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  on_exit([](int, void*) { _exit(0); }, nullptr);  // the parent's handlers are not the child's

  std::vector<int64_t> reply;
  try {
    reply = work();
    reply.insert(reply.begin(), kReturned);
  } catch (const std::exception& error) {
    reply = {kThrew};
    reply.insert(reply.end(), error.what(), error.what() + std::strlen(error.what()));
  } catch (...) {
    reply = {kThrew, '?'};
  }
  std::fflush(nullptr);
  send_reply(reply.data(), reply.size() * sizeof(int64_t));
  _exit(0);
}

std::vector<int64_t> receive_reply(int from) {
  std::string bytes;
  while (receive_more(from, bytes)) continue;
  std::vector<int64_t> reply(bytes.size() / sizeof(int64_t));
  if (!reply.empty()) std::memcpy(reply.data(), bytes.data(), reply.size() * sizeof(int64_t));
  return reply;
}

// The handler and the kernel's return path come first. After the instruction itself come return
// addresses, which are just past their calls.
Place place_of_frames(std::span<const int64_t> frames) {
  constexpr size_t kInterrupted = 2;
  std::vector<uintptr_t> addresses;
  for (size_t i = kInterrupted; i < frames.size(); ++i)
    addresses.push_back(frames[i] - (i == kInterrupted ? 0 : 1));
  const isa::SourceLine line = ascendc::users_line(addresses).value_or(isa::SourceLine{});
  return {line.file, line.line};
}

}  // namespace

std::vector<int64_t> run_isolated(const std::string& what, const Place& place,
                                  const std::function<std::vector<int64_t>()>& work) {
  std::fflush(nullptr);
  std::vector<int64_t> reply;
  try {
    const ForkedProcess child([&](int socket) {
      reply_socket = socket;
      work_as_child(work);
    });
    reply = receive_reply(child.socket());
  } catch (const std::system_error& error) {
    throw InputError(place, fmt::format("cannot start a process for {}: {}", what, error.what()));
  }

  if (reply.empty()) throw InputError(place, what + " ended the program");
  const std::span rest = std::span(reply).subspan(1);
  if (reply[0] == kReturned) return {rest.begin(), rest.end()};
  if (reply[0] == kThrew)
    throw InputError(place,
                     fmt::format("{} threw: {}", what, std::string(rest.begin(), rest.end())));
  const Place running = place_of_frames(rest);
  throw InputError(
      running.file.empty() ? place : running,
      reply[0] == SIGPROF
          ? fmt::format("{} was still running after {} s; AICSIM_TILING_SECONDS allows more", what,
                        patience_seconds())
          : fmt::format(
                "{} crashed: {}", what,
                reply[0] == SIGFPE ? "a division by zero" : strsignal(static_cast<int>(reply[0]))));
}

}  // namespace aicsim::host::ascend_c
