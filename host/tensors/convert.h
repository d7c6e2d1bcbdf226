// Between packed elements of any type and the wide numbers that fills and references work in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "host/tensors/tensor.h"
#include "kernels/ops/operator.h"

namespace aicsim::host {

// Loops take tensors this many elements at a time, so that the wide copy stays in the cache.
inline constexpr size_t kPieceElements = 2048;

// For a float type.
void widen(DType dtype, const std::byte* from, std::span<double> to);
// For any other. A uint64 keeps its bits.
void widen(DType dtype, const std::byte* from, std::span<int64_t> to);
kernels::WideTensor widen(const TensorView& tensor);

// For a float type, rounding to nearest even.
void narrow(DType dtype, std::span<const double> from, std::byte* to);
// For any other, keeping the low bits.
void narrow(DType dtype, std::span<const int64_t> from, std::byte* to);

}  // namespace aicsim::host
