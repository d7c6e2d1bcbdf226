op: Slice
attrs: {offsets: [0, 0, 256], size: [-1, -1, 128]}
inputs:
  x: {shape: [512, 8, 512], dtype: float16}
