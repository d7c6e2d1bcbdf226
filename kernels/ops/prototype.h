// Pieces of prototypes that operators share. Whatever finds fault here throws KeyError.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops {

std::vector<DType> float_dtypes();
// The floats, then the integers that the DSL has arithmetic for.
std::vector<DType> arithmetic_dtypes();
// Those but the unsigned.
std::vector<DType> signed_dtypes();
// The arithmetic ones, and bool.
std::vector<DType> storable_dtypes();

void require_type_of(const OpCall& call, const std::string& input, const std::string& model);
void require_shape_of(const OpCall& call, const std::string& input, const std::string& model);
void require_finite(const OpCall& call, const std::string& attr);
// Finite too.
void require_not_negative(const OpCall& call, const std::string& attr);
// The same, of the attribute `epsilon`.
void require_epsilon(const OpCall& call);

// The shape that those of these inputs which the call has broadcast to.
Shape broadcast_inputs(const OpCall& call, const std::vector<std::string>& inputs);

// An axis of x, counted from 0, that `attr` names. Negative ones count from the end.
int64_t axis_of_x(const OpCall& call, const std::string& attr, int64_t axis);
// The attribute `axes` likewise, or every axis of x if it is empty.
std::vector<int64_t> axes_of_x(const OpCall& call);
Shape reduced_shape(Shape shape, const std::vector<int64_t>& axes, bool keep_dims);

// For an operator that takes axes by number, which would mean something else in a blocked format.
std::vector<Format> unblocked_formats();

}  // namespace aicsim::kernels::ops
