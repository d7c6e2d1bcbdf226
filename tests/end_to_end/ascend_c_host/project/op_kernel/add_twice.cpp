#include "../../add.h"

#if (ORIG_DTYPE_X == DT_FLOAT) == (ORIG_DTYPE_X == DT_INT16) || FORMAT_X != FORMAT_ND
#error "the numbers of the types and formats are missing"
#endif

extern "C" __global__ __aicore__ void add_twice(GM_ADDR x, GM_ADDR y, GM_ADDR tile, GM_ADDR z,
                                                GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling);
  if (TILING_KEY_IS(2)) {
    GM_ADDR half_way = AscendC::GetUserWorkspace(workspace);
    Adder<DTYPE_X>().run(x, y, half_way, data.sizes.total, data.sizes.tile);
    x = half_way;
  }
  Adder<DTYPE_Z>().run(x, y, z, data.sizes.total, data.sizes.tile);
}

// Projects carry launchers such as this, which their own build leaves out.
void add_twice_do(void* stream) { add_twice<<<1, nullptr, stream>>>(never_declared); }
