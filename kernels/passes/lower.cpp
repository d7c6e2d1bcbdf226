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

}  // namespace

isa::Program lower(ir::Kernel kernel, const configs::Chip& chip, const IrObserver& observer) {
  if (observer) observer(kernel.name, "schedule", ir::print(kernel));
  for (const Pass& pass : kPasses) {
    pass.run(kernel, chip.vector_cores());
    if (observer) observer(kernel.name, pass.name, ir::print(kernel));
  }
  return emit_program(kernel, chip.vector_cores());
}

void check_fits(ir::Kernel kernel, const configs::Chip& chip) {
  for (const Pass& pass : kPasses) {
    pass.run(kernel, chip.vector_cores());
    if (pass.run == allocate_memory) return;
  }
}

}  // namespace aicsim::kernels::passes
