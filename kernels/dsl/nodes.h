// What the DSL's calls are made from.
#pragma once

#include <string>
#include <vector>

#include "kernels/dsl/tensor.h"

namespace aicsim::kernels::dsl {

[[noreturn]] void refuse(const Where& where, const std::string& cause);
void require_same_type(const Tensor& a, const Tensor& b, const Where& where);
void require_float(const Tensor& x, const Where& where);

Tensor map_node(ir::Op op, std::vector<Tensor> inputs, DType dtype, const Where& where,
                std::string mode = {}, std::optional<uint64_t> literal = {});
// The same bits under another type's name.
Tensor reinterpret(const Tensor& x, DType dtype, const Where& where);

}  // namespace aicsim::kernels::dsl
