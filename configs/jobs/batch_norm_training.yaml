# The BatchNorm of ResNet-50's first block, in training at batch 32. `./dev demo` runs this.
chip: ascend910b1
op: BatchNorm
attrs: {epsilon: 1e-4, data_format: NCHW, is_training: true}
inputs:
  x: {shape: [32, 64, 56, 56], dtype: float16, fill: {normal: [0, 1]}}
  scale: {shape: [64], dtype: float32, fill: {uniform: [0.5, 1.5]}}
  offset: {shape: [64], dtype: float32}
