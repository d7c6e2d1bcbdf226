#include "sim/private_kernel.h"

#include <systemc>
#include <utility>

// SystemC's library refers to this from a main() of its own, which a program with a main() never
// runs. It is weak so that a SystemC platform can bring the real one.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) { return 1; }

namespace aicsim::sim {

PrivateKernel::PrivateKernel() : context_(std::make_unique<sc_core::sc_simcontext>()) {}

PrivateKernel::~PrivateKernel() {
  const Scope scope(*this);
  context_.reset();
}

PrivateKernel::Scope::Scope(const PrivateKernel& kernel)
    : previous_(std::exchange(sc_core::sc_curr_simcontext, kernel.context_.get())),
      previous_default_(std::exchange(sc_core::sc_default_global_context, kernel.context_.get())) {}

PrivateKernel::Scope::~Scope() {
  sc_core::sc_curr_simcontext = previous_;
  sc_core::sc_default_global_context = previous_default_;
}

}  // namespace aicsim::sim
