// Prints the seconds that SystemC takes to wake a method which does nothing but ask to be woken.
#include <chrono>
#include <iostream>
#include <systemc>

namespace {

constexpr int kWakeups = 2'000'000;

class Sleeper : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Sleeper);
  explicit Sleeper(const sc_core::sc_module_name& name) : sc_module(name) {
    SC_METHOD(wake);
    sensitive << alarm_;
  }

 private:
  void wake() {
    if (++wakeups_ < kWakeups) alarm_.notify(nap_);
  }

  sc_core::sc_event alarm_;
  sc_core::sc_time nap_{1, sc_core::SC_NS};
  int wakeups_ = 0;
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
  Sleeper sleeper("sleeper");
  const auto start = std::chrono::steady_clock::now();
  sc_core::sc_start();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::cout << elapsed.count() / kWakeups << '\n';
  return 0;
}
