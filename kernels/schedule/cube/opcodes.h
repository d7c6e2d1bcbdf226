// The names of the instructions that depend on a type, and the ranges of their operands.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kernels/passes/mapping/strided_loop.h"

namespace aicsim::kernels::schedule::cube {

using passes::operand_limit;

inline std::string sized_opcode(std::string_view mnemonic, DType dtype) {
  return std::string(mnemonic) + ".b" + std::to_string(bits_of(dtype));
}

inline std::string nd_to_nz_opcode(DType dtype) {
  return "copy_gm_to_cbuf_multi_nd2nz_b" + std::to_string(bits_of(dtype)) +
         (bits_of(dtype) == 32 ? "s" : "");
}

inline std::string mad_opcode(DType dtype) { return "mad." + std::string(suffix_of(dtype)); }

inline std::string transposing_opcode(DType dtype) {
  if (bytes_of(dtype) == 2) return "load_cbuf_to_cb";
  return sized_opcode(bytes_of(dtype) == 1 ? "load_cbuf_to_cb_transpose" : "img2colv2_cbuf_to_cb",
                      dtype);
}

inline std::string img2col_opcode(bool is_second_form, DType dtype) {
  return sized_opcode(is_second_form ? "img2colv2_cbuf_to_ca" : "img2col_cbuf_to_ca", dtype);
}

}  // namespace aicsim::kernels::schedule::cube
