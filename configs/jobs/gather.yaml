op: Gather
attrs: {axis: 0}
inputs:
  x: {shape: [8192, 768], dtype: float16}
  indices: {shape: [4, 512], dtype: int64}   # random, from 0 to 8191
