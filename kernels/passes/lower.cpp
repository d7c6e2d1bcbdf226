#include <array>

#include "kernels/ir/text.h"
#include "kernels/passes/passes.h"

namespace aicsim::kernels::passes {
namespace {

struct Pass {
  std::string_view name;
  void (*run)(ir::Kernel&, const configs::CoreKind&);
};

constexpr std::array<Pass, 5> kPasses{{
    {"map-instructions", map_instructions},
    {"drop-repeated-masks", drop_repeated_masks},
    {"double-buffer", double_buffer},  // grows buffers, so before allocation
    {"allocate-memory", allocate_memory},
    {"synchronize-pipes", synchronize_pipes},  // last, as shared addresses add hazards
}};

bool is_mixed(const ir::Kernel& kernel, const configs::Chip& chip) {
  bool mixed = false;
  ir::walk(kernel.body, [&](const ir::Stmt& stmt) {
    const auto* section = stmt.as<ir::On>();
    mixed |= section != nullptr && &cores_for(section->core, chip) != &cores_for(kernel.core, chip);
  });
  return mixed;
}

void allocate_for(ir::Kernel kernel, const configs::CoreKind& core) {
  select_core(kernel, core);
  for (const Pass& pass : kPasses) {
    pass.run(kernel, core);
    if (pass.run == allocate_memory) return;
  }
}

// `label` is what the observer calls it.
isa::Program lower_for(ir::Kernel kernel, const configs::CoreKind& core, const std::string& label,
                       const IrObserver& observer) {
  select_core(kernel, core);
  if (observer) observer(label, "schedule", ir::print(kernel));
  for (const Pass& pass : kPasses) {
    pass.run(kernel, core);
    if (observer) observer(label, pass.name, ir::print(kernel));
  }
  return emit_program(kernel, core);
}

}  // namespace

isa::Program lower(ir::Kernel kernel, const configs::Chip& chip, const IrObserver& observer) {
  const configs::CoreKind& core = cores_for(kernel.core, chip);
  const std::string name = kernel.name;
  return lower_for(std::move(kernel), core, name, observer);
}

CompiledLaunch lower_launch(ir::Kernel kernel, uint32_t blocks, std::vector<std::string> arguments,
                            const configs::Chip& chip, const IrObserver& observer) {
  if (!is_mixed(kernel, chip)) {
    return {lower(std::move(kernel), chip, observer), blocks, std::move(arguments)};
  }
  return {lower_for(kernel, chip.cube_cores(), kernel.name + ".cube", observer), blocks,
          std::move(arguments),
          lower_for(kernel, chip.vector_cores(), kernel.name + ".vector", observer)};
}

void check_fits(ir::Kernel kernel, const configs::Chip& chip) {
  const configs::CoreKind& own = cores_for(kernel.core, chip);
  if (is_mixed(kernel, chip)) {
    allocate_for(kernel, kernel.core == ir::Core::Cube ? chip.vector_cores() : chip.cube_cores());
  }
  allocate_for(std::move(kernel), own);
}

}  // namespace aicsim::kernels::passes
