// c[m, n] = a[m, k] b[n, k]^T in float16, on the cube's own calls. A block takes a band of rows and
// one of columns, in tiles of 128 x 256. k is a multiple of 512.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kTileM = 128;
constexpr uint32_t kTileN = 256;
constexpr uint32_t kStep = 64;  // of k, in L0

// One side of the product, of which L1 holds two chunks: one in use and one on its way.
template <TPosition kPosition, uint32_t kRows, uint32_t kDepth>
class Chunks {
 public:
  __aicore__ Chunks(TPipe& pipe, GM_ADDR matrix, uint32_t k) : k_(k) {
    matrix_.SetGlobalBuffer((__gm__ half*)matrix);
    pipe.InitBuffer(queue_, 2, kRows * kDepth * sizeof(half));
  }

  __aicore__ void load(uint64_t row, uint32_t chunk) {
    if (chunk * kDepth >= k_) return;
    const LocalTensor<half> buffer = queue_.template AllocTensor<half>();
    DataCopy(buffer, matrix_[row * k_ + chunk * kDepth],
             Nd2NzParams(1, kRows, kDepth, 0, k_, kRows, 1, 0));
    queue_.EnQue(buffer);
  }
  __aicore__ LocalTensor<half> step_at(uint32_t depth) {
    if (depth % kDepth == 0) current_ = queue_.template DeQue<half>();
    return current_[depth % kDepth * kRows];
  }
  __aicore__ void finish_step(uint64_t row, uint32_t depth) {
    if ((depth + kStep) % kDepth != 0) return;
    queue_.FreeTensor(current_);
    load(row, depth / kDepth + 2);
  }

 private:
  GlobalTensor<half> matrix_;
  uint32_t k_;
  TQue<kPosition, 2> queue_;
  LocalTensor<half> current_;
};

extern "C" __global__ __cube__ void mat_mul(GM_ADDR a, GM_ADDR b, GM_ADDR c, uint32_t m, uint32_t n,
                                            uint32_t k, uint32_t band_rows, uint32_t band_columns) {
  GlobalTensor<half> c_gm;
  c_gm.SetGlobalBuffer((__gm__ half*)c);
  TPipe pipe;
  Chunks<TPosition::A1, kTileM, 512> a1(pipe, a, k);
  Chunks<TPosition::B1, kTileN, 256> b1(pipe, b, k);
  TQue<TPosition::A2, 1> a_queue;
  TQue<TPosition::B2, 1> b_queue;
  TBuf<TPosition::CO1> sums;
  pipe.InitBuffer(a_queue, 2, kTileM * kStep * sizeof(half));
  pipe.InitBuffer(b_queue, 2, kTileN * kStep * sizeof(half));
  pipe.InitBuffer(sums, kTileM * kTileN * sizeof(float));

  // With a filter of 1 x 1, a 3-D load reorders a step of A in one instruction.
  LoadData3DParamsV2<half> step_of_a;
  step_of_a.l1H = 1;
  step_of_a.l1W = step_of_a.mExtension = kTileM;
  step_of_a.channelSize = step_of_a.kExtension = kStep;
  const LoadData2DParams step_of_b(0, kTileN * kStep / CUBE_MAX_SIZE, 1, 0, 0, false, 0);

  const uint32_t top = GetBlockIdx() % (m / band_rows) * band_rows;
  const uint32_t left = GetBlockIdx() / (m / band_rows) * band_columns;
  for (uint32_t column = left; column < min(left + band_columns, n); column += kTileN) {
    for (uint64_t row = top; row < top + band_rows; row += kTileM) {
      a1.load(row, 0);
      b1.load(column, 0);
      b1.load(column, 1);
      a1.load(row, 1);
      for (uint32_t depth = 0; depth < k; depth += kStep) {
        LocalTensor<half> a2 = a_queue.AllocTensor<half>();  // The bug shows here.
        LocalTensor<half> b2 = b_queue.AllocTensor<half>();
        LoadData(a2, a1.step_at(depth), step_of_a);
        LoadData(b2, b1.step_at(depth), step_of_b);
        a_queue.EnQue(a2);
        b_queue.EnQue(b2);
        b1.finish_step(column, depth);
        a1.finish_step(row, depth);

        a2 = a_queue.DeQue<half>();
        b2 = b_queue.DeQue<half>();
        // The unit flag lets Fixpipe follow the last Mmad through L0C, in place of a queue.
        const uint8_t unit_flag = depth + kStep == k ? 3 : 2;
        Mmad(sums.Get<float>(), a2, b2, {kTileM, kTileN, kStep, unit_flag, false, depth == 0});
#ifndef BUG
        a_queue.FreeTensor(a2);
#endif
        b_queue.FreeTensor(b2);
      }
      Fixpipe(c_gm[row * n + column], sums.Get<float>(),
              FixpipeParamsV220(kTileN, kTileM, kTileM, n, false, F322F16, 0, 1, 0, 0, 3));
    }
  }
}
