# A layer of ResNet-50. The first and last of its three launches change layouts.
op: Conv2D
attrs: {data_format: NCHW, strides: [1, 1, 1, 1], pads: [1, 1, 1, 1]}
inputs:
  x:      {shape: [2, 64, 56, 56], dtype: float16}
  filter: {shape: [64, 64, 3, 3], dtype: float16}
  bias:   {shape: [64], dtype: float16}
