# The scores of twelve attention heads.
op: BatchMatMul
attrs: {adj_x2: true}
inputs:
  x1: {shape: [12, 256, 64], dtype: float16}
  x2: {shape: [12, 256, 64], dtype: float16}
