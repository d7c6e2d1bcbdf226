#include "kernels/schedule/cube/requirements.h"

#include <fmt/format.h>

#include "kernels/compiled.h"
#include "kernels/schedule/cube/opcodes.h"

namespace aicsim::kernels::schedule::cube {
namespace {

void require_instruction(const configs::Chip& chip, const std::string& opcode,
                         std::string_view purpose) {
  if (chip.cube_cores().runs(opcode)) return;
  throw KeyError("chip", fmt::format("{} lacks the instruction {}, which is needed to {}",
                                     chip.name, opcode, purpose));
}

void require_window(const dsl::Window& window, const std::string& opcode) {
  constexpr int64_t kMostPadding = 255;  // a byte of FMATRIX
  const auto require = [](const char* key, const char* what, int64_t value, int64_t most) {
    if (value <= most) return;
    throw KeyError(key,
                   fmt::format("a 3-D load takes {} of at most {}, not {}", what, most, value));
  };
  for (const dsl::WindowAxis& axis : {window.rows, window.columns}) {
    require("attrs.dilations", "a dilation", axis.dilation, operand_limit(opcode, "dilation_w"));
    require("attrs.pads", "a pad", std::max(axis.before, axis.after), kMostPadding);
  }
}

}  // namespace

CubeFeatures checked_features(const Workload& work, const configs::Chip& chip) {
  if (!chip.has_cube()) throw KeyError("chip", fmt::format("{} has no cube", chip.name));
  const CubeFeatures features(chip, work.dtype);
  const dsl::Product& product = work.product;
  require_instruction(chip, mad_opcode(work.dtype),
                      fmt::format("multiply {}", name_of(work.dtype)));
  const int64_t k0 = dsl::fractal_depth(work.dtype);
  if (product.a.group > k0 || product.b.group > k0) {
    require_instruction(chip, nd_to_nz_opcode(work.dtype), "read that layout");
  }
  if (product.window) {
    const std::string opcode = img2col_opcode(features.unfolds_whole_steps, work.dtype);
    require_instruction(chip, opcode, "convolve");
    require_window(*product.window, opcode);
  }
  return features;
}

}  // namespace aicsim::kernels::schedule::cube
