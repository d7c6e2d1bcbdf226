// The dialect's other forms. Each core that runs a kernel here marks its own 16 floats.
#include "kernel_operator.h"

struct Marker {
  __aicore__ inline float value() { return 2; }
};

__aicore__ inline void mark(GM_ADDR out, float value) {
  AscendC::GlobalTensor<float> tensor;
  tensor.SetGlobalBuffer((__gm__ float*)out);
  int slot = AscendC::GetBlockIdx();
  if ASCEND_IS_AIC {
    slot += 4;
  }
  tensor.SetValue(16 * slot, value);
  AscendC::DataCacheCleanAndInvalid<float, AscendC::CacheLine::ENTIRE_DATA_CACHE>(tensor);
}

namespace forms {

template <typename T, int kFactor>
__global__ __vector__ void scaled(__gm__ T* out, GM_ADDR unused) {
  if (unused == nullptr) mark((GM_ADDR)out, kFactor * Marker().value());
}

}  // namespace forms

#define DEFINE_MARKING(name, qualifier) \
  extern "C" __global__ qualifier void name(GM_ADDR out) { mark(out, 1); }
DEFINE_MARKING(on_cube, __cube__)
DEFINE_MARKING(on_both, __mix__(1, 2))

extern "C" __global__ __aicore__ void by_statement(GM_ADDR out) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
  mark(out, 1);
}

#define LAUNCH(kernel) kernel<<<2, nullptr, stream>>>(out)

void launch_form(int form, void* stream, float* out) {
  static_assert(sizeof("k<<<1, 0, 0>>>() __global__") == 28, "a string is left alone");
  // clang-format off
  if (form == 0) return ::forms::scaled<float, (3 > 2) + 2><<<2,
      0, stream>>>(out, NULL);
  // clang-format on
  if (form == 1) LAUNCH(on_cube);
  if (form == 2) LAUNCH(on_both);
  if (form == 3) LAUNCH(by_statement);
}
