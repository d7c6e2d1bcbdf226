#include "kernels/ops/mat_mul/mat_mul.h"

namespace aicsim::kernels::ops {

Operator make_batch_mat_mul() {
  Operator op = mat_mul::declare("BatchMatMul", true);
  op.aliases = {"BatchMatMulV2", "BatchMatMulV3"};
  op.description = "MatMul on the last two axes; the others broadcast as in NumPy";
  op.attrs = {{"adj_x1", AttrType::Bool, false, "Whether x1's matrices are stored transposed"},
              {"adj_x2", AttrType::Bool, false, "Whether x2's matrices are stored transposed"},
              {"transpose_x1", AttrType::Bool, false, "Another name for adj_x1"},
              {"transpose_x2", AttrType::Bool, false, "Another name for adj_x2"}};
  return op;
}

}  // namespace aicsim::kernels::ops
