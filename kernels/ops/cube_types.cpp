#include "kernels/ops/cube_types.h"

#include <fmt/format.h>

#include <utility>

#include "kernels/ops/prototype.h"

namespace aicsim::kernels::ops {

std::vector<DType> cube_dtypes() {
  return {DType::Float16, DType::BFloat16, DType::Float32, DType::Int8};
}

InputSpec cube_bias_input(std::string description) {
  return {"bias",
          {DType::Float16, DType::BFloat16, DType::Float32, DType::Int32},
          std::move(description),
          true};
}

DType check_cube_inputs(const OpCall& call, const std::string& a, const std::string& b,
                        int64_t columns) {
  const DType dtype = call.input(a).dtype;
  require_type_of(call, b, a);
  const DType result = dtype == DType::Int8 ? DType::Int32 : dtype;
  if (!call.inputs.contains("bias")) return result;
  const TensorDesc& bias = call.input("bias");
  const bool may_be_wider = is_float(dtype) && bytes_of(dtype) == 2;
  if (bias.dtype != result && (!may_be_wider || bias.dtype != DType::Float32)) {
    throw KeyError(
        "inputs.bias.dtype",
        fmt::format("bias is {}, but with {} of {} it must be {}{}", name_of(bias.dtype), a,
                    name_of(dtype), name_of(result), may_be_wider ? " or float32" : ""));
  }
  if (bias.elements() != columns || (!bias.shape.empty() && bias.shape.back() != columns)) {
    throw KeyError("inputs.bias.shape", fmt::format("bias has the shape {}, but it must be [{}]",
                                                    to_string(bias.shape), columns));
  }
  return result;
}

void require_cube_dtype(const OpCall& call, const std::string& input, const configs::Chip& chip) {
  const DType dtype = call.input(input).dtype;
  if (!chip.has_cube()) throw KeyError("chip", fmt::format("{} has no cube", chip.name));
  if (chip.cube_cores().cube.macs_per_cycle(dtype) > 0) return;
  std::vector<std::string_view> others;
  for (const DType other : cube_dtypes()) {
    if (chip.cube_cores().cube.macs_per_cycle(other) > 0) others.push_back(name_of(other));
  }
  throw KeyError(fmt::format("inputs.{}.dtype", input),
                 fmt::format("the cube of {} cannot multiply {}; it takes {}", chip.name,
                             name_of(dtype), fmt::join(others, ", ")));
}

}  // namespace aicsim::kernels::ops
