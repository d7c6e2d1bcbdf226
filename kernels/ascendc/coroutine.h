// Runs a user's native code on a stack of its own, and survives what that code does wrong.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace aicsim::ascendc {

// All that exist at one time must be on one thread. While any does, it handles the signals of a
// crash and SIGVTALRM, and passes on those that are not about a coroutine.
class Coroutine {
 public:
  struct Accident {
    bool is_endless = false;  // else it crashed
    std::string cause;
    std::optional<uintptr_t> address;  // that it touched
    std::vector<uintptr_t> frames;     // an address in each active call, innermost first
  };

  // The body is stopped if it runs for `patience_seconds` of processor time without suspending.
  Coroutine(std::function<void()> body, double patience_seconds);
  // An unfinished body is dropped without running its destructors, which would make more calls.
  ~Coroutine();
  Coroutine(const Coroutine&) = delete;
  Coroutine& operator=(const Coroutine&) = delete;

  void resume();
  bool is_finished() const;
  std::optional<Accident> accident() const;

  // For the body to call.
  void suspend();
  [[noreturn]] void abandon();

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace aicsim::ascendc
