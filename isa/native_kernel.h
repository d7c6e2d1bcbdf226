// What a kernel that is native code, and no Program, needs of a core and tells the tools.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>

#include "isa/instruction_source.h"

namespace aicsim::isa {

// A tensor in GM, as the host and the cores address it.
struct TensorPlace {
  std::byte* data = nullptr;  // null if there is none
  uint64_t address = 0;
  uint64_t bytes = 0;
};

// Native code holds real pointers, so it needs the bytes behind the simulated addresses.
class CoreView {
 public:
  virtual ~CoreView() = default;
  virtual bool has(Pipe pipe) const = 0;
  virtual std::span<std::byte> buffer(Space space) const = 0;
  // The tensor that it is in, or has most likely strayed from.
  virtual TensorPlace tensor_near(uint64_t address) const = 0;
  virtual TensorPlace tensor_near(const std::byte* pointer) const = 0;
  // Makes those bytes show every instruction that has completed.
  virtual void settle() = 0;
  // A finding that the kernel survives: an error, or else a warning.
  virtual void report(const std::string& kind, bool is_error, uint32_t pc,
                      const std::string& cause) = 0;
};

// A Fault that names its own kind of finding.
class NativeFault : public Fault {
 public:
  NativeFault(std::string finding_kind, const std::string& message)
      : Fault(Kind::Illegal, message), finding_kind_(std::move(finding_kind)) {}
  const std::string& finding_kind() const { return finding_kind_; }

 private:
  std::string finding_kind_;
};

// Its program counters number the pairs of a source line and an opcode, as they first occur. Later
// launches keep those numbers.
class NativeKernel : public Kernel {
 public:
  virtual std::unique_ptr<InstructionSource> start_on(const BlockContext& block,
                                                      std::unique_ptr<CoreView> core) const = 0;
  // By program counter, each with the operands that it first had. Valid until the next launch.
  virtual std::span<const Statement> statements() const = 0;

  std::unique_ptr<InstructionSource> start(const BlockContext&) const final {
    throw std::logic_error("a native kernel needs a view of its core");
  }
};

}  // namespace aicsim::isa
