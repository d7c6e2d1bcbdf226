kernel:
  source: mat_mul.cpp
  blocks: 24
  args: [a, b, c, 1024, 1536, 1024, 256, 256]    # m, n, k, and the rows and columns of a band
inputs:
  a: {shape: [1024, 1024], dtype: float16}
  b: {shape: [1536, 1024], dtype: float16}
outputs:
  c: {shape: [1024, 1536], dtype: float16}
