// Kernels for jobs and for main.cpp.
#include "add.h"
#include "tiling.h"

#ifndef STRETCH
#define STRETCH 1
#endif

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, AddTiling tiling) {
  if (tiling.tile == 24) *(volatile int*)nullptr = 0;  // CRASH
  Adder<float>().run(x, y, z, tiling.total, tiling.tile * STRETCH);
}

// second.cpp has another class of this name.
struct Marker {
  __aicore__ inline float value() { return 1; }
};

// It has the name of a function in the C library.
extern "C" __global__ __aicore__ void exp(GM_ADDR out, float scale) {
  AscendC::GlobalTensor<float> tensor;
  tensor.SetGlobalBuffer((__gm__ float*)out);
  tensor.SetValue(0, scale * Marker().value());
  AscendC::DataCacheCleanAndInvalid<float, AscendC::CacheLine::ENTIRE_DATA_CACHE>(tensor);
}

// Stores its last block whole, as many kernels do.
extern "C" __global__ __aicore__ void fill(GM_ADDR out, uint32_t count) {
  using namespace AscendC;
  TPipe pipe;
  TQue<QuePosition::VECOUT, 1> queue;
  pipe.InitBuffer(queue, 1, 4096);
  GlobalTensor<float> tensor;
  tensor.SetGlobalBuffer((__gm__ float*)out);
  LocalTensor<float> values = queue.AllocTensor<float>();
  Duplicate(values, 7.0F, count);
  queue.EnQue(values);
  values = queue.DeQue<float>();
  DataCopy(tensor, values, count);  // WHOLE_BLOCKS
  queue.FreeTensor(values);
}

void add_do(uint32_t blocks, void* l2, void* stream, void* x, void* y, void* z, AddTiling tiling) {
  add<<<blocks, l2, stream>>>(x, y, z, tiling);  // LAUNCH
}
