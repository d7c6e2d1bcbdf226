#pragma once

#include <memory>

namespace sc_core {
class sc_simcontext;
}

namespace aicsim::sim {

// A SystemC kernel of one's own. The standard has one a process, which elaborates once; this steps
// outside it, and nothing else in the project does.
class PrivateKernel {
 public:
  PrivateKernel();
  ~PrivateKernel();

  // While one exists, SystemC's functions and new objects belong to this kernel.
  class Scope {
   public:
    explicit Scope(const PrivateKernel& kernel);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    sc_core::sc_simcontext* previous_;
    sc_core::sc_simcontext* previous_default_;
  };

 private:
  std::unique_ptr<sc_core::sc_simcontext> context_;
};

}  // namespace aicsim::sim
