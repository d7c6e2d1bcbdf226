op: ReduceSum
attrs: {axes: [1], keep_dims: true}
inputs:
  x: {shape: [512, 4096], dtype: float32}
