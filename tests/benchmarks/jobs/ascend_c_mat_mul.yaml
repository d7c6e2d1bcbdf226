kernel:
  source: ../../../kernels/ascendc/examples/mat_mul.cpp
  blocks: 24
  args: [a, b, c, 2048, 1536, 2048, 512, 256]
inputs:
  a: {shape: [2048, 2048], dtype: float16}
  b: {shape: [1536, 2048], dtype: float16}
outputs:
  c: {shape: [2048, 1536], dtype: float16}
