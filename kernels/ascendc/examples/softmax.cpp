// Softmax along rows of any length, in float16, with the high-level call.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void softmax(GM_ADDR x, GM_ADDR y, uint32_t rows,
                                              uint32_t length) {
  const uint32_t pitch = AlignUp(length, B16_DATA_NUM_PER_BLOCK);
  GlobalTensor<half> x_gm, y_gm;
  x_gm.SetGlobalBuffer((__gm__ half*)x);
  y_gm.SetGlobalBuffer((__gm__ half*)y);

  TPipe pipe;
  TQue<TPosition::VECIN, 1> in;
  TQue<TPosition::VECOUT, 1> out;
  pipe.InitBuffer(in, 2, TILE_ROWS * pitch * sizeof(half));
  pipe.InitBuffer(out, 2, TILE_ROWS * pitch * sizeof(half));

  for (uint32_t row = GetBlockIdx() * TILE_ROWS; row < rows; row += GetBlockNum() * TILE_ROWS) {
    const uint32_t count = min(rows - row, TILE_ROWS);
    const DataCopyExtParams each_row(count, length * sizeof(half), 0, 0, 0);
    const LocalTensor<half> scores = in.AllocTensor<half>();
    DataCopyPad(scores, x_gm[row * length], each_row, {});
    in.EnQue(scores);

    const LocalTensor<half> shares = out.AllocTensor<half>();
    const SoftMaxShapeInfo shape{count, pitch, count, length};
    SoftMax(shares, in.DeQue<half>(), SoftMaxTilingFunc(shape), shape);
    in.FreeTensor(scores);
    out.EnQue(shares);

    const LocalTensor<half> done = out.DeQue<half>();
#ifdef BUG
    DataCopy(y_gm[row * length], done, count * pitch);  // The bug: y's rows have no padding.
#else
    DataCopyPad(y_gm[row * length], done, each_row);
#endif
    out.FreeTensor(done);
  }
}
