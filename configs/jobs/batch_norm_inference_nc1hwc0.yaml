# The blocked layout: 64 channels are stored as 4 blocks of 16, and so are the per-channel vectors.
op: BatchNorm
attrs: {is_training: false}
inputs:
  x: {shape: [32, 4, 56, 56, 16], dtype: float16, format: NC1HWC0}
  scale: {shape: [1, 4, 1, 1, 16], dtype: float32, format: NC1HWC0}
  offset: {shape: [1, 4, 1, 1, 16], dtype: float32, format: NC1HWC0}
  mean: {shape: [1, 4, 1, 1, 16], dtype: float32, format: NC1HWC0}
  variance: {shape: [1, 4, 1, 1, 16], dtype: float32, format: NC1HWC0, fill: {uniform: [0.5, 2]}}
