op: Add
inputs:
  x1: {shape: [8192, 8192], dtype: float16}
  x2: {shape: [8192, 8192], dtype: float16}
tiling: {tile: 4096, buffers: 2}
