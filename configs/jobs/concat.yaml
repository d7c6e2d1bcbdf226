op: Concat
attrs: {concat_dim: -1}
inputs:
  x0: {shape: [100000, 3], dtype: float32}
  x1: {shape: [100000, 1], dtype: float32}
