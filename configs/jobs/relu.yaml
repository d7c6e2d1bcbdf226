# A length that is not a multiple of the 32-byte block.
op: Relu
inputs:
  x: {shape: [1000003], dtype: float16, fill: {normal: [0, 1]}}
