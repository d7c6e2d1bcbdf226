// What MatMul and BatchMatMul share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/ops/operator.h"

namespace aicsim::kernels::ops::mat_mul {

struct Matrices {
  Shape batch;
  int64_t rows = 0;  // as stored, padding included
  int64_t columns = 0;
  int64_t c0 = 0;  // in FRACTAL_NZ
  bool is_transposed = false;
};

struct Geometry {
  Matrices x1;
  Matrices x2;
  Matrices y;
  int64_t k = 0;
};

// Throws KeyError.
Geometry geometry_of(const OpCall& call);

// All but the name, the description and the attributes.
Operator declare(const std::string& name, bool has_batch);

std::vector<WideTensor> reference(const OpCall& call, const WideTensors& inputs);
std::vector<Algorithm> algorithms(const std::string& kernel_name);

}  // namespace aicsim::kernels::ops::mat_mul
