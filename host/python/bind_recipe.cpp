// What aicsim.tbe needs: it records calls as a recipe, and asks about the chip.
#include "configs/chip.h"
#include "host/python/bindings.h"
#include "host/python/python_operator.h"
#include "kernels/recipe/recipe.h"

namespace aicsim::host {
namespace {

py::dict describe_core_kind(const configs::CoreKind& kind) {
  py::list instructions;
  for (const isa::Opcode& opcode : isa::all_opcodes()) {
    if (kind.runs(opcode)) instructions.append(opcode.name);
  }
  py::dict buffers;
  for (size_t i = 0; i < kSpaceCount; ++i) {
    buffers[py::cast(name_of(static_cast<Space>(i)))] = kind.buffers[i].bytes;
  }
  py::dict facts;
  facts["count"] = kind.count;
  facts["buffers"] = buffers;
  facts["instructions"] = instructions;
  facts["selects_from_stream"] = kind.runs_with(*isa::find_opcode("vsel.f16"), "mode", 2);
  facts["signals"] = kind.cross_core.flag_ids > 0;
  return facts;
}

py::dict describe_chip_for_recipes(const std::string& name) {
  const configs::Chip chip = load_chip_for_python(name);
  py::dict facts;
  facts["name"] = to_python_text(chip.name);
  facts["l2_bytes"] = chip.l2.bytes;
  facts["is_coupled"] = chip.is_coupled();
  facts["vector"] = describe_core_kind(chip.vector_cores());
  facts["cube"] = describe_core_kind(chip.has_cube() ? chip.cube_cores() : chip.vector_cores());
  return facts;
}

py::tuple last_recipe_result(const std::string& text) {
  const kernels::TensorDesc result = kernels::recipe::last_result(text);
  return py::make_tuple(name_of(result.dtype), result.shape);
}

void check_recipe(const std::string& text, const std::string& chip) {
  const InLibrary inside;
  kernels::recipe::algorithm(text).compile({}, load_chip_for_python(chip), {}, {});
}

}  // namespace

void bind_recipe(py::module_& module) {
  module.def("chip_facts", describe_chip_for_recipes);
  module.def("recipe_result", last_recipe_result);
  module.def("check_recipe", check_recipe);
}

}  // namespace aicsim::host
