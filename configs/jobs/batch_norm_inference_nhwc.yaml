# Inference takes the statistics as inputs. Here the channels come last.
op: BatchNorm
attrs: {data_format: NHWC, is_training: false}
inputs:
  x: {shape: [32, 28, 28, 128], dtype: float32, fill: {normal: [0, 1]}}
  scale: {shape: [128], dtype: float32}
  offset: {shape: [128], dtype: float32}
  mean: {shape: [128], dtype: float32}
  variance: {shape: [128], dtype: float32, fill: {uniform: [0.5, 2]}}
