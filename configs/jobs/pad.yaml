op: Pad
attrs: {paddings: [[0, 0], [0, 0], [1, 1], [1, 1]]}
inputs:
  x: {shape: [8, 64, 28, 28], dtype: float16}
