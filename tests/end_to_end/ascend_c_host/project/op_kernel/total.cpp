#include "basic_api/kernel_operator_data_copy_intf.h"
#include "kernel_operator_list_tensor_intf.h"
#include "total_tiling.h"

template <typename T, int kCount>
__global__ __aicore__ void total(GM_ADDR x, GM_ADDR count, GM_ADDR y, GM_ADDR workspace,
                                 GM_ADDR tiling) {
  using namespace AscendC;
  REGISTER_TILING_DEFAULT(TotalTiling);
  GET_TILING_DATA(data, tiling);
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, kCount * sizeof(T));
  ListTensorDesc list((__gm__ void*)x);
  GlobalTensor<T> from, to;
  to.SetGlobalBuffer((__gm__ T*)y);
  SetAtomicAdd<T>();
  for (uint32_t i = 0; i < data.tensors; ++i) {
    from.SetGlobalBuffer(list.GetDataPtr<T>(i));
    DataCopy(buffer.Get<T>(), from, kCount);
    PipeBarrier<PIPE_ALL>();
    DataCopy(to, buffer.Get<T>(), kCount);
    PipeBarrier<PIPE_ALL>();
  }
  SetAtomicNone();
}
