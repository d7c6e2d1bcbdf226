#include "each.h"

using namespace Common;

extern "C" __global__ __aicore__ void scale_each(GM_ADDR x, GM_ADDR scales, GM_ADDR calls,
                                                 GM_ADDR calls_ref, GM_ADDR y, GM_ADDR workspace,
                                                 GM_ADDR tiling) {
  // A common guard, which lets the kernel run although it asks for no workspace.
  SetSysWorkspace(workspace);
  if (workspace == nullptr || GetSysWorkSpacePtr() == nullptr) return;
  apply_to_own<DTYPE_Y, Muls>(x, y, ((__gm__ DTYPE_SCALES*)scales)[GetBlockIdx()]);
  GlobalTensor<DTYPE_CALLS_REF> count;
  count.SetGlobalBuffer((__gm__ DTYPE_CALLS_REF*)calls_ref);
  if (GetBlockIdx() == 0) count.SetValue(0, count.GetValue(0) + 1);
}
