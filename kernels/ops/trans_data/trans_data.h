#pragma once

#include <vector>

#include "kernels/ops/movement.h"

namespace aicsim::kernels::ops {

// What a call of TransData asks for. `logical` is as `movement::stored_shape` takes it.
struct LayoutChange {
  Shape logical;
  movement::Layout source;
  movement::Layout destination;
  TensorDesc result;
};

// Throws KeyError.
LayoutChange layout_change(const OpCall& call);

std::vector<WideTensor> trans_data_reference(const OpCall& call, const WideTensors& inputs);

}  // namespace aicsim::kernels::ops
