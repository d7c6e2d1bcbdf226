// The passes, in the order that they must run.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "configs/chip.h"
#include "isa/program.h"
#include "isa/support/input_error.h"
#include "kernels/compiled.h"
#include "kernels/ir/kernel.h"

namespace aicsim::kernels::passes {

// The chip's cores of that sort. Throws InputError if it has none.
const configs::CoreKind& cores_for(ir::Core core, const configs::Chip& chip);

// Keeps of a mixed kernel what this kind of core runs. Outside the sections, all cores do the
// scalar work, and those that the kernel names do the rest.
void select_core(ir::Kernel& kernel, const configs::CoreKind& core);

// Turns each tile operation into the fewest, fastest instructions, with loops if it needs them.
void map_instructions(ir::Kernel& kernel, const configs::CoreKind& core);

// Removes the mask settings that change nothing.
void drop_repeated_masks(ir::Kernel& kernel, const configs::CoreKind& core);

// In a loop of several stages, gives each buffer that passes data between pipes one copy a stage.
void double_buffer(ir::Kernel& kernel, const configs::CoreKind& core);

// Gives buffers addresses. Those that are never live together may share one, and operands of one
// instruction are kept out of each other's banks. Throws BufferOverflow.
void allocate_memory(ir::Kernel& kernel, const configs::CoreKind& core);

// Adds the flags and barriers that order every pair of conflicting accesses within a core.
void synchronize_pipes(ir::Kernel& kernel, const configs::CoreKind& core);

// Turns loops into branches and expressions into registers.
isa::Program emit_program(const ir::Kernel& kernel, const configs::CoreKind& core);

// What the address and the room of a buffer in this space are multiples of.
int64_t granule_of(Space space);

class BufferOverflow : public InputError {
 public:
  BufferOverflow(Space space, int64_t needed, int64_t available);
  int64_t needed() const { return needed_; }
  int64_t available() const { return available_; }

 private:
  int64_t needed_;
  int64_t available_;
};

// All of the above, for the cores that the kernel names.
isa::Program lower(ir::Kernel kernel, const configs::Chip& chip, const IrObserver& observer = {});

// The same as a launch, which is a mixed one if the kernel has sections for another kind of core.
CompiledLaunch lower_launch(ir::Kernel kernel, uint32_t blocks, std::vector<std::string> arguments,
                            const configs::Chip& chip, const IrObserver& observer = {});

// Goes only as far as allocation. Throws BufferOverflow.
void check_fits(ir::Kernel kernel, const configs::Chip& chip);

}  // namespace aicsim::kernels::passes
