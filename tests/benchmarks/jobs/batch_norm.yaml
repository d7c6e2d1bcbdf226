op: BatchNorm
attrs: {data_format: NCHW, is_training: true}
inputs:
  x: {shape: [32, 64, 56, 56], dtype: float32, fill: {normal: [0, 1]}}
  scale: {shape: [64], dtype: float32}
  offset: {shape: [64], dtype: float32}
