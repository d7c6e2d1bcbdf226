op: Split
attrs: {split_dim: -1, num_split: 3}   # y0, y1 and y2
inputs:
  x: {shape: [512, 2304], dtype: float16}
