op: Transpose
attrs: {perm: [0, 2, 3, 1]}
inputs:
  x: {shape: [4, 512, 12, 64], dtype: float16}
