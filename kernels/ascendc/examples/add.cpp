// z = x + y in float16, through double-buffered queues. Each block takes an equal share, in tiles.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t count) {
  const uint32_t share = AlignUp(DivCeil(count, GetBlockNum()), B16_DATA_NUM_PER_BLOCK);
  const uint32_t start = GetBlockIdx() * share;
  const uint32_t end = min(start + share, count);
  GlobalTensor<half> x_gm, y_gm, z_gm;
  x_gm.SetGlobalBuffer((__gm__ half*)x, count);
  y_gm.SetGlobalBuffer((__gm__ half*)y, count);
  z_gm.SetGlobalBuffer((__gm__ half*)z, count);

  TPipe pipe;
  TQue<TPosition::VECIN, 1> x_queue, y_queue;
  TQue<TPosition::VECOUT, 1> z_queue;
  pipe.InitBuffer(x_queue, BUFFERS, TILE * sizeof(half));
  pipe.InitBuffer(y_queue, BUFFERS, TILE * sizeof(half));
  pipe.InitBuffer(z_queue, BUFFERS, TILE * sizeof(half));

  for (uint32_t at = start; at < end; at += TILE) {
    const uint32_t length = min(end - at, TILE);
    const DataCopyExtParams bytes(1, length * sizeof(half), 0, 0, 0);
    LocalTensor<half> a = x_queue.AllocTensor<half>();
    LocalTensor<half> b = y_queue.AllocTensor<half>();
    DataCopyPad(a, x_gm[at], bytes, {});
    DataCopyPad(b, y_gm[at], bytes, {});
    x_queue.EnQue(a);
    y_queue.EnQue(b);

    a = x_queue.DeQue<half>();
    b = y_queue.DeQue<half>();
    LocalTensor<half> sum = z_queue.AllocTensor<half>();
    Add(sum, a, b, length);
    x_queue.FreeTensor(a);
    y_queue.FreeTensor(b);
#ifdef BUG
    DataCopyPad(z_gm[at], sum, bytes);  // The bug: without EnQue and DeQue, it may overtake Add.
#else
    z_queue.EnQue(sum);
    sum = z_queue.DeQue<half>();
    DataCopyPad(z_gm[at], sum, bytes);
#endif
    z_queue.FreeTensor(sum);
  }
}
