// z = x + y in tiles. The last tile of a block may end anywhere.
#pragma once

#include "kernel_operator.h"

template <typename T>
class Adder {
 public:
  __aicore__ inline void run(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t total, uint32_t tile) {
    using namespace AscendC;
    x_.SetGlobalBuffer((__gm__ T*)x);
    y_.SetGlobalBuffer((__gm__ T*)y);
    z_.SetGlobalBuffer((__gm__ T*)z);
    pipe_.InitBuffer(xs_, 2, tile * sizeof(T));  // BUFFERS
    pipe_.InitBuffer(ys_, 2, tile * sizeof(T));
    pipe_.InitBuffer(zs_, 2, tile * sizeof(T));
    for (uint32_t at = GetBlockIdx() * tile; at < total; at += GetBlockNum() * tile) {
      const uint32_t count = total - at < tile ? total - at : tile;
      const DataCopyExtParams burst{1, uint32_t(count * sizeof(T)), 0, 0, 0};
      LocalTensor<T> a = xs_.AllocTensor<T>();
      LocalTensor<T> b = ys_.AllocTensor<T>();
      DataCopyPad(a, x_[at], burst, DataCopyPadExtParams<T>{});
      DataCopyPad(b, y_[at], burst, DataCopyPadExtParams<T>{});  // LOAD_Y
      xs_.EnQue(a);
      ys_.EnQue(b);
      a = xs_.DeQue<T>();
      b = ys_.DeQue<T>();
      LocalTensor<T> sum = zs_.AllocTensor<T>();
      Add(sum, a, b, count);
      xs_.FreeTensor(a);
      ys_.FreeTensor(b);
      zs_.EnQue(sum);
      sum = zs_.DeQue<T>();
      DataCopyPad(z_[at], sum, burst);  // STORE
      zs_.FreeTensor(sum);
    }
  }

 private:
  AscendC::TPipe pipe_;
  AscendC::TQue<AscendC::QuePosition::VECIN, 1> xs_, ys_;
  AscendC::TQue<AscendC::QuePosition::VECOUT, 1> zs_;
  AscendC::GlobalTensor<T> x_, y_, z_;
};
