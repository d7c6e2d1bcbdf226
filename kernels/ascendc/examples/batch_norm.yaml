kernel:
  source: batch_norm.cpp
  blocks: 48
  tiling_data: {images: 8, channels: 64, pixels: 729, epsilon: 1.0e-4}
  args: [x, scale, offset, y, tiling_data]
inputs:
  x: {shape: [8, 64, 27, 27], dtype: float32}
  scale: {shape: [64], dtype: float32}
  offset: {shape: [64], dtype: float32}
outputs:
  y: {shape: [8, 64, 27, 27], dtype: float32}
