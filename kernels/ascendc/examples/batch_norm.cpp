// BatchNorm in training, for NCHW float32. A block takes whole channels, and reads each twice: for
// its mean and variance, and then to normalise it.
#include "kernel_operator.h"

using namespace AscendC;

struct BatchNormTiling {
  uint32_t images;
  uint32_t channels;
  uint32_t pixels;
  float epsilon;
};

class BatchNormKernel {
 public:
  __aicore__ BatchNormKernel(GM_ADDR x, GM_ADDR y, const BatchNormTiling& tiling) : shape_(tiling) {
    x_.SetGlobalBuffer((__gm__ float*)x);
    y_.SetGlobalBuffer((__gm__ float*)y);
    const uint32_t bytes = shape_.pixels * sizeof(float);
    pipe_.InitBuffer(in_, 2, bytes);
    pipe_.InitBuffer(out_, 2, bytes);
    pipe_.InitBuffer(sums_, bytes);
    pipe_.InitBuffer(squares_, bytes);
  }

  __aicore__ void normalise(uint32_t channel, float scale, float offset) {
    const LocalTensor<float> sums = sums_.Get<float>();
    const LocalTensor<float> squares = squares_.Get<float>();
    const uint32_t pixels = shape_.pixels;
    // Sums about the first element lose little to cancellation, however far the mean is from 0.
    const float pivot = x_.GetValue(start_of(0, channel));
    Duplicate(sums, 0, pixels);
#ifndef BUG
    Duplicate(squares, 0, pixels);
#endif
    for (uint32_t image = 0; image < shape_.images; ++image) {
      const LocalTensor<float> plane = load(image, channel);
      Adds(plane, plane, -pivot, pixels);
      Add(sums, sums, plane, pixels);
      Mul(plane, plane, plane, pixels);
      Add(squares, squares, plane, pixels);  // The bug: `squares` has not been cleared.
      in_.FreeTensor(plane);
    }
    ReduceSum(sums, sums, sums, pixels);
    ReduceSum(squares, squares, squares, pixels);
    const float share = 1.0F / (shape_.images * pixels);
    const float drift = sums.GetValue(0) * share;
    const float variance = squares.GetValue(0) * share - drift * drift;
    const float factor = scale / sqrt(variance + shape_.epsilon);

    for (uint32_t image = 0; image < shape_.images; ++image) {
      const LocalTensor<float> plane = load(image, channel);
      const LocalTensor<float> result = out_.AllocTensor<float>();
      Adds(result, plane, -(pivot + drift), pixels);
      in_.FreeTensor(plane);
      Muls(result, result, factor, pixels);
      Adds(result, result, offset, pixels);
      out_.EnQue(result);
      DataCopyPad(y_[start_of(image, channel)], out_.DeQue<float>(), one_plane());
      out_.FreeTensor(result);
    }
  }

 private:
  __aicore__ uint64_t start_of(uint64_t image, uint32_t channel) const {
    return (image * shape_.channels + channel) * shape_.pixels;
  }
  __aicore__ DataCopyExtParams one_plane() const {
    return DataCopyExtParams(1, shape_.pixels * sizeof(float), 0, 0, 0);
  }
  __aicore__ LocalTensor<float> load(uint32_t image, uint32_t channel) {
    const LocalTensor<float> plane = in_.AllocTensor<float>();
    DataCopyPad(plane, x_[start_of(image, channel)], one_plane(), {});
    in_.EnQue(plane);
    return in_.DeQue<float>();
  }

  BatchNormTiling shape_;
  GlobalTensor<float> x_, y_;
  TPipe pipe_;
  TQue<TPosition::VECIN, 1> in_;
  TQue<TPosition::VECOUT, 1> out_;
  TBuf<> sums_, squares_;
};

extern "C" __global__ __aicore__ void batch_norm(GM_ADDR x, GM_ADDR scale, GM_ADDR offset,
                                                 GM_ADDR y, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(BatchNormTiling);
  GET_TILING_DATA(shape, tiling);
  GlobalTensor<float> scales, offsets;
  scales.SetGlobalBuffer((__gm__ float*)scale);
  offsets.SetGlobalBuffer((__gm__ float*)offset);
  BatchNormKernel kernel(x, y, shape);
  for (uint32_t channel = GetBlockIdx(); channel < shape.channels; channel += GetBlockNum()) {
    kernel.normalise(channel, scales.GetValue(channel), offsets.GetValue(channel));
  }
}
