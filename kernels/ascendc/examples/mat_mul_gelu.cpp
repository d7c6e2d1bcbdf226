// y = gelu(a b + bias), from float16 to float32, on mixed cores. Each vector core takes bands of
// rows. While it applies Gelu to one, its cube core multiplies the next.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

using Input = MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Output = MatmulType<TPosition::GM, CubeFormat::ND, float>;

constexpr uint32_t kTile = 8192;

extern "C" __global__ __mix__(1, 2) void mat_mul_gelu(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR y,
                                                      __kfc_workspace__ GM_ADDR workspace,
                                                      TCubeTiling tiling) {
  TPipe pipe;
  Matmul<Input, Input, Output> product;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), product, &tiling);

  GlobalTensor<half> a_gm, b_gm;
  GlobalTensor<float> bias_gm, y_gm;
  a_gm.SetGlobalBuffer((__gm__ half*)a);
  b_gm.SetGlobalBuffer((__gm__ half*)b);
  bias_gm.SetGlobalBuffer((__gm__ float*)bias);
  y_gm.SetGlobalBuffer((__gm__ float*)y);
  TQue<TPosition::VECIN, 1> in;
  TQue<TPosition::VECOUT, 1> out;
  pipe.InitBuffer(in, 2, kTile * sizeof(float));
  pipe.InitBuffer(out, 2, kTile * sizeof(float));

  const int64_t band = tiling.singleCoreM;
  const int64_t stride = GetBlockNum() * GetTaskRatio() * band;
  const auto start_band = [&](int64_t row) {
    if (row >= tiling.M) return;
    product.SetTail(min(band, tiling.M - row));
    product.SetTensorA(a_gm[row * tiling.Ka]);
    product.IterateAll<false>(y_gm[row * tiling.N], 0, false, true);  // The bug: none waits.
  };
  product.SetTensorB(b_gm);
  product.SetBias(bias_gm);
  start_band(GetBlockIdx() * band);
  for (int64_t row = GetBlockIdx() * band; row < tiling.M; row += stride) {
#ifndef BUG
    product.WaitIterateAll();
#endif
    start_band(row + stride);
    const int64_t end = min(row + band, tiling.M) * tiling.N;
    for (int64_t at = row * tiling.N; at < end; at += kTile) {
      const uint32_t count = min(end - at, kTile);
      const DataCopyExtParams bytes(1, count * sizeof(float), 0, 0, 0);
      const LocalTensor<float> sums = in.AllocTensor<float>();
      DataCopyPad(sums, y_gm[at], bytes, {});
      in.EnQue(sums);
      const LocalTensor<float> result = out.AllocTensor<float>();
      Gelu(result, in.DeQue<float>(), count);
      in.FreeTensor(sums);
      out.EnQue(result);
      DataCopyPad(y_gm[at], out.DeQue<float>(), bytes);
      out.FreeTensor(result);
    }
  }
  product.End();
}
