# Edit kernel.s, then give this file to `aicsim run`.
op: Relu
inputs:
  x: {shape: [32], dtype: float16}
chip: ascend910b1
seed: 0
kernel:
  source: kernel.s
  entry: Relu
  blocks: 1
  args: [x, y]
