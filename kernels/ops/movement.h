// What the operators that only move elements have in common.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kernels/ops/operator.h"
#include "kernels/schedule/movement/movement.h"

namespace aicsim::kernels::ops {

// Every type that a tensor can have.
std::vector<DType> movable_dtypes();

Algorithm movement_algorithm(const std::function<movement::Movement(const OpCall&)>& describe,
                             const dsl::Where& where = dsl::here());

// The axis of `input` that an attribute names, counted from 0. Throws KeyError.
size_t axis_named_by(const OpCall& call, const std::string& attribute, const std::string& input);

// For the references, which share nothing with the kernels.

using Position = std::vector<int64_t>;

// Calls `visit` with each position of `shape`, in row-major order.
void for_each_position(const Shape& shape, const std::function<void(const Position&)>& visit);
size_t flat_index(const Shape& shape, const Position& position);
void append_element(WideTensor& to, const WideTensor& from, size_t index);

}  // namespace aicsim::kernels::ops
