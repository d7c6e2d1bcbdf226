# Compare with: --set tiling.buffers=1
op: MatMul
attrs: {transpose_x2: true}
inputs:
  x1:   {shape: [768, 1024], dtype: float16}
  x2:   {shape: [1024, 1024], dtype: float16}
  bias: {shape: [1024], dtype: float16}
