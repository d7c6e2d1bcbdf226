#include "cores/core_view.h"

#include "cores/effects.h"

namespace aicsim::cores {
namespace {

isa::TensorPlace place_of(const memory::Allocation* tensor) {
  if (tensor == nullptr) return {};
  return {tensor->storage.data(), tensor->address, tensor->bytes};
}

class ContextView final : public isa::CoreView {
 public:
  ContextView(Context& core, const Cycle& now) : core_(core), now_(now) {}

  bool has(Pipe pipe) const override { return core_.kind.has(pipe); }
  std::span<std::byte> buffer(Space space) const override {
    return core_.state.buffers[index_of(space)];
  }
  isa::TensorPlace tensor_near(uint64_t address) const override {
    return place_of(core_.tensors.find_near(address));
  }
  isa::TensorPlace tensor_near(const std::byte* pointer) const override {
    return place_of(core_.tensors.find_near(pointer));
  }
  void settle() override { core_.task->effects->settle(); }
  void report(const std::string& kind, bool is_error, uint32_t pc,
              const std::string& cause) override {
    const isa::Instruction place{.pc = pc};
    const auto severity = is_error ? traces::Severity::Error : traces::Severity::Warning;
    core_.task->findings.add(kind, severity, pc, [&] {
      return core_.finding(kind, severity, {&place, Pipe::S}, cause, now_);
    });
  }

 private:
  Context& core_;
  const Cycle& now_;
};

}  // namespace

std::unique_ptr<isa::CoreView> view_of(Context& core, const Cycle& now) {
  return std::make_unique<ContextView>(core, now);
}

}  // namespace aicsim::cores
