#include "kernels/ascendc/coroutine.h"

#include <execinfo.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/context/fiber.hpp>
#include <csetjmp>
#include <csignal>
#include <ctime>
#include <new>
#include <utility>

#ifdef AICSIM_SANITIZED
#include <sanitizer/asan_interface.h>
#endif

namespace aicsim::ascendc {
namespace {

// Far more than a core has, since code compiled without optimisation needs it.
constexpr size_t kStackBytes = size_t{1} << 20;
// A large array can step over a single page.
constexpr size_t kStackGuardBytes = size_t{16} << 20;
// With a guard above it too, for a write past the end of a local array.
constexpr size_t kStackMappingBytes = kStackGuardBytes + kStackBytes + (size_t{1} << 20);
constexpr size_t kSignalStackBytes = size_t{128} << 10;
constexpr int kTicksPerSecond = 10;
constexpr std::array kHandledSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGVTALRM};

// Stacks are kept for later blocks and launches. To map, touch and unmap one takes as long as a
// short block does.
class StackPool {
 public:
  // Never destroyed, as a program's launch may end while it exits.
  static StackPool& instance() {
    static auto* const pool = new StackPool;
    return *pool;
  }

  // Returns its lowest byte.
  std::byte* take() {
    if (spare_.empty()) {
      void* start = mmap(nullptr, kStackMappingBytes, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
      if (start == MAP_FAILED) throw std::bad_alloc();
      std::byte* stack = static_cast<std::byte*>(start) + kStackGuardBytes;
      if (mprotect(stack, kStackBytes, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
      forget_frames(stack);
      return stack;
    }
    std::byte* stack = spare_.back();
    spare_.pop_back();
    return stack;
  }

  void give_back(std::byte* stack) {
    forget_frames(stack);
    spare_.push_back(stack);
  }

 private:
  // AddressSanitizer remembers the frames that were dropped at an address, even once it is
  // unmapped.
  static void forget_frames([[maybe_unused]] std::byte* stack) {
#ifdef AICSIM_SANITIZED
    __asan_unpoison_memory_region(stack, kStackBytes);
#endif
  }

  std::vector<std::byte*> spare_;
};

// Lends Boost a stack that the pool owns.
struct LentStack {
  std::byte* bottom;

  boost::context::stack_context allocate() const {
    boost::context::stack_context context;
    context.size = kStackBytes;
    context.sp = bottom + kStackBytes;
    return context;
  }
  static void deallocate(boost::context::stack_context& /*context*/) {}
};

void on_signal(int signal, siginfo_t* info, void* context);

// The signal handlers and the timer, which last as long as any coroutine does.
class Supervisor {
 public:
  Supervisor() : thread_(gettid()), signal_stack_(kSignalStackBytes) {
    // Its first call loads a library, which a signal handler may not.
    void* frame = nullptr;
    backtrace(&frame, 1);

    const stack_t stack{.ss_sp = signal_stack_.data(), .ss_size = signal_stack_.size()};
    sigaltstack(&stack, &earlier_stack_);
    struct sigaction action {};
    action.sa_sigaction = on_signal;
    // With SA_NODEFER, a handler that jumps out leaves no signal blocked.
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
    for (size_t i = 0; i < kHandledSignals.size(); ++i) {
      sigaction(kHandledSignals[i], &action, &earlier_[i]);
    }

    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGVTALRM;
    event._sigev_un._tid = thread_;
    has_timer_ = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) == 0;
    const timespec tick{.tv_nsec = 1'000'000'000 / kTicksPerSecond};
    const itimerspec every{tick, tick};
    if (has_timer_) timer_settime(timer_, 0, &every, nullptr);
  }

  ~Supervisor() {
    if (has_timer_) timer_delete(timer_);
    for (const int signal : kHandledSignals) hand_back(signal);
    sigaltstack(&earlier_stack_, nullptr);
  }
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  bool is_its_thread() const { return gettid() == thread_; }
  void hand_back(int signal) const {
    const auto index = std::ranges::find(kHandledSignals, signal) - kHandledSignals.begin();
    sigaction(signal, &earlier_[static_cast<size_t>(index)], nullptr);
  }

  int coroutines = 0;

 private:
  pid_t thread_;
  std::vector<std::byte> signal_stack_;
  stack_t earlier_stack_{};
  std::array<struct sigaction, kHandledSignals.size()> earlier_{};
  timer_t timer_{};
  bool has_timer_ = false;
};

Supervisor* supervisor = nullptr;
std::atomic<Coroutine::State*> running_coroutine = nullptr;

uintptr_t interrupted_at([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return static_cast<uintptr_t>(context.uc_mcontext.gregs[REG_RIP]);
#elif defined(__aarch64__)
  return context.uc_mcontext.pc;
#else
  return 0;
#endif
}

}  // namespace

struct Coroutine::State {
  // AddressSanitizer must be told of every change of stack.
  struct StackSwitch {
    const void* bottom = nullptr;  // of the other stack
    size_t bytes = 0;
    void* fake_stack = nullptr;

#ifdef AICSIM_SANITIZED
    void leave() { __sanitizer_start_switch_fiber(&fake_stack, bottom, bytes); }
    void leave_for_good() const { __sanitizer_start_switch_fiber(nullptr, bottom, bytes); }
    void arrive() { __sanitizer_finish_switch_fiber(fake_stack, &bottom, &bytes); }
#else
    void leave() {}
    void leave_for_good() const {}
    void arrive() {}
#endif
  };

  std::function<void()> body;
  double patience_seconds = 0;
  std::byte* stack = nullptr;
  boost::context::fiber fiber;
  boost::context::fiber caller;
  StackSwitch to_fiber;
  StackSwitch to_caller;
  sigjmp_buf exit{};
  bool is_dropped = false;
  std::optional<std::string> exception;

  // The signal handler's.
  std::atomic<int> ticks = 0;
  std::atomic<int> signal = 0;
  uintptr_t fault_address = 0;
  uintptr_t fault_pc = 0;
  std::array<void*, 64> frames{};
  std::vector<std::byte> own_frames;

  // A write past a local array ruins the frames above the kernel's, and the way out of a crash is
  // through them. They do not change while it runs, so a copy can be put back.
  [[gnu::noinline]] void save_own_frames() {
#ifndef AICSIM_SANITIZED
    own_frames.assign(static_cast<std::byte*>(__builtin_frame_address(0)), stack + kStackBytes);
#endif
  }
  void restore_own_frames() const {
    std::ranges::copy(own_frames, stack + kStackBytes - own_frames.size());
  }

  void run() {
    if (sigsetjmp(exit, 0) != 0 || is_dropped) return;
    try {
      save_own_frames();
      running_coroutine.store(this, std::memory_order_relaxed);
      body();
    } catch (const std::exception& error) {
      exception = fmt::format("the kernel throws an exception: {}", error.what());
    } catch (...) {
      exception = "the kernel throws an exception";
    }
  }

  bool overruns_array() const {
    return fault_address - reinterpret_cast<uintptr_t>(stack + kStackBytes) <
           kStackMappingBytes - kStackGuardBytes - kStackBytes;
  }

  std::string cause_of_signal() const {
    const auto bottom = reinterpret_cast<uintptr_t>(stack);
    switch (signal) {
      case SIGVTALRM:
        return fmt::format(
            "the kernel has computed for {} seconds without a call, so this loop seems endless",
            patience_seconds);
      case SIGFPE:
        return "the kernel crashes on an integer division by zero, or one that overflows";
      case SIGABRT:
        return "the kernel aborts";
      case SIGILL:
        return "the kernel crashes on a trap; a function may lack its `return`";
      default:
        if (overruns_array()) return "the kernel writes past the end of a local array";
        return bottom - fault_address <= kStackGuardBytes
                   ? fmt::format("the kernel overflows its stack of {} KiB", kStackBytes >> 10)
                   : "the kernel crashes on a bad pointer";
    }
  }
};

namespace {

void on_signal(int signal, siginfo_t* info, void* context) {
  Coroutine::State* state = running_coroutine.load(std::memory_order_relaxed);
  if (state == nullptr || !supervisor->is_its_thread()) {
    if (signal == SIGVTALRM) return;
    // A faulting instruction runs again, and meets the earlier handler.
    supervisor->hand_back(signal);
    if (info->si_code <= 0) raise(signal);
    return;
  }
  if (signal == SIGVTALRM &&
      (state->signal != 0 || ++state->ticks <= state->patience_seconds * kTicksPerSecond)) {
    return;
  }
  // A second signal is from walking a ruined stack.
  if (state->signal == 0) {
    state->signal = signal;
    state->fault_address = reinterpret_cast<uintptr_t>(info->si_addr);
    state->fault_pc = interrupted_at(*static_cast<const ucontext_t*>(context));
    backtrace(state->frames.data(), static_cast<int>(state->frames.size()));
  }
  state->restore_own_frames();
  siglongjmp(state->exit, 1);
}

}  // namespace

Coroutine::Coroutine(std::function<void()> body, double patience_seconds)
    : state_(std::make_unique<State>()) {
  if (supervisor == nullptr) supervisor = new Supervisor;
  State& state = *state_;
  state.body = std::move(body);
  state.patience_seconds = patience_seconds;
  state.stack = StackPool::instance().take();
  ++supervisor->coroutines;
  state.to_fiber = {state.stack, kStackBytes};
  const auto start = [&state](boost::context::fiber&& caller) {
    state.to_caller.arrive();
    state.caller = std::move(caller);
    state.run();
    running_coroutine.store(nullptr, std::memory_order_relaxed);
    state.to_caller.leave_for_good();
    return std::move(state.caller);
  };
  state.fiber = {std::allocator_arg, LentStack{state.stack}, start};
}

Coroutine::~Coroutine() {
  state_->is_dropped = true;
  if (!is_finished()) resume();
  StackPool::instance().give_back(state_->stack);
  if (--supervisor->coroutines == 0) {
    delete supervisor;
    supervisor = nullptr;
  }
}

void Coroutine::resume() {
  State& state = *state_;
  state.ticks.store(0, std::memory_order_relaxed);
  state.to_fiber.leave();
  state.fiber = std::move(state.fiber).resume();
  state.to_fiber.arrive();
}

void Coroutine::suspend() {
  State& state = *state_;
  running_coroutine.store(nullptr, std::memory_order_relaxed);
  state.to_caller.leave();
  state.caller = std::move(state.caller).resume();
  state.to_caller.arrive();
  if (state.is_dropped) abandon();
  running_coroutine.store(&state, std::memory_order_relaxed);
}

void Coroutine::abandon() { siglongjmp(state_->exit, 1); }

bool Coroutine::is_finished() const { return !state_->fiber; }

std::optional<Coroutine::Accident> Coroutine::accident() const {
  const State& state = *state_;
  if (state.exception) return Accident{.cause = *state.exception};
  if (state.signal == 0) return std::nullopt;
  Accident accident{.is_endless = state.signal == SIGVTALRM,
                    .cause = state.cause_of_signal(),
                    .frames = {state.fault_pc}};
  const bool overflows =
      reinterpret_cast<uintptr_t>(state.stack) - state.fault_address <= kStackGuardBytes;
  if ((state.signal == SIGSEGV || state.signal == SIGBUS) && !overflows &&
      !state.overruns_array()) {
    accident.address = state.fault_address;
  }
  // The handler's own frames come first, and the rest are addresses to return to.
  bool is_past_handler = false;
  for (const void* address : state.frames) {
    if (address == nullptr) break;  // where the walk ended, or met a ruined frame
    const auto frame = reinterpret_cast<uintptr_t>(address);
    if (is_past_handler) accident.frames.push_back(frame - 1);
    is_past_handler = is_past_handler || frame == state.fault_pc;
  }
  return accident;
}

}  // namespace aicsim::ascendc
