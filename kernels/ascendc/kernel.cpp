#include "kernels/ascendc/kernel.h"

#include <utility>

#include "configs/chip.h"
#include "isa/assembly.h"
#include "kernels/ascendc/block.h"

namespace aicsim::ascendc {
namespace {

int silences = 0;

class AscendCKernel final : public isa::NativeKernel {
 public:
  AscendCKernel(KernelDefinition definition, const configs::Chip& chip)
      : definition_(std::move(definition)),
        core_kind_(definition_.type == KernelType::Vector ? "vector" : "cube"),
        is_mixed_(definition_.type >= KernelType::Mixed1To1 && !chip.is_coupled()) {
    statements_.scalar_pc(definition_.source);
  }

  const std::string& name() const override { return definition_.name; }
  const std::string& core_kind() const override { return core_kind_; }
  std::string_view partner_kind() const override { return is_mixed_ ? "vector" : ""; }
  bool has_single_partner() const override { return definition_.type == KernelType::Mixed1To1; }
  bool counts_on_padding() const override { return true; }
  bool lines_up_sets() const override { return true; }
  Language language() const override { return Language::AscendC; }

  std::unique_ptr<isa::InstructionSource> start_on(
      const isa::BlockContext& block, std::unique_ptr<isa::CoreView> core) const override {
    return std::make_unique<Block>(definition_, statements_, block, std::move(core));
  }

  std::span<const isa::Statement> statements() const override { return statements_.all(); }
  bool is_implied(uint32_t pc) const override { return statements_.is_implied(pc); }
  isa::SourceLine source_of(uint32_t pc) const override {
    return pc < statements().size() ? statements()[pc].source : isa::SourceLine{};
  }
  std::string text_of(uint32_t pc) const override {
    if (pc >= statements().size()) return "end";
    const isa::Statement& statement = statements()[pc];
    return statement.opcode->action == isa::Action::Compute ? "scalar code" : to_string(statement);
  }

 private:
  KernelDefinition definition_;
  std::string core_kind_;
  bool is_mixed_;
  mutable Statements statements_;
};

}  // namespace

std::shared_ptr<isa::NativeKernel> make_kernel(KernelDefinition definition,
                                               const configs::Chip& chip) {
  return std::make_shared<AscendCKernel>(std::move(definition), chip);
}

Silence::Silence() { ++silences; }
Silence::~Silence() { --silences; }
bool Silence::is_kept() { return silences > 0; }

}  // namespace aicsim::ascendc
